"""Finding the words that may be within an edit or two of typed ones.

Two such words are the same once each has lost as many letters, as in Garbe's SymSpell. So are
their first eight letters, which fit in one number.
"""

from itertools import combinations

import numpy as np

from markovtext._support.arrays import Bools, Ints, ragged, run_starts
from markovtext.decoding.spelling.edits import Words

_HEAD = 8
_WORTH_AN_INDEX = 300  # typed words, for which scanning all words costs as much as indexing them
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LOW = (1 << 32) - 1


class Neighbours:
    def __init__(self, words: Words, allowed: Ints) -> None:
        self._words, self._allowed, self._signatures = words, allowed, _signatures(words)
        self._indexes: dict[int, Ints] = {}  # of all the allowed words, by the number of edits
        self._asked = 0

    def pairs(self, typed: Words, asking: Ints, edits: int) -> tuple[Ints, Ints]:
        """Typed words and allowed ones, in order: all within so many edits, and some others."""
        signatures = _signatures(typed)

        def alike(ours: Ints, theirs: Ints) -> Bools:
            """An edit changes the length by one at most, and brings and takes one letter."""
            mine, others = signatures[ours], self._signatures[theirs]
            near: Bools = np.abs(typed.lengths[ours] - self._words.lengths[theirs]) <= edits
            near &= _at_most(mine & ~others, edits) & _at_most(others & ~mine, edits)
            return near

        self._asked += len(asking)
        if self._asked < _WORTH_AN_INDEX:
            possible = alike(asking[:, None], self._allowed).any(0)
            index = _index(self._words, self._allowed[possible], edits)
        elif edits in self._indexes:
            index = self._indexes[edits]
        else:
            index = self._indexes[edits] = _index(self._words, self._allowed, edits)
        wanted = _index(typed, asking, edits)
        firsts = index.searchsorted(wanted & ~_LOW)
        counts = index.searchsorted(wanted | _LOW) - firsts
        ours, theirs = (wanted & _LOW).repeat(counts), index[ragged(firsts, counts)] & _LOW
        found = _distinct((ours << 32 | theirs)[alike(ours, theirs)])
        return found >> 32, found & _LOW


def _index(words: Words, chosen: Ints, edits: int) -> Ints:
    """hash << 32 | word, sorted, for each way of deleting letters from the head of each word."""
    heads = words.columns(chosen, 0, _HEAD).T.astype(np.uint8, order="C").view("<u8")[:, 0]
    entries = []
    for places in combinations(reversed(range(_HEAD)), edits):
        rest = heads
        for place in places:
            before = np.uint64((1 << 8 * place) - 1)
            rest = rest & before | rest >> np.uint64(8) & ~before
        entries.append((rest * _MIXER).view(np.int64) & ~_LOW | chosen)
    return _distinct(np.concatenate(entries))


def _signatures(words: Words) -> Ints:
    """A bit for each letter that a word has."""
    signatures: Ints = np.bitwise_or.reduceat(np.uint32(1) << (words.letters & 31), words.starts)
    return signatures


def _at_most(bits: Ints, count: int) -> Bools:
    for _ in range(count):
        bits &= bits - np.uint32(1)  # clears the lowest
    none_left: Bools = bits == 0
    return none_left


def _distinct(numbers: Ints) -> Ints:
    numbers.sort()
    return numbers[run_starts(numbers)]
