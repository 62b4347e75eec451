"""How much is read. Each limit lies above real use, and stops an input that would fill memory."""

from dataclasses import dataclass

from markovtext.errors import MarkovTextError

MIB = 1 << 20

MOST_SOURCE_BYTES = 2048 * MIB  # after decompression
MOST_EXPANSION = 100  # text shrinks 3 to 5 times, and the most repetitive exports about 50
FREE_EXPANSION_BYTES = 64 * MIB  # this much is read however well it was compressed
MOST_JSON_CHARACTERS = 512 * MIB  # for one value, which has to be parsed whole
MOST_JSON_DEPTH = 200
MOST_MARKUP_CHARACTERS = 128 * MIB  # for one page or chapter, which has to be parsed whole
MOST_MARKUP_DEPTH = 1000  # old pages leave many tags open
MOST_ZIP_DEPTH = 3


@dataclass
class Budget:
    """The bytes of one source so far, summed over its files so that nesting gains nothing."""

    stored: int = 0  # as they lie on the disk or come down the pipe
    unpacked: int = 0

    @property
    def suspicious(self) -> bool:
        """Whether the source will be refused if it goes on expanding as it has."""
        return self.unpacked > MOST_EXPANSION * self.stored

    def check(self, name: str, coming: int = 0) -> None:
        """Refuse a source that is past a limit, or would expand too far with `coming` bytes."""
        check_size(name, self.unpacked)
        if self.unpacked + coming > FREE_EXPANSION_BYTES + MOST_EXPANSION * self.stored:
            raise MarkovTextError(
                f"{name} expands to more than {MOST_EXPANSION} times its size, past the limit "
                "for compressed input. If it is real text, decompress it first."
            )


def check_size(name: str, size: int) -> None:
    if size > MOST_SOURCE_BYTES:
        raise MarkovTextError(
            f"{name} is too large: the limit is {MOST_SOURCE_BYTES // MIB:,} MiB of text "
            "for one source. Use a part of it."
        )
