"""A tokenized text: one array of token ids, and where each part of it came from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import commonprefix

import numpy as np

from markovtext._support.arrays import Ints, run_starts
from markovtext.errors import MarkovTextError
from markovtext.options import MOST_ROWS
from markovtext.tokens.spelling import BOUNDARY_ID, RESERVED, UNKNOWN_ID
from markovtext.tokens.strings.table import TableBuilder
from markovtext.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Origin:
    """One document, and how it was read."""

    name: str  # for text that was passed in memory, its key in a dict or else empty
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
    known_paragraphs: Ints | None  # None in a version-1 file; ask `paragraph_starts`

    @property
    def sequences(self) -> int:
        return sum(origin.sequences for origin in self.origins)

    @cached_property
    def split(self) -> str:
        """What most sequences are: sentences, lines, records or none; "auto" if it varied."""
        sequences: Counter[str] = Counter()
        for origin in self.origins:
            sequences[self.split_of(origin)] += origin.sequences
        return max(sequences, key=sequences.__getitem__).replace("mixed", "auto")

    def split_of(self, origin: Origin) -> str:
        ready_cut = origin.kind == "NLTK sentences" and origin.split == "records"
        return "sentences" if ready_cut and not self.vocabulary.tokenizer.verbatim else origin.split

    @cached_property
    def paragraph_starts(self) -> Ints:
        """Of paragraphs, stanzas and records. Each starts a sequence too."""
        return _paragraphs_by_line(self) if self.known_paragraphs is None else self.known_paragraphs

    @cached_property
    def source_names(self) -> tuple[str, ...]:
        """For each source, the path that its documents share: a file, a folder, a key or ""."""
        filled = [origin for origin in self.origins if origin.sequences]
        paths = defaultdict(list)
        for origin, source in zip(filled, self._sources_of(filled).tolist(), strict=True):
            paths[source].append(origin.name.split("/"))
        names = [""] * len(self.source_starts)
        for source, own in paths.items():
            names[source] = "/".join(commonprefix(own))  # noqa: RUF071 (these are lists of parts)
        return tuple(names)

    def as_one_source(self) -> "Corpus":
        return replace(self, source_starts=np.ones(1, np.int32))

    def with_lists_whole(self) -> "Corpus":
        """The strings of a list are sources of their own. Here each list is one."""
        firsts = np.unique(self._sources_of(self.origins))
        return replace(self, source_starts=self.source_starts[firsts])

    def moved(self, tokens: Ints, move: Callable[[Ints], Ints]) -> "Corpus":
        """The same text with other boundaries. `move` gives the new places of old positions."""
        starts = move(np.array([origin.start for origin in self.origins]))
        ends = (tokens == BOUNDARY_ID).nonzero()[0].searchsorted(np.append(starts, len(tokens)))
        origins = zip(self.origins, starts.tolist(), np.diff(ends).tolist(), strict=True)
        paragraphs = move(self.paragraph_starts)
        return Corpus(
            self.vocabulary,
            tokens,
            move(self.line_starts).astype(np.int32),
            self.line_numbers,
            move(self.source_starts).astype(np.int32),
            tuple(
                replace(origin, start=start, sequences=count) for origin, start, count in origins
            ),
            paragraphs[run_starts(paragraphs) & (paragraphs < len(tokens))].astype(np.int32),
        )

    def place(self, position: int) -> tuple[str, int]:
        """The document and the line of the token at `position`."""
        origin = next(origin for origin in reversed(self.origins) if origin.start <= position)
        # The needle has the haystack's type, or NumPy would convert the whole haystack.
        needle = np.int32(position)
        line = self.line_numbers[self.line_starts.searchsorted(needle, "right") - 1]
        return origin.name or f"text {self.source_starts.searchsorted(needle, 'right')}", int(line)

    def _sources_of(self, origins: Sequence[Origin]) -> Ints:
        return self.source_starts.searchsorted([origin.start for origin in origins], "right") - 1


def _paragraphs_by_line(corpus: Corpus) -> Ints:
    """What the lines tell of the paragraphs: a blank line leaves a gap in their numbers."""
    starts = corpus.line_starts
    opens_sequence = corpus.tokens[starts - 1] == BOUNDARY_ID
    opens = np.diff(corpus.line_numbers, prepend=np.int32(-1)) != 1
    firsts = starts.searchsorted([*(origin.start for origin in corpus.origins), len(corpus.tokens)])
    for origin, first, end in zip(corpus.origins, firsts, firsts[1:], strict=False):
        unwrapped = origin.split == "sentences" and opens_sequence[first:end].all()
        each_line = unwrapped or origin.split in ("records", "none") or origin.kind == "token lists"
        opens[first : end if each_line else first + 1] = True
    paragraphs: Ints = starts[opens & opens_sequence]
    return paragraphs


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
    tokens, lines, sources, paragraphs = [np.array([BOUNDARY_ID], np.int32)], [], [], []
    origins: list[Origin] = []
    shift = 0
    for corpus in corpora:
        table = corpus.vocabulary.table
        ids = np.arange(len(table), dtype=np.int32)
        named = ids[UNKNOWN_ID + (table[UNKNOWN_ID] in RESERVED) :]  # with <unk>, if it has it
        ids[len(ids) - len(named) :] = builder.add(table.spans(named))
        tokens.append(ids[corpus.tokens[1:]])
        lines.append(corpus.line_starts + shift)
        sources.append(corpus.source_starts + shift)
        paragraphs.append(corpus.paragraph_starts + shift)
        origins += [replace(origin, start=origin.start + shift) for origin in corpus.origins]
        shift += len(corpus.tokens) - 1
    return Corpus(
        Vocabulary(builder.table(), first.vocabulary.tokenizer),
        np.concatenate(tokens),
        np.concatenate(lines),
        np.concatenate([corpus.line_numbers for corpus in corpora]),
        np.concatenate(sources),
        tuple(origins),
        np.concatenate(paragraphs),
    )
