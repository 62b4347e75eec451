"""Smoothers. Each says what share of its count an n-gram keeps, and `_interpolated` does the rest:

p(w | h) = kept(h w) / S(h) + freed(h) / S(h) * p(w | h without its first token)

where freed(h) is what the n-grams after h give up, and S(h) is all that is kept and freed.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Bools, Floats, Ints, owners
from markovtext._support.progress import tracked
from markovtext._support.threads import in_threads
from markovtext.ngrams.backoff import Backoff, precision
from markovtext.ngrams.counting import Counts

# Takes a run of rows of one length, and gives what each keeps and what each frees.
Share = Callable[[slice], tuple[Floats, Floats]]

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


class Smoothing(NamedTuple):
    name: str | None = None  # None for probabilities that came ready-made
    k: float = 1.0  # for add-k

    def changed(self, smoothing: str | None = None, k: float | None = None) -> "Smoothing":
        """This smoothing, but for what the caller has asked for."""
        name = smoothing or self.name
        return Smoothing(name, (k or self.k) if name == "add-k" else 1.0)


def smooth(counts: Counts, order: int, smoothing: Smoothing) -> Backoff:
    if smoothing.name == "add-k":
        return add_k(counts, order, smoothing.k)
    smoothers: dict[str, Callable[[Counts, int], Backoff]]
    smoothers = {"kneser-ney": kneser_ney, "witten-bell": witten_bell, "none": unsmoothed}
    smoothers["word-classes"] = kneser_ney  # its part for words; classes.py has the rest
    return smoothers[str(smoothing.name)](counts, order)


def kneser_ney(counts: Counts, order: int, staying: Bools | None = None) -> Backoff:
    """Interpolated modified Kneser-Ney (Chen and Goodman 1998).

    For pruning, a row that is not `staying` frees its whole count.
    """

    def share_for(length: int) -> Share:
        first = counts.trie.levels[length]
        adjusted = _adjusted_counts(counts, length, order)
        by_count = np.array([0, *discounts(adjusted)])

        def share(rows: slice) -> tuple[Floats, Floats]:
            seen = adjusted[rows.start - first : rows.stop - first]
            freed = by_count.take(seen, mode="clip")
            if staying is not None:
                freed = np.where(staying[rows], freed, seen)
            return seen - freed, freed

        return share

    return _interpolated(counts, order, share_for)


def discounts(adjusted: Ints) -> tuple[float, ...]:
    """What is taken from an n-gram that has a count of 1, of 2, and of 3 or more."""
    tallies = [np.count_nonzero(adjusted == times) for times in range(1, 5)]
    if not all(tallies[:3]):
        return FALLBACK_DISCOUNTS
    ratio = tallies[0] / (tallies[0] + 2 * tallies[1])
    found = tuple(k - (k + 1) * ratio * tallies[k] / tallies[k - 1] for k in (1, 2, 3))
    # A discount of 0 could leave a word with no probability. Rounding may hide that it is 0.
    return found if min(found) > 1e-12 else FALLBACK_DISCOUNTS


def witten_bell(counts: Counts, order: int) -> Backoff:
    """Each distinct follower of a context frees one count."""

    def share(rows: slice) -> tuple[Floats, Floats]:
        seen = counts.of(rows)
        return seen, seen > 0

    return _interpolated(counts, order, lambda length: share)


def add_k(counts: Counts, order: int, k: float) -> Backoff:
    """k is added for every word. With no back-off, only whole contexts keep any counts."""

    def share_for(length: int) -> Share:
        whole = counts.trie.level(length) if length > order else counts.trie.opening(length)

        def share(rows: slice) -> tuple[Floats, Floats]:
            kept = counts.of(rows) * (np.arange(rows.start, rows.stop) < whole.stop)
            return kept * (length > min(order, 1)), np.zeros(len(kept))

        return share

    return _interpolated(counts, order, share_for, k * counts.trie.vocabulary_size)


def unsmoothed(counts: Counts, order: int) -> Backoff:
    """Plain relative frequencies, in the longest context that was seen."""

    def share(rows: slice) -> tuple[Floats, Floats]:
        return counts.of(rows), np.zeros(rows.stop - rows.start)

    return _interpolated(counts, order, lambda length: share)


def _adjusted_counts(counts: Counts, length: int, order: int) -> Ints:
    """How many different tokens come before each n-gram. The longest keep their plain counts,
    and so do those that start a sequence, which nothing can come before."""
    trie, rows = counts.trie, counts.trie.level(length)
    if length > order:
        return counts.of(rows)
    before = np.zeros(rows.stop, np.int32)
    np.add.at(before, trie.suffixes[trie.level(length + 1)], np.int32(1))
    return np.where(before[rows] > 0, before[rows], counts.of(rows))


def _interpolated(
    counts: Counts, order: int, share_for: Callable[[int], Share], added: float = 0
) -> Backoff:
    """`added` is freed by every context, on top of what its n-grams free."""
    trie = counts.trie
    contexts, rows = trie.levels[order + 1 : order + 3]
    log10, backoffs = np.zeros(rows, precision(rows)), np.zeros(contexts, precision(rows))
    probabilities = np.empty(contexts)  # of the shorter n-grams, which the longer ones build on
    probabilities[0] = 1 / trie.vocabulary_size
    log10[0] = math.log10(probabilities[0])

    def fill(job: tuple[Share, slice]) -> None:
        share, parents = job
        starts = trie.starts[parents.start : parents.stop + 1]
        children, parent = slice(int(starts[0]), int(starts[-1])), owners(np.diff(starts))
        kept, freed = share(children)
        spare = np.bincount(parent, freed, len(starts) - 1) + added
        total = np.bincount(parent, kept, len(starts) - 1) + spare
        # A context that nothing follows passes straight to the shorter one.
        weight = np.divide(spare, total, out=np.ones(len(total)), where=total > 0)
        shorter = probabilities.take(trie.suffixes[children])
        probability = kept / total.take(parent) + weight.take(parent) * shorter
        if children.stop <= contexts:
            probabilities[children] = probability
        with np.errstate(divide="ignore"):
            log10[children] = np.log10(probability, dtype=log10.dtype)
            backoffs[parents] = np.log10(weight, dtype=log10.dtype)

    for length in tracked(range(1, order + 2), "Smoothing", "orders"):
        share = share_for(length)
        in_threads(fill, [(share, parents) for parents in trie.blocks(length - 1)])
    return Backoff(trie, order, log10, backoffs)
