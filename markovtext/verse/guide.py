"""Steering a walk into a form, a line at a time.

As in remix/steering/guide.py, working backwards gives each state's chance of filling the rest of
the form, here from each syllable of each line. Once a line has chosen a rhyme, the lines up to its
last partner are worked out again, to aim at that rhyme.
"""

from functools import cache, lru_cache, partial
from weakref import proxy

import numpy as np

from markovtext._support.arrays import Floats
from markovtext.verse.forms import Form, tail_of
from markovtext.verse.lines import LineGraph, Verse
from markovtext.verse.steps import START, Steps

_MOST_KEPT = 50_000_000  # about how many numbers each of the guide's caches may hold
_USUAL = 0.8  # rhyme words that are commoner than this share of them all come about equally often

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
        self._evened = cache(partial(FormGuide._make_evened, me))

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
            after = after * self._rhymes(index, heard[0]).take(steps.sayings)
        ends = after / (after.max(initial=0) or 1)
        return self._graph(line.beats, line.spare).chances(ends, self._opens.get(line))

    def _make_opening(self, index: int, heard: Heard) -> Floats:
        return self._chances(index, heard)[: self.steps.states].copy()

    def _rhymes(self, index: int, heard: tuple[int, ...]) -> Floats:
        """The weight of each saying as the end of this line."""
        words, (weights, _) = self.steps.words, self._evened(index)
        fitting = words.rhymes == words.rhymes[heard[0]] if heard else self.partners(index)
        for other in heard:
            fitting &= (words.chimes != words.chimes[other]) & (words.folded != words.folded[other])
        ends: Floats = weights * fitting
        return ends

    def partners(self, index: int) -> Floats:
        """For each saying, a weight for how well the other lines of this rhyme could answer it."""
        words, rhyme = self.steps.words, self.form[index].rhyme
        others = [n for n, line in enumerate(self.form) if line.rhyme == rhyme and n != index]

        def answering(own: Floats) -> Floats:
            sums: Floats = np.bincount(words.rhymes, own)[words.rhymes]
            sums -= np.bincount(words.chimes, own)[words.chimes]
            return sums.clip(0)

        shares = [self._evened(other)[1] for other in others]
        enough = answering(np.any(shares, axis=0)) >= len(others)
        weights: Floats = enough * np.sqrt(np.min(list(map(answering, shares)), axis=0))
        return weights

    def _make_evened(self, index: int) -> tuple[Floats, Floats]:
        """Weights that hold back the commonest rhyme words, and how often each then ends a line."""
        steps, words, line = self.steps, self.steps.words, self.form[index]
        endings = self._graph(line.beats, line.spare).endings
        if index + 1 == len(self.form):
            endings = endings * steps.finishes
        often = np.bincount(steps.sayings, endings, len(words.tokens)) * words.may_rhyme
        if (tail := tail_of(line)) is not None:
            often *= words.tails == tail
        usual = np.quantile(often[often > 0], _USUAL) if often.any() else 1
        weights = (often > 0) / (often + usual)
        return weights, weights * often
