"""What the rest of a passage says about a doubtful stop, as in Punkt (Kiss and Strunk 2006).

No other passage is asked, so a text is cut alike whatever it is read with. Each function takes
`places`, ascending positions of chunks, and has an answer for each.
"""

import numpy as np

from markovtext._support.arrays import Bools, Ints, gather
from markovtext.tokens.abbreviations import BEFORE_ORDINALS
from markovtext.tokens.chunks import Chunks
from markovtext.tokens.strings.spans import Spans

_LEAST_ORDINALS = 8  # to show that a passage writes them with a stop
_LONGEST_ITEM = 30  # chunks, in a numbered list that runs on in one line


def counts(chunks: Chunks, places: Ints, strings: list[str]) -> Ints:
    """How often each string is a chunk in the passage of its place."""
    ids = chunks.table.find(Spans.of(strings)).astype(np.int64)
    wanted = np.zeros(len(chunks.table) + 1, np.bool_)  # ABSENT marks the last, which is no chunk
    wanted[ids] = True
    found = gather(wanted, chunks.ids).nonzero()[0]
    keys = np.sort(chunks.ids.take(found).astype(np.int64) << 32 | chunks.passages_at(found))
    asked = ids << 32 | chunks.passages_at(places)
    times: Ints = keys.searchsorted(asked, "right") - keys.searchsorted(asked)
    return times


def mostly_in_lower_case(chunks: Chunks, places: Ints) -> Bools:
    """Whether a word seems to have its capital only because it starts a sentence."""
    words = [chunk.rstrip(",;:") or chunk for chunk in chunks.strings_at(places)]
    times = counts(chunks, np.tile(places, 2), [*map(str.lower, words), *words])
    mostly: Bools = times[: len(words)] >= np.maximum(times[len(words) :], 1)
    return mostly


def is_habit(chunks: Chunks, places: Ints, cases: Ints, holds: Bools, least: int) -> Bools:
    """Whether something `holds` in three of four of a passage's `cases`, and in `least` of them."""
    size, owners = chunks.passages[-1] + 1, chunks.passages_at(cases)
    held = np.bincount(owners, holds, size)
    usual: Bools = (held >= least) & (4 * held >= 3 * np.bincount(owners, minlength=size))
    return usual.take(chunks.passages_at(places))


def are_ordinals(chunks: Chunks, places: Ints, may_be_noun: Bools) -> Bools:
    """Of numbers before a capital. Where they are ordinals, most come before a noun or a name."""
    pairs = zip(chunks.strings_at(places - 2), chunks.strings_at(places - 1), strict=True)
    led = [word.lower() in BEFORE_ORDINALS and first != "I" for first, word in pairs]  # "I am 3."
    if not (any(led) or is_habit(chunks, places, places, may_be_noun, _LEAST_ORDINALS).any()):
        return np.zeros(len(places), np.bool_)  # so English is spared the counting of words
    before_noun = may_be_noun & ~mostly_in_lower_case(chunks, places + 1)
    habit = is_habit(chunks, places, places, before_noun, _LEAST_ORDINALS)
    ordinals: Bools = before_noun & (habit | np.array(led))
    return ordinals


def are_labels(chunks: Chunks, places: Ints, ends: Ints) -> Bools:
    """Of numbers: those that open a line, and those that count the items of a list within one.

    `ends` are the positions of the chunks that end a sentence.
    """
    numbers = np.array([int(chunk.partition(".")[0]) for chunk in chunks.strings_at(places)])
    labels: Bools = chunks.line_starts[chunks.line_starts.searchsorted(places)] == places
    items = (labels | np.isin(places - 1, ends, kind="table") | (numbers == 1)).nonzero()[0]
    counting = (np.diff(numbers[items]) == 1) & (np.diff(places[items]) <= _LONGEST_ITEM)
    counting &= np.diff(chunks.passages_at(places[items])) == 0
    labels[items[1:][counting]] = labels[items[:-1][counting]] = True
    return labels
