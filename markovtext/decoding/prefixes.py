"""A trellis seen by its labels: all the paths that spell the beginning of one text, together."""

import heapq
from itertools import count
from typing import Any

import numpy as np

from markovtext._support.arrays import Floats
from markovtext.decoding.lattice import LN_10, Arc, LabelledLattice, log10_sum
from markovtext.decoding.trellis import Trellis

Trail = tuple[Any, Arc] | None  # a path as a linked list: the path before, and its last arc
# For each state that some labels lead to: its node, the log10 of all the paths there, that of the
# best one, and that path.
Prefix = dict[int, tuple[int, float, float, Trail]]


def prefix_at(state: int, node: int) -> Prefix:
    return {state: (node, 0.0, 0.0, None)}


class Prefixes:
    """Extends prefixes, and says what they may hope for: no text that completes one is likelier.

    The hopes come from Viterbi's algorithm, run backwards, except that arcs with one label are
    summed. That is too hopeful where those arcs go on best with different texts, and the excess
    grows with each such place. With some `effort`, each state looks a few labels on to shed it.
    """

    def __init__(self, trellis: Trellis[LabelledLattice], effort: int = 0) -> None:
        self.steps = 0  # the work done so far
        self._trellis, self._lattice = trellis, trellis.lattice
        self._firsts, self._starts = trellis.firsts.tolist(), self._lattice.starts.tolist()
        self._hopes: dict[int, Floats] = {}  # for each node, (states, labels)
        self._best = np.zeros(len(trellis.moves) - 1)  # for each state, its highest hope
        for node, (states, moves) in reversed(list(enumerate(trellis.layers))):
            onward = trellis.log10[moves] + self._best[trellis.targets[moves]]
            onward = onward.reshape(states.stop - states.start, -1)
            labels = self._lattice.by_label[node]
            shared = len(labels) < onward.shape[1]
            if shared:
                groups = [arcs.start - self._starts[node] for arcs in labels.values()]
                onward = np.logaddexp.reduceat(onward * LN_10, groups, 1) / LN_10
            self._hopes[node] = onward
            self._best[states] = onward.max(1)
            for state in range(states.start, states.stop) if shared and effort else ():
                self._best[state] = self._sober_hope(prefix_at(state, node), effort)

    def hopes(self, prefix: Prefix) -> dict[str, float]:
        """The hope of each label that may come next. There are none at the end."""
        hopes: dict[str, float] = {}
        for state, (node, total, _, _) in prefix.items():
            if node in self._hopes:
                ahead = self._hopes[node][state - self._firsts[node]].tolist()
                self.steps += len(ahead)
                for label, hope in zip(self._lattice.by_label[node], ahead, strict=True):
                    hope += total
                    hopes[label] = log10_sum(hopes[label], hope) if label in hopes else hope
        return hopes

    def extended(self, prefix: Prefix, label: str) -> Prefix:
        trellis, longer = self._trellis, Prefix()
        for state, (node, total, best, trail) in prefix.items():
            shift = trellis.moves.item(state) - self._starts[node]  # from an arc to its move
            for place in self._lattice.by_label[node].get(label, ()):
                self.steps += 1
                arc, log10 = self._lattice.arcs[place], trellis.log10.item(place + shift)
                target = trellis.targets.item(place + shift)
                summed, peak = total + log10, best + log10
                path: Trail = (trail, arc)
                if target in longer:
                    _, other_sum, other_peak, other_path = longer[target]
                    summed = log10_sum(summed, other_sum)
                    if other_peak >= peak:
                        peak, path = other_peak, other_path
                longer[target] = (arc.target, summed, peak, path)
        return longer

    def _sober_hope(self, prefix: Prefix, effort: int) -> float:
        """Follow the highest hope until its paths meet in one state, whose own hope is known."""
        waiting: list[tuple[float, int, Prefix, str | None]] = []
        tickets = count()
        for turn in range(effort):
            if turn and len(prefix) == 1:
                ((state, (_, total, _, _)),) = prefix.items()
                heapq.heappush(waiting, (-total - self._best.item(state), next(tickets), {}, None))
            else:
                for following, hope in self.hopes(prefix).items():
                    heapq.heappush(waiting, (-hope, next(tickets), prefix, following))
            cost, _, prefix, label = heapq.heappop(waiting)
            if label is None:
                break
            prefix = self.extended(prefix, label)
        return -cost
