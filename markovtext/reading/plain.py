"""Running text, read in pieces and without Project Gutenberg's wrapping."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from markovtext.reading.documents import Record

PIECE_CHARACTERS = 1 << 19
LONGEST_HEADER = 30_000  # the oldest books open with the whole licence

_BOOK_START = re.compile(
    r"""^\ {0,8}(?:
        \*{3}\ ?START\ OF\ TH(?:E|IS)\ (?:COPYRIGHTED\ )?PROJECT\ GUTENBERG
        (?:[^*\n]{0,200}(?:\n[^*\n]{1,200}){1,2}\*{3})?  # a long title wraps
      | \*END[*\ ]THE\ SMALL\ PRINT
    ).*\n?""".replace(r"\ ", r"[^\S\n]"),
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BOOK_END = re.compile(
    r"^ {0,8}(?:\*{3} ?)?END OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG".replace(
        " ", r"[^\S\n]"
    ),
    re.IGNORECASE | re.MULTILINE,
)


def pieces(stream: TextIO) -> Iterator[Record]:
    """The text in pieces, each cut after a line end if it has one, or else after a space."""
    line = 1
    held: list[str] = []
    while block := stream.read(PIECE_CHARACTERS):
        if len(block) < PIECE_CHARACTERS:
            cut = len(block)
        else:
            cut = block.rfind("\n") + 1 or max(block.rfind(" "), block.rfind("\t")) + 1
        if cut:
            text = "".join([*held, block[:cut]])
            held.clear()
            yield Record(text, line)
            line += text.count("\n")
        held.append(block[cut:])
    if rest := "".join(held):
        yield Record(rest, line)


def without_gutenberg(records: Iterable[Record], notes: list[str]) -> Iterator[Record]:
    """Only what lies between the start and end marks, of one book or of several in a row."""
    header = licence = False
    for number, (text, line, _) in enumerate(records):
        start = 0
        if number == 0 and (mark := _BOOK_START.search(text, 0, LONGEST_HEADER)):
            header, in_book, start = True, True, mark.end()
        elif number == 0:
            in_book = True
        counted = 0
        while start < len(text):
            if in_book:
                # Looking for a fixed word first is many times faster than the pattern.
                suspect = header or "GUTENBERG EBOOK" in text
                mark = _BOOK_END.search(text, start) if suspect else None
                line += text.count("\n", counted, start)
                counted = start
                if kept := text[start : mark.start() if mark else None]:
                    yield Record(kept, line)
                licence = licence or mark is not None
            else:
                mark = _BOOK_START.search(text, start)
            if mark is None:
                break
            in_book, start = not in_book, mark.end()
    if parts := [part for part, found in (("header", header), ("licence", licence)) if found]:
        notes.append(f"left out the Project Gutenberg {' and '.join(parts)}")
