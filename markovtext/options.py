"""The training options, which a model keeps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from markovtext import choices
from markovtext.errors import UsageError, check_choice, check_whole
from markovtext.sources.options import ReadOptions
from markovtext.tokens.tokenizer import Tokenizer


class TrainingOptions(TypedDict, total=False):
    """The keywords of `train` and `load`. None is the same as leaving one out."""

    order: int | None
    unit: str | None
    split: str | None
    tokenizer: str | None
    lowercase: bool | None
    encoding: str | None
    column: str | None
    speaker: str | None
    strip: str | Iterable[str] | None
    smoothing: str | None
    k: float | None


class ScoringOptions(TypedDict, total=False):
    """The keywords of every scoring method. By default they are the model's own."""

    order: int | None
    smoothing: str | None
    k: float | None


@dataclass(frozen=True)
class Options:
    order: int | None = None  # None lets the size of the text decide
    unit: str = "word"
    split: str = "auto"
    tokenizer: str = "default"
    lowercase: bool = False
    column: str | None = None
    speaker: str | None = None
    strip: str | None = None
    smoothing: str = "kneser-ney"
    k: float = 1.0

    def __post_init__(self) -> None:
        if self.order is not None:
            check_whole("--order", self.order, 0, choices.MOST_ORDER)
            object.__setattr__(self, "order", int(self.order))
        check_choice("--unit", self.unit, choices.UNITS)
        check_choice("--split", self.split, choices.SPLITS)
        check_choice("--tokenizer", self.tokenizer, choices.TOKENIZERS)
        if self.unit == "char" and self.tokenizer in ("treebank", "tweet"):
            raise UsageError(
                f"--tokenizer {self.tokenizer} cuts words, so it cannot go with --unit char."
            )
        object.__setattr__(self, "lowercase", bool(self.lowercase))
        object.__setattr__(self, "strip", self.reading(None).strip)

    @property
    def tokenizing(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.unit, self.lowercase)

    def reading(self, encoding: str | None) -> ReadOptions:
        """The encoding is no option of a model: it belongs to one file, and not to the next."""
        return ReadOptions(encoding, self.column, self.speaker, self.strip)

    def order_for(self, tokens: int) -> int:
        """A small text needs a low order to give anything new."""
        if self.order is not None:
            return self.order
        steps = (50, 2_000) if self.unit == "char" else (500,)
        return 1 + sum(tokens >= step for step in steps)
