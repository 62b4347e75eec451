"""What every reader gives: documents, made of records."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Record(NamedTuple):
    """A message, a row of a table, or a piece of running text."""

    text: str
    line: int  # where the text starts in its file, counted from 1
    speaker: str = ""


@dataclass(frozen=True)
class Document:
    """One file, read lazily: `records` can be consumed once, and only then are `notes` whole."""

    name: str  # as shown to the user and saved in a model, so never an absolute path
    kind: str  # how it was read, such as "plain text" or "WhatsApp chat"
    records: Iterable[Record]
    running: bool  # the records are consecutive pieces of one text, each cut after white space
    notes: list[str] = field(default_factory=list)  # what was left out or chosen, as clauses
