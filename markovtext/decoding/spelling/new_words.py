"""How likely a word is that the model lacks. New words are taken to be like its rare ones."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from markovtext._support.arrays import Floats, Ints, code_points
from markovtext.decoding.spelling.edits import Words
from markovtext.ngrams.counting import count
from markovtext.ngrams.smoothing import kneser_ney
from markovtext.tokens.spelling import BOUNDARY_ID, RESERVED, UNKNOWN_ID
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import ABSENT, StringTable

_ORDER = 4  # letters of context
_FOR_LETTERS, _FOR_ENDINGS = 20_000, 1_000  # about how many rare words to learn from
_ENDINGS, _LONGEST_ENDING, _SHORTEST_STEM = 16, 4, 4


class NewWords:
    """A new word is spelt letter by letter, or is a known word with another ending."""

    def __init__(self, known: StringTable, rare: Ints, novelty: float) -> None:
        self._known, self._novelty = known, novelty
        letters = code_points(known.text(_sample(rare, _FOR_LETTERS)))
        self._ids = np.full(int(letters.max(initial=32)) + 2, UNKNOWN_ID, np.int32)
        alphabet = np.bincount(letters).nonzero()[0]
        self._ids[alphabet] = np.arange(len(alphabet)) + len(RESERVED)
        self._ids[ord(" ")] = BOUNDARY_ID
        counts = count(self._sequences(letters), len(alphabet) + len(RESERVED), _ORDER)
        self._letters = kneser_ney(counts, _ORDER)
        sample = known.strings(_sample(rare, _FOR_ENDINGS))
        self._endings = self._commonest_endings(sample)
        # For each (ending, other): the share of the rare words that are made so from a known word
        # with the other ending, spread over all the known words that have it.
        having = Counter(ending for word in sample for _, ending in self._stems(word))
        made = Counter(swap for _, swap in self._relatives(sample))
        self._shares = {swap: n / (having[swap[1]] + 1) / len(known) for swap, n in made.items()}

    def log10(self, words: list[str]) -> Floats:
        """The probability of each as the next word, whatever came before."""
        spelt = Words(" ".join([*words, ""]))
        by_letter = self._letters.score_many(self._sequences(spelt.letters))[0][1:]
        probabilities = 10 ** np.add.reduceat(by_letter, spelt.starts)
        for place, swap in self._relatives(words):
            probabilities[place] += self._shares.get(swap, 0)
        log10: Floats = np.log10(np.maximum(self._novelty * probabilities, 1e-300))
        return log10

    def _sequences(self, letters: Ints) -> Ints:
        return np.append(np.int32(BOUNDARY_ID), self._ids.take(letters, mode="clip"))

    def _commonest_endings(self, words: list[str]) -> list[str]:
        """Those that most often make one of these from a known word, and the empty one."""
        sizes = range(1, _LONGEST_ENDING + 1)
        cuts = [(w[:-n], w[-n:]) for w in words for n in sizes if len(w) - n >= _SHORTEST_STEM]
        found = self._among_known([stem for stem, _ in cuts])
        commonest = Counter(cuts[place][1] for place in found).most_common(_ENDINGS)
        return ["", *(ending for ending, _ in commonest)]

    def _stems(self, word: str) -> Iterator[tuple[str, str]]:
        for ending in filter(word.endswith, self._endings):
            if len(stem := word.removesuffix(ending)) >= _SHORTEST_STEM:
                yield stem, ending

    def _relatives(self, words: list[str]) -> Iterator[tuple[int, tuple[str, str]]]:
        """Each word's place, with (its ending, another) wherever the other makes a known word."""
        cuts = [(place, *cut) for place, word in enumerate(words) for cut in self._stems(word)]
        for other in self._endings:
            for hit in self._among_known([stem + other for _, stem, _ in cuts]):
                place, _, ending = cuts[hit]
                if ending != other:
                    yield place, (ending, other)

    def _among_known(self, words: list[str]) -> list[int]:
        places: list[int] = np.flatnonzero(self._known.find(Spans.of(words)) != ABSENT).tolist()
        return places


def _sample(words: Ints, about: int) -> Ints:
    return words[:: len(words) // about + 1]
