"""What a file's name says that it holds. Nothing heavy is imported."""

import os
from typing import Literal

from markovtext._support.paths import StrPath
from markovtext.errors import UsageError

Kind = Literal["model", "arpa", "chain", "text"]

_ENDINGS: dict[str, Kind] = {
    ".markov": "model",
    ".arpa": "arpa",
    ".arpa.gz": "arpa",
    ".toml": "chain",
}


def kind_of(path: StrPath) -> Kind:
    name = os.fspath(path).lower()
    return next((kind for ending, kind in _ENDINGS.items() if name.endswith(ending)), "text")


def output_kind(path: StrPath, smoothing: str | None) -> Kind:
    """What saving to `path` would write, if it can."""
    kind = kind_of(path)
    if kind not in ("model", "arpa"):
        raise UsageError(
            f"cannot tell what to write to {path}. End its name in .markov, .arpa or .arpa.gz."
        )
    if kind == "arpa" and smoothing in ("add-k", "none"):
        raise UsageError(
            f"ARPA cannot hold --smoothing {smoothing}. Use kneser-ney or witten-bell, or save a "
            ".markov file."
        )
    return kind
