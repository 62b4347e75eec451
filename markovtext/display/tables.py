"""A matrix as a table for a terminal, or as CSV."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from markovtext._support.arrays import Floats, Ints
from markovtext._support.printing import ANY, printable, table, visible, width
from markovtext.chains.chain import Chain
from markovtext.chains.excerpt import Excerpt, largest
from markovtext.display.views import START, amount, fitting, grid, note_omission, omission

_WIDEST_GRID = 100  # columns of the terminal
_PER_LINE = 5  # followers

# A spreadsheet runs a cell that starts like this. One more apostrophe in front makes it text.
_FORMULA = re.compile(r"'*\s*[-+=@＝＋－＠]")


def matrix_table(
    chain: Chain, *, counts: bool = False, boundaries: bool = False, top: int | None = None
) -> str:
    """A grid if that fits, or else the most frequent states with their likeliest followers."""
    top = fitting(chain, top)
    shown, omitted = chain.excerpt(counts, boundaries, top), omission(chain, top)
    note_omission(omitted)
    names = [visible(name) or ANY for name in shown.names]
    body = "" if omitted else _as_grid(shown, names, top)
    if not body:
        labels = shown.rows.labels
        rows = (
            _likeliest(shown.values[first:end], shown.tokens[first:end], labels, top + boundaries)
            for first, end in pairwise(shown.starts.tolist())
        )
        body = _as_list(["from", "to"], zip(names, rows, strict=True))
    parts = [body]
    if chain.order:
        initial = chain.matrix.initial_weights if counts else chain.matrix.initial
        states = initial.nonzero()[0]
        openings = _likeliest(initial[states], states, chain.rows.names, top)
        parts.insert(0, _as_list([], [("initial", openings)]))
    if chain.hidden:
        kinds = np.array(chain.hidden.names, object)
        emitted = (
            _likeliest(row[row > 0], row.nonzero()[0], lambda seen: kinds[seen].tolist(), top)
            for row in chain.hidden.table[shown.states]
        )
        parts.append(_as_list(["state", "emits"], zip(names, emitted, strict=True)))
    return "\n\n".join(parts)


def matrix_csv(
    chain: Chain, *, counts: bool = False, boundaries: bool = False, top: int | None = None
) -> str:
    """A line for each transition. With `boundaries`, also for each start and each end."""
    shown = chain.excerpt(counts, boundaries, top)
    cell = cache(_cell)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["from", "to", "count" if counts else "probability"])
    if boundaries and chain.order:
        writer.writerows((START, cell(name), value) for name, value in shown.openings().items())
    sources = np.array([*map(_cell, shown.names)], object)[shown.owners].tolist()
    targets = map(cell, shown.rows.labels(shown.tokens))
    writer.writerows(zip(sources, targets, shown.values.tolist(), strict=True))
    return text.getvalue()


def _cell(name: str) -> str:
    return "'" * bool(_FORMULA.match(name)) + printable(name)


def _as_grid(shown: Excerpt, names: list[str], top: int) -> str:
    """Empty if the grid would be too wide."""
    needed = len(names) if shown.rows.order == 1 else np.count_nonzero(np.bincount(shown.tokens))
    if 3 * needed > _WIDEST_GRID:
        return ""
    columns, cells = grid(shown, top)
    rows = ([name, *map(amount, row)] for name, row in zip(names, cells, strict=True))
    text = table(["from \\ to", *map(visible, columns)], rows, "<" + ">" * len(columns))
    return text if columns and width(text.partition("\n")[0]) <= _WIDEST_GRID else ""


def _likeliest(
    values: Floats, keys: Ints, names_of: Callable[[Ints], list[str]], top: int
) -> list[str]:
    places = largest(values, top)
    pairs = zip(names_of(keys[places]), values[places].tolist(), strict=True)
    cells = [f"{visible(name)} {amount(value)}" for name, value in pairs]
    if len(values) > top:
        cells.append(f"(and {len(values) - top:,} more)")
    return cells or ["(dead end)"]


def _as_list(header: list[str], rows: Iterable[tuple[str, list[str]]]) -> str:
    def filled(cells: list[str]) -> list[str]:
        return cells + [""] * (1 + _PER_LINE - len(cells))

    def lines() -> Iterator[list[str]]:
        for name, cells in rows:
            for first in range(0, len(cells), _PER_LINE):
                yield filled(["" if first else name, *cells[first : first + _PER_LINE]])

    return table(header and filled(header), lines(), "<" * (1 + _PER_LINE))
