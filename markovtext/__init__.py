"""Markov chains over text: remix it, score it, and see the matrix."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from markovtext.errors import MarkovTextError, NoRemixError

if TYPE_CHECKING:
    from markovtext.chains.chain import Chain
    from markovtext.classifier import Classifier, classify
    from markovtext.decoding.bayes import Reading, posterior
    from markovtext.loading import load, train
    from markovtext.model import Model
    from markovtext.scoring.results import Score
    from markovtext.tokens.spelling import END, UNKNOWN

__version__ = "0.1.0"
__all__ = [
    "END",
    "UNKNOWN",
    "Chain",
    "Classifier",
    "MarkovTextError",
    "Model",
    "NoRemixError",
    "Reading",
    "Score",
    "classify",
    "load",
    "posterior",
    "train",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

# Each name is imported on first use, so that `markovtext --help` does not wait for NumPy.
_HOMES = {
    "END": "tokens.spelling",
    "UNKNOWN": "tokens.spelling",
    "Chain": "chains.chain",
    "Classifier": "classifier",
    "Model": "model",
    "Reading": "decoding.bayes",
    "Score": "scoring.results",
    "classify": "classifier",
    "load": "loading",
    "posterior": "decoding.bayes",
    "train": "loading",
}

if not TYPE_CHECKING:  # hidden from type checkers, which would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
