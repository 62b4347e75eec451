"""Chunks into tokens. Each distinct chunk is cut once, and the result repeated as arrays."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from markovtext._support.arrays import Bools, Ints, ragged
from markovtext._support.threads import in_threads
from markovtext.tokens.corpus import check_size
from markovtext.tokens.spelling import BOUNDARY_ID, RESERVED
from markovtext.tokens.strings.table import StringTable
from markovtext.tokens.tokenizer import Tokenizer

_BLOCK = 1 << 17


def expanded(
    table: StringTable, chunks: Ints, tokenizer: Tokenizer, number: Callable[[Sequence[str]], Ints]
) -> tuple[Ints, Ints]:
    """The tokens of `chunks`, which have their boundaries, and how many each chunk gave.

    `number` turns spellings into ids. It gets them in the order in which the text first has them.
    """
    strings = table.strings()[len(RESERVED) :]
    cuts: Iterator[list[str]]
    if tokenizer.minds_last:
        last = np.append(chunks[1:] == BOUNDARY_ID, False)
        chunks, kinds = _told_apart(chunks, last, len(table))
        cutters = tokenizer.cutter(), tokenizer.cutter(last=True)
        cuts = (cutters[kind % 2](strings[kind // 2 - len(RESERVED)]) for kind in kinds)
    else:
        cuts = map(tokenizer.cutter(), strings)
    spellings, ends = list(RESERVED), list(range(len(RESERVED) + 1))
    for cut in cuts:
        spellings += cut
        ends.append(len(spellings))
    ids, starts = number(spellings), np.array(ends)
    counts = np.diff(starts).astype(np.int32)[chunks]
    check_size(int(counts.sum(dtype=np.int64)))

    def block(start: int) -> Ints:
        part = slice(start, start + _BLOCK)
        return ids.take(ragged(starts.take(chunks[part]), counts[part]))

    return np.concatenate(in_threads(block, range(0, len(chunks), _BLOCK))), counts


def _told_apart(chunks: Ints, last: Bools, distinct: int) -> tuple[Ints, list[int]]:
    """New ids, in order of first appearance, for each kind of chunk: 2 * its id + it is last."""
    kinds = 2 * chunks + last
    firsts = np.full(2 * distinct, len(kinds))
    firsts[kinds[::-1]] = np.arange(len(kinds))[::-1]
    firsts[: 2 * len(RESERVED)] = len(kinds)
    present = kinds[np.sort(firsts[firsts < len(kinds)])]
    ids = np.full(2 * distinct, BOUNDARY_ID, np.int32)
    ids[present] = np.arange(len(present)) + len(RESERVED)
    return ids[kinds], present.tolist()
