"""The benchmark texts, written once to a folder outside the project. They need NLTK's data."""

import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

FOLDER = Path(tempfile.gettempdir()) / "markovtext-benchmarks"


def book() -> Path:
    """Jane Austen's Emma."""
    return gutenberg_file("austen-emma.txt")


def gutenberg_file(name: str) -> Path:
    from nltk.corpus import gutenberg

    return written(name, lambda: gutenberg.raw(name))


def gutenberg() -> Path:
    """NLTK's whole Gutenberg selection, as one file."""
    from nltk.corpus import gutenberg

    return written("gutenberg.txt", lambda: "\n\n".join(map(gutenberg.raw, gutenberg.fileids())))


@cache
def brown_sentences() -> list[list[str]]:
    from nltk.corpus import brown

    text = written("brown.txt", lambda: "".join(" ".join(s) + "\n" for s in brown.sents()))
    return [line.split(" ") for line in lines(text)]


def brown() -> tuple[Path, Path]:
    """Brown's sentences, one a line, for training and for testing. Every tenth is a test."""
    return held_out("brown", lambda: list(map(" ".join, brown_sentences())), 10)


def large() -> tuple[Path, Path] | None:
    """The file that MARKOVTEXT_LARGE names, one sequence a line. Every twentieth is a test."""
    path = os.environ.get("MARKOVTEXT_LARGE")
    return held_out(Path(path).stem, lambda: lines(Path(path)), 20) if path else None


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def written(name: str, text: Callable[[], str]) -> Path:
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        path.write_text(text(), "utf-8")
    return path


def held_out(name: str, read: Callable[[], list[str]], every: int) -> tuple[Path, Path]:
    def part(test: bool) -> str:
        return "".join(line + "\n" for i, line in enumerate(read()) if (i % every == 0) == test)

    train = written(f"{name}-train.txt", lambda: part(False))
    return train, written(f"{name}-test.txt", lambda: part(True))
