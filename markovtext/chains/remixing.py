"""Remixing a Chain. It has no text to be compared with, so its remixes need not be new."""

from collections.abc import Callable
from functools import partial

import numpy as np

from markovtext._support.arrays import among
from markovtext.errors import MarkovTextError, UsageError
from markovtext.remix.plan import Plan
from markovtext.remix.search import Space
from markovtext.sampling.graph import Graph
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.vocabulary import Vocabulary

_LONGEST = 100_000  # tokens


class ChainRemixer:
    def __init__(self, graph: Graph, vocabulary: Vocabulary, can_end: bool) -> None:
        self._graph, self.vocabulary, self._can_end = graph, vocabulary, can_end
        self.index: Callable[[], CaselessIndex] = partial(CaselessIndex, vocabulary)

    def space(self, plan: Plan) -> Space:
        if any(map(plan.request.get, ("weights", "trace", "max_copy", "order"))):
            raise UsageError(
                "--weights, --trace, --order and --max-copy need a text, and this is a chain."
            )
        if not self._can_end and not plan.length:
            raise MarkovTextError(
                "this chain can go on for ever, so a remix needs --length. Try --length 10."
            )
        graph = self._graph if plan.temperature == 1 else self._graph.tempered(plan.temperature)
        states = np.array([graph.start])
        if plan.prompt and len(edges := among(graph.tokens, plan.prompt.variants[-1]).nonzero()[0]):
            states = np.unique(graph.targets(edges))
        longest = plan.longest(_LONGEST)
        return Space(graph, states, np.ones(len(states)), longest, longest)
