"""The outline of a passage: paragraphs of the text that lie near each other, and their topics."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from markovtext._support.arrays import Bools, Floats, Ints, owners, run_starts, stable_order
from markovtext.remix.fluent.places import Places, in_prose
from markovtext.sampling.sampler import draw_indices

_LONGEST_PARAGRAPH = 20  # sequences; a list or a text with no blank lines is cut into such
_JUMPS = 1 / 8  # of the paragraphs of a blend, which go to any part of any source
_RARE = 0.02  # a word in more of the sequences is no topic
_NEAR = 8  # sequences, within which a topic comes again


class Outlines:
    """Sequences and paragraphs are numbered as they stand in the Places."""

    def __init__(self, places: Places) -> None:
        self.places, starts = places, places.positions.take(places.openings)
        self.prose: Bools = in_prose(places.corpus, starts)  # (sequences,)
        opens = run_starts(places.corpus.paragraph_starts.searchsorted(starts, "right"))
        numbers = np.arange(len(starts))
        within = numbers - np.maximum.accumulate(numbers * opens)
        self._bounds = np.append((within % _LONGEST_PARAGRAPH == 0).nonzero()[0], len(starts))

    def drifting(
        self, rng: np.random.Generator, near: Ints, scales: Floats | None
    ) -> Iterator[range]:
        """Paragraphs without end, as their sequences. The first has one of the places `near`."""
        firsts = self.places.openings[self._bounds[:-1]]
        sources = self.places.sources[firsts]
        odds = np.ones(len(firsts)) if scales is None else scales[sources]
        if len(near := near[odds[firsts.searchsorted(near, "right") - 1] > 0]):
            paragraph = firsts.searchsorted(rng.choice(near), "right") - 1
        else:
            (paragraph,) = draw_indices(odds, 1, rng)
        while True:
            yield range(*self._bounds[paragraph : paragraph + 2])
            paragraph = (paragraph + rng.geometric(0.9)) % len(firsts)
            if not odds[paragraph] or (sources[0] != sources[-1] and rng.random() < _JUMPS):
                (paragraph,) = draw_indices(odds, 1, rng)

    @cached_property
    def topics(self) -> Ints:
        """(sequences,), the place of the rare word that comes again soonest, or else the opening.

        Remixes that keep those words have in common what their sentences had.
        """
        places = self.places
        tokens, counts = places.tokens, np.bincount(places.tokens)
        rare = places.corpus.vocabulary.is_word[: len(counts)] & (
            counts < _RARE * len(places.sizes)
        )
        found = rare.take(tokens).nonzero()[0]
        found = found.take(stable_order(tokens.take(found)))
        sequences = np.append(0, owners(places.sizes + 1)).take(found)
        gaps = np.where(run_starts(tokens.take(found)), _NEAR, np.diff(sequences, prepend=0))
        gaps[gaps == 0] = _NEAR  # twice in one sequence links it to no other
        nearest = np.minimum(gaps, np.append(gaps[1:], _NEAR))
        order = np.argsort(-nearest, kind="stable")[np.count_nonzero(nearest >= _NEAR) :]
        topics: Ints = places.openings.copy()
        topics[sequences[order]] = found[order]  # the nearest is written last
        return topics
