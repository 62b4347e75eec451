"""Strings as spans of one byte buffer, so that millions can be handled without Python objects."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from markovtext.arrays import Bools, Bytes, Ints, offsets_of, ragged

PADDING = b" " * 8  # ends every buffer, so that 8 bytes can be read from any place in a span
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Spans(NamedTuple):
    """Non-empty strings without NUL. In `data`, white space follows each."""

    data: Bytes
    starts: Ints
    lengths: Ints

    @classmethod
    def split(cls, text: bytes) -> Self:
        """The runs between ASCII white space, in text that has no other control characters."""
        data = np.frombuffer(b"".join([b" ", text, PADDING]), np.uint8)
        inside = data > 32
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        return cls(data, edges[::2] + 1, edges[1::2] - edges[::2])

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        """One span for each string. None may be empty or hold white space."""
        return cls.split(" ".join(strings).encode())

    def pick(self, which: Ints) -> "Spans":
        return Spans(self.data, self.starts.take(which), self.lengths.take(which))

    def line_starts(self) -> Ints:
        """For each line, blank or not, the first span on or after it; then the number of spans."""
        newlines = (self.data == 10).nonzero()[0]
        return np.concatenate([[0], self.starts.searchsorted(newlines), [len(self.starts)]])

    def spaced(self) -> Bytes:
        """The strings end to end, with a space after each."""
        sizes = self.lengths + 1
        data: Bytes = self.data.take(ragged(self.starts, sizes))
        data[sizes.cumsum() - 1] = 32
        return data

    def keys(self) -> Ints:
        """Well-mixed 64-bit keys. Strings of up to 8 bytes share a key with no other string."""
        keys = self._eights(self.starts, self.lengths)
        long = (self.lengths > 8).nonzero()[0]
        if len(long):
            eights, places, firsts = self.pick(long)._all_eights()
            eights += places.view(np.uint64) * _GOLDEN
            # The shift makes the lowest byte zero, as no short string's is.
            keys[long] = np.add.reduceat(_mixed(_mixed(eights)), firsts) << np.uint64(8)
        return _mixed(keys)

    def equals(self, other: "Spans") -> Bools:
        """Whether each string is byte for byte the matching one in `other`."""
        shared = np.minimum(self.lengths, other.lengths)
        mine, _, firsts = self._replace(lengths=shared)._all_eights()
        theirs, _, _ = other._replace(lengths=shared)._all_eights()
        same: Bools = self.lengths == other.lengths
        same[firsts.searchsorted((mine != theirs).nonzero()[0], "right") - 1] = False
        return same

    def _eights(self, starts: Ints, lengths: Ints) -> Ints:
        """Up to 8 bytes from each start, as one number."""
        overlapping = np.ndarray((len(self.data) - 7,), "<u8", self.data, strides=(1,))
        eights: Ints = overlapping[starts]
        eights &= _LOW_BYTES.take(lengths, mode="clip")
        return eights

    def _all_eights(self) -> tuple[Ints, Ints, Ints]:
        """Each string as numbers of 8 bytes, their places in it, and where its numbers begin."""
        counts = (self.lengths + 7) >> 3
        firsts = offsets_of(counts)
        places = (np.arange(firsts[-1]) - firsts[:-1].repeat(counts)) << 3
        starts, left = self.starts.repeat(counts) + places, self.lengths.repeat(counts) - places
        return self._eights(starts, left), places, firsts[:-1]


def _mixed(numbers: Ints) -> Ints:
    """Spread every bit into the high ones, in place. No two numbers mix to the same."""
    numbers ^= numbers >> np.uint64(29)
    numbers *= _GOLDEN
    return numbers
