"""Word classes: words that have like neighbours, found by exchange (Kneser and Ney 1993).

Here many words move at once, so a round is a few sparse products.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack

from markovtext._support.arrays import Floats, Ints, owners
from markovtext.ngrams.counting import Counts
from markovtext.tokens.spelling import RESERVED

_MOVING = 0.8  # of the words in a round. If all moved, some would chase each other for ever
_PRIOR = 0.2  # how much of the whole text's neighbours each class starts with
_MOST_SHAPES = 1000
_CELLS = 1 << 20  # pairs of a word and a class that are weighed at once


def shapes_of(spellings: Sequence[str]) -> Ints:
    """A number for each word's capital and ending, which say more than a rare word's neighbours."""
    numbers: dict[tuple[bool, str], int] = {}
    shapes = (
        (word[0].isupper(), "0" if word[-1].isdigit() else word[-2:].lower()) for word in spellings
    )
    ids = np.array([numbers.setdefault(shape, len(numbers)) for shape in shapes])
    commonest: Ints = np.minimum(_ranks(np.bincount(ids)), _MOST_SHAPES)
    return commonest.take(ids)


def seeded(counts: Counts, size: int) -> tuple[Ints, Ints]:
    """Classes to start from, and the words that may move.

    The reserved tokens and the commonest words each found a class. The rest are all in the last.
    """
    first = len(RESERVED)
    ranks = np.append(np.arange(first), first + _ranks(counts.of(counts.trie.level(1))[first:]))
    return np.minimum(ranks, size - 1).astype(np.int32), (ranks >= size).nonzero()[0]


def exchanged(classes: Ints, free: Ints, counts: Counts, shapes: Ints, rounds: int) -> Ints:
    """The classes after the `free` words have had some rounds to move."""
    trie, classes = counts.trie, classes.copy()
    if not (len(free) and trie.order):
        return classes
    pairs, words = trie.level(2), len(classes)
    starts = trie.starts[1 : words + 2] - pairs.start
    times = counts.of(pairs).astype(np.float32)
    followers = csr_array((times, trie.tokens[pairs], starts), shape=(words, words))
    leaders, rng = followers.T.tocsr(), np.random.default_rng(0)
    for _ in range(rounds):
        members = _indicator(classes)
        features = hstack([followers @ members, leaders @ members, _indicator(shapes)], "csr")
        moving = free[rng.random(len(free)) < _MOVING]
        classes[moving] = _best(csr_array(features), classes, moving)
    return classes


def _best(features: "csr_array[np.float32]", classes: Ints, words: Ints) -> Ints:
    """For each of these words, the class under which its features are likeliest."""
    totals: Floats = (_indicator(classes).T @ features).toarray()
    background = totals.sum(0) + 1e-3
    background *= _PRIOR * len(totals) / background.sum()
    totals += background
    sizes, priors = totals.sum(1), np.log(np.bincount(classes), dtype=np.float32)
    priors[: len(RESERVED)] = -np.inf
    logs = np.ascontiguousarray(np.log(totals / sizes[:, None]).T)
    best = [words[:0]]
    for start in range(0, len(words), step := _CELLS // len(totals)):
        own, now = features[words[start : start + step]], classes[words[start : start + step]]
        fits = own @ logs
        # A word would always fit the class that it is counted in, so it is left out of that.
        word = owners(np.diff(own.indptr))
        others = np.maximum(totals[now[word], own.indices] - own.data, background[own.indices])
        rest = np.maximum(sizes[now] - own.sum(1), background.sum())
        fits[np.arange(len(now)), now] = np.bincount(word, own.data * np.log(others / rest[word]))
        fits += priors
        best.append(fits.argmax(1))
    return np.concatenate(best)


def _indicator(ids: Ints) -> "csr_array[np.float32]":
    return csr_array((np.ones(len(ids), np.float32), ids, np.arange(len(ids) + 1)))


def _ranks(counts: Ints) -> Ints:
    return np.argsort(np.argsort(-counts, kind="stable"))
