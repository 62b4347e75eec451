"""Running text, read in pieces and without Project Gutenberg's header and licence."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from markovtext.sources.documents import Document, Record

PIECE_CHARACTERS = 1 << 19
LONGEST_HEADER = 30_000  # the oldest books open with the whole licence
LONGEST_LICENCE = 25_000 + LONGEST_HEADER  # with the header of a book that follows

_GUTENBERG = r"(?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
_WRAPPED_TITLE = r"[^*\n]{0,200}(?:\n[^*\n]{1,200}){1,2}\*{3}"
_START = rf"(?:\*\*\* ?START OF {_GUTENBERG}(?:{_WRAPPED_TITLE})?|\*END.THE SMALL PRINT).*\n?"
_END = rf"(?:\*\*\* ?)?(?-i:END OF|End of) {_GUTENBERG}"
_LICENCE = r"(?i)\*\*\* ?END OF|SMALL PRINT!|FULL LICENSE|Gutenberg(?:-tm|™)|gutenberg\.(?:org|net)"


def read_plain(name: str, stream: TextIO, head: str = "", verbatim: bool = False) -> Document:
    if verbatim:
        return Document(name, "plain text", _pieces(stream), running=True)
    notes = []
    if re.match(r"\s*<(!doctype html|html|\?xml)", head, re.IGNORECASE):
        notes.append("kept its markup, as HTML and XML are not parsed")
    return Document(name, "plain text", _without_gutenberg(_pieces(stream), notes), True, notes)


def _pieces(stream: TextIO) -> Iterator[Record]:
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
        held.clear()
        yield Record(rest, line)


def _without_gutenberg(pieces: Iterable[Record], notes: list[str]) -> Iterator[Record]:
    """What lies between the marks that start and end a book, or each of several in a row."""
    header = licence = False
    ended: list[Record] | None = None  # all since an end mark, until it is known to be a licence
    for number, (text, line, _) in enumerate(pieces):
        start = counted = 0
        mark = _find(_START, text[:LONGEST_HEADER], 0) if number == 0 else None
        if mark and not _find(_END, text[: mark.start()], 0):  # small print may follow a book
            header, start = True, mark.end()
        while start < len(text):
            mark = _find(_END if ended is None else _START, text, start)
            line, counted = line + text.count("\n", counted, start), start
            part = Record(text[start : mark.start() if mark else None], line)
            if ended is None:
                yield from [part] if part.text else []
                ended, start = ([], mark.start()) if mark else (None, len(text))
                continue
            ended.append(part)
            start = mark.end() if mark else len(text)
            if sum(len(held.text) for held in ended) > LONGEST_LICENCE:  # more books, unmarked
                notes.append(f"kept all that follows the end mark on line {ended[0].line:,}")
                yield from ended
                ended = None
            elif mark:
                licence, ended = True, None
    # Prose may open a line with the words of an end mark.
    if ended and not (header or licence or any(re.search(_LICENCE, held.text) for held in ended)):
        yield from ended
        ended = None
    if parts := ["header"] * header + ["licence"] * (licence or ended is not None):
        notes.append(f"left out the Project Gutenberg {' and '.join(parts)}")


def _find(mark: str, text: str, start: int) -> re.Match[str] | None:
    """The next line that begins with the mark."""
    # Looking for a fixed word first is many times faster than the pattern.
    if text.find("GUTENBERG", start) < 0 and text.find("Gutenberg", start) < 0:
        return None
    pattern = "^ {0,8}" + mark
    return re.compile(pattern.replace(" ", r"[^\S\n]"), re.I | re.MULTILINE).search(text, start)
