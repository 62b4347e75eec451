"""Smoothed probabilities in the form that every smoother, and ARPA, reduces to."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from markovtext._support.arrays import Floats, Ints, gather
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

    def score_many(self, tokens: Ints) -> tuple[Floats, Ints]:
        """The log10 of each token given those before it, and the row that it was found in."""
        found, log10 = tokens + np.intp(ROOT + 1), np.zeros(len(tokens))
        for places, rows, unlisted, contexts in self.trie.matches(tokens, self.order):
            found[places] = rows
            np.add.at(log10, unlisted, gather(self.backoffs, contexts).astype(np.float64))
        log10 += gather(self.log10, found)
        return log10, found

    def score_few(self, tokens: Iterable[int], state: int) -> tuple[list[float], list[int], int]:
        """`score_many` from a state, for one short text. It also gives the state after the last."""
        child, suffixes = self.trie.finder(), self.trie.suffixes.data
        stored, backoffs, contexts = self.log10.data, self.backoffs.data, len(self.backoffs)
        log10s, rows = [], []
        for token in tokens:
            log10 = 0.0
            while state != ROOT and (row := child(state, token)) == MISSING:
                log10 += backoffs[state]
                state = suffixes[state]
            if state == ROOT:
                row = ROOT + 1 + token
            log10s.append(log10 + stored[row])
            rows.append(row)
            state = row if row < contexts else suffixes[row]
        return log10s, rows, state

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
