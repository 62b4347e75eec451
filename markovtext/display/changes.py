"""Corrections as the command line prints them."""

import re
from bisect import bisect_right

import click

from markovtext._support.printing import as_json, printable
from markovtext.decoding.spelling.results import Corrected
from markovtext.display.posteriors import readings_table


def highlighted(text: Corrected) -> str:
    """For a terminal, which is to obey no control character of the text."""
    parts, place = [], 0
    for change in text.changes:
        marked = click.style(change.text, fg="green", bold=True, underline=True)
        parts += [_shown(text.typed[place : change.start]), marked]
        place = change.end
    return "".join(parts) + _shown(text.typed[place:])


def changes_tables(text: Corrected) -> str:
    return "".join(
        f"\nline {line}, column {column}: {change.typed} → {change.text}\n"
        f"{readings_table(change.readings, explain=True)}\n"
        for change, (line, column) in zip(text.changes, _places(text), strict=True)
    )


def changes_json(text: Corrected, explain: bool) -> str:
    changes = []
    for change, (line, column) in zip(text.changes, _places(text), strict=True):
        fields = _fields(change, "typed", "text", "probability", "start", "end")
        changes.append(fields | {"line": line, "column": column})
        if explain:
            names = ("text", "probability", "prior", "likelihood")
            changes[-1]["readings"] = [_fields(reading, *names) for reading in change.readings]
    return as_json({"text": text, "changes": changes})


def _fields(item: object, *names: str) -> dict[str, object]:
    return {name: getattr(item, name) for name in names}


def _places(text: Corrected) -> list[tuple[int, int]]:
    """The line and the column of each change in the typed text, from 1."""
    starts = [0, *(end.end() for end in re.finditer("\r\n?|\n", text.typed))]
    lines = [(bisect_right(starts, change.start), change.start) for change in text.changes]
    return [(line, start - starts[line - 1] + 1) for line, start in lines]


def _shown(text: str) -> str:
    return printable(re.sub("\r\n?", "\n", text), keep="\n\t")
