"""What every view of a matrix shares: which part of it fits, and how that is said."""

import logging

import numpy as np

from markovtext._support.arrays import Ints
from markovtext._support.printing import number
from markovtext.chains.chain import Chain
from markovtext.chains.excerpt import Excerpt, largest
from markovtext.errors import check_whole
from markovtext.tokens.spelling import BOUNDARY_ID

START = "<start of text>"

SMALL = 30  # a chain with no more states than this is shown whole
DEFAULT_TOP = 10
MOST_DRAWN = 100  # states in a picture


def fitting(chain: Chain, top: int | None, most: int | None = None) -> int:
    """How many states to show: those asked for, or all of a small chain, or a large one's top."""
    if top is not None:
        check_whole("--top", top, 1, most)
        return top
    return SMALL if len(chain.columns) <= SMALL else DEFAULT_TOP


def omission(chain: Chain, top: int) -> str:
    """What to say when only `top` states are shown. It is empty if those are all."""
    if top >= len(chain.columns):
        return ""
    kind = "states" if chain.order else "tokens"
    return f"the {top:,} most frequent of {len(chain.columns):,} {kind}"


def note_omission(omitted: str) -> None:
    if omitted:
        logging.getLogger("markovtext").info(f"showing {omitted}; --top N changes that.")


def amount(value: float) -> str:
    """A count in full, or a probability to four digits."""
    return f"{value:,}" if isinstance(value, int) else number(value)


def grid(shown: Excerpt, top: int) -> tuple[list[str], list[list[float]]]:
    """The names of the columns, and each row's value in them. An end has the last column.

    At order 1 the columns are the rows. At any other they are the `top` likeliest next tokens.
    """
    tokens = shown.tokens
    if shown.rows.order == 1:
        columns: Ints = shown.rows.runs[shown.states, 0]
    else:
        totals = np.bincount(tokens[tokens != BOUNDARY_ID], shown.values[tokens != BOUNDARY_ID])
        columns = largest(totals, top)
        columns = columns[totals[columns] > 0]
        columns = np.sort(columns) if len(columns) == np.count_nonzero(totals) else columns
    if shown.boundaries:
        columns = np.append(columns, np.int32(BOUNDARY_ID))
    place_of = np.full(len(shown.rows.vocabulary), -1)
    place_of[columns] = np.arange(len(columns))
    places = place_of[tokens]
    cells = np.zeros((len(shown.states), len(columns)), shown.values.dtype)
    cells[shown.owners[places >= 0], places[places >= 0]] = shown.values[places >= 0]
    return shown.rows.labels(columns), cells.tolist()
