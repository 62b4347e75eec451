"""The chain and the automaton, walked together: a larger chain that only ends where it may."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Floats, Ints, offsets_of, stable_order
from markovtext.remix.steering.automaton import DEAD, Automaton
from markovtext.sampling.graph import Graph
from markovtext.tokens.spelling import BOUNDARY_ID

FINISHED = 0  # the state after an accepted end
RESTART = -1  # in place of a token, where running text passes an end

_MOST_PAIRS = 100_000_000
_MOST_EDGES = 20_000_000


class _Edges(NamedTuple):
    sources: Ints
    tokens: Ints
    targets: Ints
    probabilities: Floats
    costs: Ints  # what the automaton adds to the token's own


@dataclass(frozen=True)
class Product:
    starts: Ints  # (states + 1,); the states after FINISHED are those that walks start in
    edges: _Edges

    @property
    def size(self) -> int:
        return len(self.starts) - 1


def product_of(graph: Graph, states: Ints, automaton: Automaton, running: bool) -> Product | None:
    """The pairs that can be reached from `states`, which are distinct. None if too many."""
    width = len(graph.starts) - 1
    if width * len(automaton.moves) > _MOST_PAIRS:
        return None
    numbers = np.zeros(width * len(automaton.moves), np.int32)  # of each pair, once it is reached
    frontier, first, edge_count = states.astype(np.int64), FINISHED + 1, 0
    numbers[frontier] = np.arange(len(frontier)) + first
    parts = []
    while len(frontier):
        progress, chain_states = np.divmod(frontier, width)
        edge_count += int(graph.fan_out(chain_states).sum())
        if edge_count > _MOST_EDGES:
            return None
        owner, tokens, targets, probabilities = graph.branches(chain_states)
        before, kinds, ends = progress[owner], automaton.kinds[tokens], tokens == BOUNDARY_ID
        after, costs = automaton.moves[before, kinds], automaton.costs[before, kinds]
        pairs = after * width + np.where(ends, graph.start, targets)
        going = (after != DEAD) & (running | ~ends)

        # Of several edges to a new pair, the last to write its mark there gets to number it.
        unseen = pairs[going][numbers[pairs[going]] == 0]
        numbers[unseen] = marks = -1 - np.arange(len(unseen))
        following = unseen[numbers[unseen] == marks]
        numbers[following] = np.arange(len(following)) + first + len(frontier)
        shown = np.where(ends, RESTART, tokens)[going]
        sources, reached = owner[going] + first, numbers[pairs[going]]
        parts.append(_Edges(sources, shown, reached, probabilities[going], costs[going]))

        if running:  # it may stop anywhere, once it is long enough
            stopping = automaton.accepting[progress].nonzero()[0]
            chances = np.ones(len(stopping))
        else:
            accepted = ends & automaton.accepting[before]
            stopping, chances = owner[accepted], probabilities[accepted]
        zeros = np.zeros(len(stopping), np.int8)
        parts.append(
            _Edges(stopping + first, zeros + BOUNDARY_ID, zeros + FINISHED, chances, zeros)
        )
        frontier, first = following, first + len(frontier)
    edges = _Edges(*map(np.concatenate, zip(*parts, strict=True)))
    order = stable_order(edges.sources)
    starts = offsets_of(np.bincount(edges.sources, minlength=first))
    return Product(starts, _Edges(*(column[order] for column in edges)))
