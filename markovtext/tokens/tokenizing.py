"""Documents into a Corpus: chunk them, find where sequences end, then cut the chunks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Bools, Ints, offsets_of, run_starts
from markovtext.errors import MarkovTextError
from markovtext.sources.documents import Document
from markovtext.tokens.chunks import Chunks, Piece, chunked
from markovtext.tokens.corpus import Corpus, Origin, check_size
from markovtext.tokens.expanding import expanded
from markovtext.tokens.layout import Layout, sequence_ends
from markovtext.tokens.spelling import BOUNDARY_ID, RESERVED
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import StringTable, TableBuilder
from markovtext.tokens.tokenizer import Tokenizer
from markovtext.tokens.vocabulary import Vocabulary

_LAYOUTS = {"none": Layout.WHOLE, "lines": Layout.LINES, "sentences": Layout.WRAPPED}
_SPLIT_NAMES = ("none", "lines", "sentences", "sentences")  # by Layout


class _Sequenced(NamedTuple):
    vocabulary: Vocabulary
    tokens: Ints
    line_starts: Ints  # (lines + 1,), positions in `tokens`
    end_lines: Ints  # the line that each sequence ends on
    layouts: Ints  # of each passage, with none left undecided


def tokenize(documents: Iterable[Document], tokenizer: Tokenizer, split: str) -> Corpus:
    """The documents of one source."""
    read: list[Document] = []
    firsts = [0]  # the first passage of each document, and then the number of passages

    def pieces() -> Iterator[Piece]:
        for document in documents:
            passage, step = firsts[-1], int(not document.running)
            for record in document.records:
                yield Piece(record.text, record.line, passage)
                passage += step
            read.append(document)
            firsts.append(passage + 1 - step)

    chunks = chunked(pieces(), tokenizer.verbatim)
    asked = [layout_of(split, tokenizer) if doc.running else _LAYOUTS.get(split, 0) for doc in read]
    layouts = np.array(asked, np.int8).repeat(np.diff(firsts))
    cut = _sequenced(chunks, layouts, tokenizer)
    lines = chunks.passages.searchsorted(firsts)
    origins = tuple(
        Origin(
            document.name,
            document.kind,
            _split_name(cut.layouts[first:end])
            if document.running or split in _LAYOUTS
            else "records",
            tuple(document.notes),
            int(start),
            int(sequences),
        )
        for document, first, end, start, sequences in zip(
            read,
            firsts,
            firsts[1:],
            cut.line_starts[lines],
            np.diff(cut.end_lines.searchsorted(lines)),
            strict=False,
        )
    )
    running = np.array([document.running for document in read], np.bool_).repeat(np.diff(firsts))
    return _corpus(chunks, cut, running, np.ones(1, np.int32), origins)


def tokenize_texts(texts: Iterable[str], tokenizer: Tokenizer, split: str) -> Corpus:
    """Texts in memory, each a source of its own."""
    passages = count()
    chunks = chunked((Piece(text, 1, next(passages)) for text in texts), tokenizer.verbatim)
    layouts = np.full(next(passages), layout_of(split, tokenizer), np.int8)
    cut = _sequenced(chunks, layouts, tokenizer)
    sources = cut.line_starts[chunks.passages.searchsorted(np.arange(len(layouts)))]
    split = _split_name(cut.layouts[chunks.passages])
    origin = Origin("", "text", split, (), 1, len(cut.end_lines))
    return _corpus(chunks, cut, np.ones(len(layouts), np.bool_), sources, (origin,))


def number_tokens(sequences: Iterable[Sequence[str]], tokenizer: Tokenizer) -> Corpus:
    """Sequences that are already cut into tokens, as one source with a line for each."""
    seen: defaultdict[str, int] = defaultdict(count().__next__)
    given: list[int] = []
    ends = [0]
    for sequence in sequences:
        given += map(seen.__getitem__, sequence)
        ends.append(len(given))
    for token in seen:
        if not isinstance(token, str):
            raise MarkovTextError(f"a token must be a str, not {token!r}. Convert it with str().")
    spellings = list(map(tokenizer.given, seen))
    builder = TableBuilder.starting_with(StringTable.of(RESERVED))
    ids = np.full(len(seen), -1, np.int32)  # an empty token is no token
    ids[[bool(spelling) for spelling in spellings]] = builder.add(Spans.of(spellings))
    tokens = ids[np.array(given, np.int64)]
    offsets = offsets_of(tokens >= 0)[ends]
    filled = np.diff(offsets).nonzero()[0]
    starts = (offsets[filled] + np.arange(len(filled)) + 1).astype(np.int32)
    return Corpus(
        Vocabulary(builder.table(), tokenizer),
        with_boundaries(tokens[tokens >= 0], offsets[filled + 1]),
        starts,
        (filled + 1).astype(np.int32),
        np.ones(1, np.int32),
        (Origin("", "token lists", "lines", (), 1, len(filled)),),
        starts,
    )


def _sequenced(chunks: Chunks, layouts: Ints, tokenizer: Tokenizer) -> _Sequenced:
    check_size(2 * len(chunks.ids))
    after = np.zeros(0, np.int64)
    if len(chunks.ids):
        ends, layouts = sequence_ends(chunks, layouts)
        after = ends.nonzero()[0] + 1
    table, tokens = chunks.table, with_boundaries(chunks.ids, after)
    line_starts = chunks.line_starts + after.searchsorted(chunks.line_starts, "right") + 1
    if not tokenizer.keeps_chunks:
        builder = TableBuilder()
        tokens, counts = expanded(table, tokens, tokenizer, lambda cut: builder.add(Spans.of(cut)))
        table, line_starts = builder.table(), counts.cumsum(dtype=np.int32)[line_starts - 1]
    end_lines = chunks.line_starts.searchsorted(after) - 1
    vocabulary = Vocabulary(table, tokenizer)
    return _Sequenced(vocabulary, tokens, line_starts.astype(np.int32), end_lines, layouts)


def _corpus(
    chunks: Chunks, cut: _Sequenced, running: Bools, sources: Ints, origins: tuple[Origin, ...]
) -> Corpus:
    """A passage that is not `running` text is a record, which is one paragraph."""
    starts, passages = cut.line_starts[:-1], chunks.passages
    opens = np.diff(chunks.line_numbers, prepend=0) > 1
    opens |= (cut.layouts == Layout.PARAGRAPH_LINES)[passages]
    opens &= (running & (cut.layouts != Layout.WHOLE))[passages]
    paragraphs = starts[opens | run_starts(passages)]
    numbers = chunks.line_numbers.astype(np.int32)
    return Corpus(cut.vocabulary, cut.tokens, starts, numbers, sources, origins, paragraphs)


def with_boundaries(ids: Ints, after: Ints) -> Ints:
    """The ids with a boundary first, and one more at each of the positions `after`."""
    places = np.append(0, after)
    kept = np.ones(len(ids) + len(places), np.bool_)
    kept[places + np.arange(len(places))] = False
    bounded = np.full(len(kept), BOUNDARY_ID, np.int32)
    bounded[kept] = ids
    return bounded


def layout_of(split: str, tokenizer: Tokenizer) -> Layout:
    """Of running text. For a model of records, each line stands for one."""
    by_line = tokenizer.verbatim or split == "records"
    return _LAYOUTS.get(split, Layout.LINES if by_line else Layout.UNDECIDED)


def _split_name(layouts: Ints) -> str:
    found = np.bincount(layouts).nonzero()[0]
    names = {_SPLIT_NAMES[layout] for layout in found if layout != Layout.UNDECIDED}
    return "mixed" if len(names) > 1 else next(iter(names), "lines")
