"""The distinct n-grams of a text, as a trie in flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markovtext.arrays import Ints, in_threads
from markovtext.tokens.spelling import BOUNDARY_ID

ROOT = 0  # the row of the empty n-gram. A token alone is in row ROOT + 1 + its id.
START = ROOT + 1 + BOUNDARY_ID  # the context at the start of a sequence
MISSING = -1

_SCRAMBLE = np.uint32(0x9E3779B1)  # 2**32 / the golden ratio, which spreads ids most evenly
_BLOCK = 1 << 16


def scrambled(tokens: Ints) -> Ints:
    """A distinct 32-bit number for each token. The children of a row are sorted by it."""
    numbers: Ints = tokens.astype(np.uint32) * _SCRAMBLE
    return numbers


@dataclass(frozen=True)
class Trie:
    """One row for each n-gram, the shorter first, with the children of a row side by side.

    So `starts` and `tokens` are the transition matrix of every order at once, in CSR form. Every
    token of the vocabulary has a unigram row. An n-gram that ends a sequence has no children.
    """

    levels: tuple[int, ...]  # the n-grams of length n are rows levels[n]:levels[n + 1]
    starts: Ints  # (rows shorter than the longest + 1,); row r's children are starts[r]:starts[r+1]
    tokens: Ints  # (rows,), the last token
    suffixes: Ints  # (rows,), the row of the n-gram without its first token

    @property
    def order(self) -> int:
        return len(self.levels) - 3

    @property
    def vocabulary_size(self) -> int:
        return self.levels[2] - self.levels[1]

    def level(self, length: int) -> slice:
        return slice(self.levels[length], self.levels[length + 1])

    def prefixes(self, rows: Ints) -> Ints:
        """The row of each n-gram without its last token."""
        return self.starts.searchsorted(rows.astype(self.starts.dtype), "right") - 1

    def ngrams(self, rows: Ints, length: int) -> Ints:
        """(rows, length), the tokens of n-grams that all have that length."""
        tokens = np.empty((len(rows), length), np.int32)
        for place in reversed(range(length)):
            tokens[:, place], rows = self.tokens[rows], self.prefixes(rows)
        return tokens

    def opening(self, length: int) -> slice:
        """The n-grams of this length that start a sequence. The boundary sorts first."""
        first, end = START, START + 1
        for _ in range(length - 1):
            first, end = int(self.starts[first]), int(self.starts[end])
        return slice(first, end)

    def blocks(self, length: int) -> list[slice]:
        """The rows of a level, in runs whose children together fit the processor's cache."""
        level = self.level(length)
        marks = np.arange(self.starts[level.start], self.starts[level.stop], _BLOCK)
        inner = self.starts.searchsorted(marks[1:].astype(self.starts.dtype)).tolist()
        cuts = sorted({level.start, *inner, level.stop})
        return list(map(slice, cuts, cuts[1:]))

    @cached_property
    def buckets(self) -> Ints:
        """(rows + 1,); bucket b starts at row b + buckets[b].

        A row with k children has k buckets, numbered as those children are, which share out the
        range of `scrambled` evenly. That makes a hash table that needs no order of its own.
        """
        shifts = np.zeros(self.levels[-1] + 1, np.int32)

        def fill(parents: slice) -> None:
            starts = self.starts[parents.start : parents.stop + 1]
            first, end, sizes = starts[0], starts[-1], np.diff(starts)
            own = _bucket((starts[:-1] - first).repeat(sizes), sizes.repeat(sizes), self.tokens[first:end])
            surplus = np.bincount(own, minlength=end - first)[:-1] - 1
            np.cumsum(surplus, dtype=np.int32, out=shifts[first + 1 : end])

        in_threads(fill, [part for n in range(1, self.order + 1) for part in self.blocks(n)])
        # Tokens spread so evenly that a bucket is never far from its own number.
        return shifts.astype(np.int16) if max(shifts.max(), -shifts.min()) < 2**15 else shifts

    def children(self, rows: Ints, tokens: Ints) -> Ints:
        """The row of each n-gram with its token appended, or MISSING. None of them is the ROOT."""
        rows = rows.astype(np.intp, copy=False)
        starts, stops = self.starts.take(rows), self.starts[1:].take(rows)
        bucket = _bucket(starts, stops - starts, tokens)
        found: Ints = bucket + self.buckets.take(bucket)
        ends = np.minimum(bucket + 1 + self.buckets[1:].take(bucket, mode="clip"), stops)
        probing = ((self.tokens.take(found, mode="clip") != tokens) & (found < ends)).nonzero()[0]
        while len(probing):
            found[probing] = tried = found.take(probing) + 1
            wrong = self.tokens.take(tried, mode="clip") != tokens.take(probing)
            probing = probing[wrong & (tried < ends.take(probing))]
        return np.where(found < ends, found, MISSING)

    def matches(self, tokens: Ints, order: int) -> list[tuple[Ints, Ints, Ints]]:
        """The n-grams in a run of tokens, for each length from 2 to order + 1.

        Each length gives the places whose context of one token fewer is known, those contexts,
        and the rows that they make with the token in that place, or MISSING.
        """
        lengths = []
        places, contexts = np.arange(1, len(tokens)), tokens[:-1] + np.intp(ROOT + 1)
        for _ in range(order):
            last = tokens.take(places)
            rows = self.children(contexts, last)
            lengths.append((places, contexts, rows))
            going_on = ((rows != MISSING) & (last != BOUNDARY_ID)).nonzero()[0]
            if len(going_on) and places[going_on[-1]] + 1 == len(tokens):
                going_on = going_on[:-1]
            places, contexts = places.take(going_on) + 1, rows.take(going_on).astype(np.intp)
        return lengths


def _bucket(starts: Ints, sizes: Ints, tokens: Ints) -> Ints:
    buckets: Ints = np.multiply(scrambled(tokens), sizes, dtype=np.int64)
    buckets >>= 32
    buckets += starts
    return buckets
