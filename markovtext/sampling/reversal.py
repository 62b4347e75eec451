"""A chain of counts, run backwards.

Counts enter a state as often as they leave it, if an end is taken to enter the start. So a sequence
is exactly as likely backwards as forwards.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from markovtext._support.arrays import Ints, offsets_of, owners, ragged, stable_order
from markovtext.sampling.graph import Graph
from markovtext.tokens.spelling import BOUNDARY_ID


@dataclass(frozen=True)
class Reversal:
    graph: Graph  # each edge leads back to the state that it left
    entered: Ints  # (edges,), the state that each leads to going forwards
    by_token: Ints  # (edges,), grouped by their tokens
    token_starts: Ints  # (tokens + 1,), in `by_token`

    @classmethod
    def of(cls, forwards: Graph, edges: Ints) -> Self:
        """Of those `edges` of the graph that a walk from its start can take."""
        ends = forwards.tokens.take(edges) == BOUNDARY_ID
        entered = np.where(ends, forwards.start, forwards.targets(edges))
        starts = offsets_of(np.bincount(entered, minlength=len(forwards.starts) - 1))
        edges = edges.take(stable_order(entered))
        left = owners(np.diff(forwards.starts)).astype(np.int32).take(edges - forwards.starts[0])
        tokens, weights = forwards.tokens.take(edges), forwards.weights_of(edges)
        return cls(
            Graph.weighted(starts, tokens, left, weights, forwards.start),
            owners(np.diff(starts)).astype(np.int32),
            stable_order(tokens),
            offsets_of(np.bincount(tokens)),
        )

    def edges_with(self, tokens: Ints) -> Ints:
        starts, ends = (self.token_starts.take(tokens + n, mode="clip") for n in (0, 1))
        return self.by_token.take(ragged(starts, ends - starts))
