"""The unknown word may be trained, but it stands for no word, so no walk may take it."""

import numpy as np

from markovtext._support.arrays import Bools, offsets_of
from markovtext.errors import NoRemixError
from markovtext.remix.rule import Rule
from markovtext.sampling.drafts import Drafts
from markovtext.sampling.graph import Graph
from markovtext.tokens.spelling import BOUNDARY_ID, UNKNOWN_ID


class Known(Rule):
    """For drafts that are cut from the text, and not walked on a graph."""

    name = "the rule that a remix has no unknown word"
    advice = "Train with a larger vocabulary"
    breaks_for_good = True

    def holds(self, drafts: Drafts) -> Bools:
        return ~drafts.having((drafts.tokens == UNKNOWN_ID).nonzero()[0])


def without_unknown(graph: Graph) -> Graph:
    """The graph with no weight on that word, nor on an edge to where only that word can follow."""
    edges = np.arange(len(graph.tokens))
    weights, targets = graph.weights_of(edges).astype(np.float64), graph.targets(edges)
    going_on, closing = graph.tokens != BOUNDARY_ID, graph.tokens == UNKNOWN_ID
    while closing.any():
        weights[closing] = 0
        stuck = np.diff(offsets_of(weights > 0)[graph.starts]) == 0
        if stuck[graph.start]:
            raise NoRemixError(
                "impossible: every path goes through the unknown word. Lower --order, or train "
                "with a larger vocabulary.",
                impossible=True,
            )
        closing = stuck[targets] & going_on & (weights > 0)
    return graph.reweighted(weights)
