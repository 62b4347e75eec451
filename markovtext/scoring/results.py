"""What scoring gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple


def perplexity_of(log10: float, tokens: int) -> float:
    if not tokens:
        return math.nan
    return math.inf if -log10 / tokens > 308 else 10 ** (-log10 / tokens)


class TokenScore(NamedTuple):
    token: str
    log10: float
    order: int  # how many tokens of context the longest known n-gram had
    unknown: bool


@dataclass(frozen=True)
class Score:
    """How likely one text is."""

    text: str
    log10: float
    perplexity: float
    _explain: Callable[[], list[TokenScore]] = field(repr=False, compare=False)

    @cached_property
    def tokens(self) -> list[TokenScore]:
        """Each token's share, with the end last unless the text was a fragment."""
        return self._explain()

    def __reduce__(self) -> tuple[type["Score"], tuple[object, ...]]:
        """Without the model's vocabulary, which `_explain` holds."""
        return Score, (self.text, self.log10, self.perplexity, partial(list, self.tokens))

    def _repr_html_(self) -> str:
        from markovtext.display.notebook import score_html

        return score_html(self)


@dataclass
class Evaluation:
    """Totals over a test text, counted as KenLM's `query` does: each end is a token."""

    tokens: int = 0
    unknown: int = 0
    log10: float = 0
    log10_known: float = 0
    zeros: int = 0  # tokens with probability 0, which make the perplexity infinite
    first_zero: str | None = None  # the first of them, with the words before it

    @property
    def perplexity(self) -> float:
        return perplexity_of(self.log10, self.tokens)

    @property
    def perplexity_known(self) -> float:
        return perplexity_of(self.log10_known, self.tokens - self.unknown)
