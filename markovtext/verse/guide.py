"""Steering a walk into a form, a line at a time.

As in remix/steering/guide.py, working backwards gives each state's chance of filling the rest of
the form, here from each syllable of each line. Once a line has chosen a rhyme, the lines up to its
last partner are worked out again, to aim at that rhyme.
"""

from functools import cache, lru_cache, partial
from weakref import proxy

import numpy as np

from markovtext._support.arrays import Floats
from markovtext.verse.forms import Form, Line, tail_of
from markovtext.verse.lines import LineGraph, Verse
from markovtext.verse.steps import START, Steps

_MOST_KEPT = 50_000_000  # about how many numbers each of the guide's caches may hold
_EVENNESS = 0.7  # at 0, rhymes come as often as the text has them; at 1, "me" is as rare as any

Heard = tuple[tuple[int, ...], ...]  # for each line still to come, the sayings to rhyme with


class FormGuide:
    def __init__(self, steps: Steps, form: Form) -> None:
        self.steps, self.form = steps, form
        room = _MOST_KEPT // (max(len(line.beats) for line in form) * len(steps.sources) + 1)
        me = proxy(self)  # with no cycle, the tables are freed as soon as the guide is
        self._graph = lru_cache(room // 2 + 2)(partial(LineGraph, steps))
        self._chances = lru_cache(min(3 * room + 1, 3 * len(form)))(
            partial(FormGuide._make_chances, me)
        )
        self._opens = {line: steps.words.starting_with(line.letter) for line in form if line.letter}
        self._opening = lru_cache(4 * len(form))(partial(FormGuide._make_opening, me))
        self.rhyming = cache(partial(FormGuide._make_rhyming, me))

    def stuck_at(self) -> int | None:
        """The last line from which no walk fills the rest of the form, if there is one."""
        for index in reversed(range(len(self.form))):
            opening = self._opening(index, ((),) * (len(self.form) - index))
            if not (opening.any() if index else opening[START]):
                return index
        return None

    def next_line(self, verses: list[Verse], rng: np.random.Generator) -> Verse | None:
        """A line to follow these. None if their rhymes leave no way on, or two rhymes are one."""
        steps, index = self.steps, len(verses)
        line, ends = self.form[index], [int(steps.sayings[verse[-1]]) for verse in verses]
        rhymed = [(own.rhyme, end) for own, end in zip(self.form, ends, strict=False) if own.rhyme]
        if len({steps.words.rhymes[end] for _, end in rhymed}) < len(dict(rhymed)):
            return None
        heard = tuple(
            tuple(end for rhyme, end in rhymed if rhyme == later.rhyme)
            for later in self.form[index:]
        )
        chances = self._chances(index, heard)
        state = int(steps.targets[verses[-1][-1]]) if verses else START
        if not chances[state]:
            return None
        return self._graph(line.beats, line.spare).walk(state, chances, self._opens.get(line), rng)

    def _make_chances(self, index: int, heard: Heard) -> Floats:
        steps, line = self.steps, self.form[index]
        if index + 1 < len(self.form):
            after = self._opening(index + 1, heard[1:]).take(steps.targets)
        else:
            after = steps.finishes
        if line.rhyme:
            after = after * self._rhymes(line, heard[0]).take(steps.sayings)
        ends = after / (after.max(initial=0) or 1)
        return self._graph(line.beats, line.spare).chances(ends, self._opens.get(line))

    def _make_opening(self, index: int, heard: Heard) -> Floats:
        return self._chances(index, heard)[: self.steps.states].copy()

    def _rhymes(self, line: Line, heard: tuple[int, ...]) -> Floats:
        """The weight of each saying as the end of this line."""
        words, (weights, partners) = self.steps.words, self.rhyming(line.rhyme)
        fitting = words.rhymes == words.rhymes[heard[0]] if heard else partners
        for other in heard:
            fitting &= (words.chimes != words.chimes[other]) & (words.folded != words.folded[other])
        ends: Floats = weights * fitting
        return ends

    def _make_rhyming(self, rhyme: str) -> tuple[Floats, Floats]:
        """For each saying, its weight in this rhyme, and that of its partners for the last line."""
        steps, words = self.steps, self.steps.words
        lines = [line for line in self.form if line.rhyme == rhyme]
        weights = words.may_rhyme.astype(np.float64)
        for tail in set(map(tail_of, lines)) - {None}:
            weights *= words.tails == tail
        uses = np.bincount(steps.sayings, steps.closing, len(weights))
        weights *= (uses > 0) / (uses + 1) ** _EVENNESS
        if self.form[-1].rhyme == rhyme:
            uses = np.bincount(steps.sayings, steps.closing * steps.finishes, len(weights))

        def partners(own: Floats) -> Floats:
            sums: Floats = np.bincount(words.rhymes, own)[words.rhymes]
            sums -= np.bincount(words.chimes, own)[words.chimes]
            return sums.clip(0)

        enough = partners(weights > 0) >= len(lines) - 1
        return weights, enough * np.sqrt(partners(weights * uses))
