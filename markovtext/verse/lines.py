"""Every way through one line: the chain's steps, joined to the syllable at which each is taken."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Floats, Ints, offsets_of
from markovtext.sampling.sampler import draw_indices
from markovtext.verse.steps import START, Steps

Verse = list[int]  # the steps of one line


class _Moves(NamedTuple):
    """The steps that fit at one syllable."""

    steps: Ints
    sources: Ints  # among the nodes of this syllable, ascending
    targets: Ints  # among all nodes
    weights: Floats


class LineGraph:
    """The nodes are each state at the first syllable, then those that are reached at each later
    one, and last an end for each step."""

    def __init__(self, steps: Steps, beats: str, spare: int) -> None:
        length, fitting = len(beats), []
        reached = np.zeros((length, steps.states), np.bool_)
        reached[0] = True
        for syllable in range(length):
            ease = steps.words.ease(beats[syllable:])
            fits = (ease > 0).take(steps.sayings) & reached[syllable].take(steps.sources)
            after = steps.syllables + syllable
            within = (fits & (after < length)).nonzero()[0]
            last = (fits & (after >= length - spare) & (steps.last > 0)).nonzero()[0]
            places = after.take(within) * steps.states + steps.targets.take(within)
            reached.ravel()[places] = True
            fitting.append((ease, within, places, last))

        numbers = reached.ravel().cumsum() - 1
        self._firsts, self._layers = offsets_of(reached.sum(axis=1)), list[_Moves]()
        for syllable, (ease, within, places, last) in enumerate(fitting):
            order = (taken := np.append(within, last)).argsort(kind="stable")
            taken = taken.take(order)
            sources = numbers[syllable * steps.states :].take(steps.sources.take(taken))
            targets = np.append(numbers.take(places), self._firsts[-1] + last).take(order)
            weights = np.append(steps.within.take(within), steps.last.take(last)).take(order)
            weights *= ease.take(steps.sayings.take(taken))
            self._layers.append(_Moves(taken, sources - self._firsts[syllable], targets, weights))
        self._steps = steps

    def chances(self, ends: Floats, opens: Floats | None) -> Floats:
        """Of each node, if steps have these weights as the last, and sayings as the first."""
        chances = np.empty(self._firsts[-1] + len(ends))
        chances[self._firsts[-1] :] = ends
        for syllable in reversed(range(len(self._layers))):
            moves, (first, end) = self._moves(syllable, opens), self._firsts[syllable:][:2]
            onward = chances.take(moves.targets)
            onward *= moves.weights
            chances[first:end] = np.bincount(moves.sources, onward, end - first)
        return chances

    @cached_property
    def endings(self) -> Floats:
        """How often each step is the last, in lines that start wherever another may end."""
        steps, flows = self._steps, np.zeros(self._firsts[-1] + len(self._steps.last))
        flows[: steps.states] = np.bincount(steps.targets, steps.last, steps.states)
        flows[START] += 1
        for moves, first in zip(self._layers, self._firsts, strict=False):
            np.add.at(flows, moves.targets, flows[first:].take(moves.sources) * moves.weights)
        return flows[self._firsts[-1] :].copy()

    def walk(
        self, node: int, chances: Floats, opens: Floats | None, rng: np.random.Generator
    ) -> Verse:
        """From a state with some chance. Each move is weighted by the chance where it leads."""
        verse, syllable = [], 0
        while node < self._firsts[-1]:
            moves, source = self._moves(syllable, opens), node - self._firsts[syllable]
            own = np.arange(*moves.sources.searchsorted([source, source + 1]))
            (move,) = own[draw_indices(moves.weights[own] * chances[moves.targets[own]], 1, rng)]
            verse.append(int(moves.steps[move]))
            node, syllable = moves.targets[move], syllable + self._steps.syllables[verse[-1]]
        return verse

    def _moves(self, syllable: int, opens: Floats | None) -> _Moves:
        moves = self._layers[syllable]
        if syllable or opens is None:
            return moves
        return moves._replace(weights=moves.weights * opens[self._steps.sayings[moves.steps]])
