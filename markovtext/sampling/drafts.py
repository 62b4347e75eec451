"""A batch of token sequences that may become remixes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from markovtext._support.arrays import Bools, Ints, offsets_of, ragged
from markovtext.tokens.spelling import BOUNDARY_ID


class Drafts(NamedTuple):
    """Draft i is tokens[offsets[i]:offsets[i + 1]], of which the last is a boundary."""

    tokens: Ints
    offsets: Ints

    @classmethod
    def of(cls, tokens: Ints) -> Self:
        return cls(tokens, np.concatenate([[0], (tokens == BOUNDARY_ID).nonzero()[0] + 1]))

    @classmethod
    def of_steps(cls, count: int, steps: Sequence[tuple[Ints, Ints]], rest: Sequence[int]) -> Self:
        """From the (walkers, tokens) of each step that `count` walkers took together.

        `rest` has the remaining tokens of those that had not ended, each with its boundary.
        """
        tails = cls.of(np.array(rest, np.int32))
        if not steps:
            return tails
        lengths = np.zeros(count, np.int64)
        for step, (walkers, _) in enumerate(steps, 1):
            lengths[walkers] = step
        unended = steps[-1][0][steps[-1][1] != BOUNDARY_ID]
        lengths[unended] += tails.lengths + 1
        offsets = offsets_of(lengths)
        tokens = np.empty(offsets[-1], np.int32)
        for step, (walkers, drawn) in enumerate(steps):
            tokens[offsets.take(walkers) + step] = drawn
        tokens[ragged(offsets[unended] + len(steps), tails.lengths + 1)] = tails.tokens
        return cls(tokens, offsets)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        """In tokens, without the boundary."""
        lengths: Ints = self.offsets[1:] - self.offsets[:-1] - 1
        return lengths

    def totals(self, by_token: Ints) -> Ints:
        totals: Ints = np.add.reduceat(by_token, self.offsets[:-1], dtype=np.int64)
        return totals

    def owners_of(self, places: Ints) -> Ints:
        return self.offsets.searchsorted(places, "right") - 1

    def having(self, places: Ints) -> Bools:
        """Which drafts hold one of these places."""
        marked = np.zeros(self.size, np.bool_)
        marked[self.owners_of(places)] = True
        return marked

    def keeping(self, kept: Bools) -> "Drafts":
        sizes = self.lengths + 1
        return Drafts(self.tokens[kept.repeat(sizes)], offsets_of(sizes[kept]))

    def first(self, count: int) -> "Drafts":
        offsets = self.offsets[: count + 1]
        return Drafts(self.tokens[: offsets[-1]], offsets)

    def picked(self, indices: Ints) -> "Drafts":
        sizes = self.lengths[indices] + 1
        return Drafts(self.tokens[ragged(self.offsets[indices], sizes)], offsets_of(sizes))

    def after(self, heads: Ints, lengths: Ints) -> "Drafts":
        """Each draft with its head before it. `heads` holds them end to end."""
        offsets = self.offsets + offsets_of(lengths)
        in_head = np.zeros(offsets[-1], np.bool_)
        in_head[ragged(offsets[:-1], lengths)] = True
        tokens = np.empty(offsets[-1], np.int32)
        tokens[in_head], tokens[~in_head] = heads, self.tokens
        return Drafts(tokens, offsets)
