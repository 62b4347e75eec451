"""A tokenized text: one array of token ids, and where each part of it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from markovtext._support.arrays import Ints
from markovtext.errors import MarkovTextError
from markovtext.options import MOST_ROWS
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.strings.table import TableBuilder
from markovtext.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Origin:
    """One document, and how it was read."""

    name: str  # empty for text that was passed in memory
    kind: str
    split: str
    notes: Sequence[str]
    start: int  # the position of its first token
    sequences: int


@dataclass(frozen=True)
class Corpus:
    """Every `starts` array holds positions in `tokens`, ascending."""

    vocabulary: Vocabulary
    tokens: Ints  # a boundary first, and one after each sequence; no sequence is empty
    line_starts: Ints
    line_numbers: Ints  # in its own file, for each of line_starts
    source_starts: Ints  # the sources are what a blend gives weights to
    origins: tuple[Origin, ...]

    @property
    def sequences(self) -> int:
        return sum(origin.sequences for origin in self.origins)

    def as_one_source(self) -> "Corpus":
        return replace(self, source_starts=np.ones(1, np.int32))

    def place(self, position: int) -> tuple[str, int]:
        """The document and the line of the token at `position`."""
        origin = next(origin for origin in reversed(self.origins) if origin.start <= position)
        # The needle has the haystack's type, or NumPy would convert the whole haystack.
        needle = np.int32(position)
        line = self.line_numbers[self.line_starts.searchsorted(needle, "right") - 1]
        return origin.name or f"text {self.source_starts.searchsorted(needle, 'right')}", int(line)


def check_size(tokens: int) -> None:
    if tokens > MOST_ROWS:
        raise MarkovTextError(
            f"the text has {tokens:,} tokens, and a model holds at most {MOST_ROWS:,}. "
            "Train on part of it."
        )


def concatenated(corpora: Sequence[Corpus]) -> Corpus:
    """The corpus that reading all of them in turn would give. They share one tokenizer."""
    first = corpora[0]
    if len(corpora) == 1:
        return first
    check_size(sum(len(corpus.tokens) for corpus in corpora))
    builder = TableBuilder.starting_with(first.vocabulary.table)
    tokens, lines, sources = [np.array([BOUNDARY_ID], np.int32)], [], []
    origins: list[Origin] = []
    shift = 0
    for corpus in corpora:
        table = corpus.vocabulary.table
        tokens.append(builder.add(table.spans(np.arange(len(table))))[corpus.tokens[1:]])
        lines.append(corpus.line_starts + shift)
        sources.append(corpus.source_starts + shift)
        origins += [replace(origin, start=origin.start + shift) for origin in corpus.origins]
        shift += len(corpus.tokens) - 1
    return Corpus(
        Vocabulary(builder.table(), first.vocabulary.tokenizer),
        np.concatenate(tokens),
        np.concatenate(lines),
        np.concatenate([corpus.line_numbers for corpus in corpora]),
        np.concatenate(sources),
        tuple(origins),
    )
