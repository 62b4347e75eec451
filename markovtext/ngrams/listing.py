"""A Backoff from n-grams that are listed with their probabilities, in any order."""

from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Floats, Ints, offsets_of, run_starts
from markovtext.ngrams.backoff import Backoff, precision
from markovtext.ngrams.trie import MISSING, ROOT, Trie, scrambled


class ListedLevel(NamedTuple):
    """N-grams of one length."""

    tokens: Ints  # (n-grams, length)
    log10: Floats  # NaN if it is to be worked out by backing off
    backoffs: Floats


def backoff_of(log10: Floats, backoffs: Floats, longer: list[ListedLevel]) -> Backoff:
    """From the unigrams' numbers by id, and the n-grams of each length from 2 up."""
    size = len(log10)
    unigrams = Trie(
        (ROOT, ROOT + 1, ROOT + 1 + size),
        np.array([ROOT + 1, ROOT + 1 + size], np.int32),
        np.append(0, np.arange(size)).astype(np.int32),
        np.full(size + 1, ROOT, np.int32),
    )
    # Each order is built on the one below. Here even the longest n-grams have back-offs.
    orders = [Backoff(unigrams, 0, np.append(0, log10), np.append(0, backoffs))]
    longer = longer.copy()
    while len(orders) <= len(longer):
        shorter, level = orders[-1], longer[len(orders) - 1]
        heads, tails = level.tokens[:, :-1], level.tokens[:, 1:]
        prefixes, suffixes = _rows(shorter.trie, heads), _rows(shorter.trie, tails)
        pruned = np.concatenate([heads[prefixes == MISSING], tails[suffixes == MISSING]])
        if len(pruned):
            # A trie needs them. They go back in with the values that their absence implies.
            orders.pop()
            blanks = ListedLevel(pruned, np.full(len(pruned), np.nan), np.zeros(len(pruned)))
            both = zip(longer[len(orders) - 1], blanks, strict=True)
            longer[len(orders) - 1] = ListedLevel(*map(np.concatenate, both))
        else:
            orders.append(_extended(shorter, level, prefixes, suffixes))
    top = orders[-1]
    dtype, contexts = precision(len(top.log10)), top.trie.levels[-2]
    return Backoff(
        top.trie, top.order, top.log10.astype(dtype), top.backoffs[:contexts].astype(dtype)
    )


def _rows(trie: Trie, ngrams: Ints) -> Ints:
    rows: Ints = ngrams[:, 0] + np.int64(ROOT + 1)
    for tokens in ngrams.T[1:]:
        known = rows != MISSING
        rows[known] = trie.children(rows[known], tokens[known])
    return rows


def _extended(shorter: Backoff, level: ListedLevel, prefixes: Ints, suffixes: Ints) -> Backoff:
    trie, tokens = shorter.trie, level.tokens[:, -1]
    keys = prefixes << 32 | scrambled(tokens)
    order = keys.argsort(kind="stable")
    order = order[run_starts(keys[order])]  # of an n-gram that is listed twice, the first
    prefixes, suffixes, log10 = prefixes[order], suffixes[order], level.log10[order]
    log10 = np.where(np.isnan(log10), shorter.backoffs[prefixes] + shorter.log10[suffixes], log10)
    parents, first = trie.levels[-2:]
    starts = first + offsets_of(np.bincount(prefixes - parents, minlength=first - parents))
    longer = Trie(
        (*trie.levels, first + len(order)),
        np.append(trie.starts, starts[1:]).astype(np.int32),
        np.append(trie.tokens, tokens[order]).astype(np.int32),
        np.append(trie.suffixes, suffixes).astype(np.int32),
    )
    backoffs = np.append(shorter.backoffs, level.backoffs[order])
    return Backoff(longer, longer.order, np.append(shorter.log10, log10), backoffs)
