"""Smoothed probabilities in the form that every smoother, and ARPA, reduces to."""

from dataclasses import dataclass

import numpy as np

from markovtext.arrays import Floats, Ints
from markovtext.ngrams.trie import MISSING, ROOT, Trie

_MOST_EXACT_ROWS = 1 << 20


def precision(rows: int) -> type[np.floating]:
    """Seven digits, as KenLM keeps, where size matters. Sixteen where it does not."""
    return np.float64 if rows <= _MOST_EXACT_ROWS else np.float32


@dataclass(frozen=True)
class Backoff:
    """p(w | h) is stored if `h w` is a row. If not, it is h's back-off * p(w | shorter h).

    A state is the row of the longest known n-gram, of at most `order` tokens, that ends a context.
    """

    trie: Trie
    order: int
    log10: Floats  # (rows of up to order + 1 tokens,)
    backoffs: Floats  # (rows of up to `order` tokens,), also as log10

    def lowered(self, order: int) -> "Backoff":
        """The same numbers, without the n-grams that a lower order cannot use."""
        contexts, rows = self.trie.levels[order + 1 : order + 3]
        return Backoff(self.trie, order, self.log10[:rows], self.backoffs[:contexts])

    def along(self, tokens: Ints) -> tuple[Floats, Ints]:
        """The log10 of each token given those before it, and the row that it was found in."""
        found = tokens + np.int32(ROOT + 1)
        log10 = self.log10.take(found).astype(np.float64)
        for places, contexts, rows in self.trie.matches(tokens, self.order):
            listed = rows != MISSING
            backed_off = log10.take(places) + self.backoffs.take(contexts)
            log10[places] = np.where(listed, self.log10.take(rows), backed_off)
            found[places[listed]] = rows[listed]
        return log10, found

    def advance(self, states: Ints, tokens: Ints) -> tuple[Floats, Ints]:
        """The log10 of each token in its state, and the state that it leads to."""
        log10, rows = np.zeros(len(tokens)), tokens + np.int64(ROOT + 1)
        asking = (states != ROOT).nonzero()[0]
        contexts = states.take(asking)
        while len(asking):
            children = self.trie.children(contexts, tokens.take(asking))
            listed = children != MISSING
            rows[asking[listed]] = children[listed]
            asking, contexts = asking[~listed], contexts[~listed]
            log10[asking] += self.backoffs.take(contexts)
            contexts = self.trie.suffixes.take(contexts)
            asking, contexts = asking[contexts != ROOT], contexts[contexts != ROOT]
        return log10 + self.log10.take(rows), self.states(rows)

    def states(self, rows: Ints) -> Ints:
        """The state after each of these n-grams."""
        return np.where(rows < len(self.backoffs), rows, self.trie.suffixes.take(rows))

    def distribution(self, state: int) -> Floats:
        """The log10 of every token in one state, by id."""
        if state == ROOT:
            return self.log10[self.trie.level(1)].astype(np.float64)
        log10 = self.distribution(int(self.trie.suffixes[state]))
        log10 += self.backoffs[state]
        children = slice(*self.trie.starts[state : state + 2])
        log10[self.trie.tokens[children]] = self.log10[children]
        return log10
