"""--min-words, --max-words, --min-chars and --max-chars."""

from abc import abstractmethod

import numpy as np

from markovtext._support.arrays import Bools, Ints
from markovtext.remix.prompt import Prompt
from markovtext.remix.rule import Rule
from markovtext.remix.steering.automaton import Budget, Tracker
from markovtext.sampling.drafts import Drafts
from markovtext.tokens.traits import GLUED_LEFT, GLUED_RIGHT


class Length(Rule):
    """One bound on a length: `side` is "min" or "max"."""

    noun: str  # as in the options' names

    def __init__(self, side: str, bound: int, prompt: Prompt) -> None:
        self._bound, self._prompt, self._vocabulary = bound, prompt, prompt.vocabulary
        self.breaks_for_good = self._is_upper = side == "max"
        self.name = f"--{side}-{self.noun} {bound}"
        self.advice = f"{'Raise' if self._is_upper else 'Lower'} --{side}-{self.noun}"

    @abstractmethod
    def measure(self, drafts: Drafts) -> Ints: ...

    def holds(self, drafts: Drafts) -> Bools:
        lengths = self.measure(drafts)
        return lengths <= self._bound if self._is_upper else lengths >= self._bound

    def _budget(self, costs: Ints, tracker: Tracker | None = None) -> Budget:
        left = self._bound - int(self.measure(self._prompt.draft)[0])
        least, most = (0, left) if self._is_upper else (max(left, 0), None)
        return Budget(self.noun, costs, least, most, tracker)


class Words(Length):
    noun = "words"

    def measure(self, drafts: Drafts) -> Ints:
        return drafts.totals(self._vocabulary.word_starts(drafts.tokens))

    def steering(self) -> Budget | None:
        by_word = self._vocabulary.tokenizer.unit == "word"
        return self._budget(self._vocabulary.is_word) if by_word else None


class Chars(Length):
    noun = "chars"

    def measure(self, drafts: Drafts) -> Ints:
        if self._vocabulary.tokenizer.unit == "char":
            return drafts.lengths
        return np.fromiter(map(len, self._prompt.texts(drafts)), np.int64, drafts.size)

    def steering(self) -> Budget:
        """The space before a token costs one more, unless it or the token before is glued."""
        spacing = Tracker(
            self._vocabulary.traits & (GLUED_LEFT | GLUED_RIGHT),
            start=True,
            moved=lambda glued, kind: bool(kind & GLUED_RIGHT),
            cost=lambda glued, kind: not (glued or kind & GLUED_LEFT),
        )
        return self._budget(self._vocabulary.widths, spacing)
