"""Errors that point at a place in what the user typed."""

from markovtext._support.printing import printable, width
from markovtext.errors import MarkovTextError

_MARGIN = 30  # the characters shown on each side


def error_at(text: str, start: int, end: int, message: str) -> MarkovTextError:
    """The message, and under it the text with carets below text[start:end]."""
    end = min(end, start + _MARGIN)
    before = "..." * (start > _MARGIN) + printable(text[max(start - _MARGIN, 0) : start])
    marked = printable(text[start:end])
    after = printable(text[end : end + _MARGIN]) + "..." * (len(text) > end + _MARGIN)
    carets = " " * width(before) + "^" * max(width(marked), 1)
    return MarkovTextError(f"{message}\n  {before}{marked}{after}\n  {carets}")
