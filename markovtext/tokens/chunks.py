"""Documents into chunks, the runs of text between white space, laid out in lines and passages.

Each distinct chunk is kept once, so whatever needs Python runs once for each distinct chunk and
not once for each word of the text.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markovtext.arrays import Bools, Ints, owners, ragged, run_starts
from markovtext.tokens.cleaning import clean_lines
from markovtext.tokens.spans import Spans
from markovtext.tokens.spelling import RESERVED
from markovtext.tokens.table import StringTable, TableBuilder

BATCH_CHARACTERS = 1 << 18  # small enough that a batch's arrays stay in the processor's cache


class Piece(NamedTuple):
    """Some text of a passage: a file of running text, or a message. No sequence spans two."""

    text: str
    line: int
    passage: int  # ascending


@dataclass(frozen=True)
class Chunks:
    table: StringTable  # the distinct chunks, after the RESERVED strings
    ids: Ints  # (chunks,)
    line_starts: Ints  # (lines + 1,), chunk positions; blank lines are left out
    line_numbers: Ints  # (lines,), in the file
    passages: Ints  # (lines,), the passage that each line is in

    @property
    def line_lasts(self) -> Ints:
        return self.line_starts[1:] - 1

    @property
    def ends_passage(self) -> Bools:
        return np.append(self.passages[1:] != self.passages[:-1], True)

    @property
    def ends_paragraph(self) -> Bools:
        return self.ends_passage | np.append(np.diff(self.line_numbers) > 1, True)


def chunked(pieces: Iterable[Piece], verbatim: bool) -> Chunks:
    builder = TableBuilder.starting_with(StringTable.of(RESERVED))
    nothing = np.zeros(0, np.int32)
    ids, starts, numbers, passages = [nothing], [nothing], [nothing], [nothing]
    total = 0
    for batch in _batches(pieces):
        texts, first_lines, owning = zip(*batch, strict=True)
        data, newlines = clean_lines(texts, verbatim)
        spans = Spans.split(data)
        line_starts, line_counts = spans.line_starts(), newlines + 1
        filled = np.diff(line_starts) > 0
        starts.append(line_starts[:-1][filled] + total)
        numbers.append(ragged(np.array(first_lines), line_counts)[filled])
        passages.append(np.array(owning)[owners(line_counts)[filled]])
        ids.append(builder.add(spans))
        total += len(spans.starts)
    start, number, passage = map(np.concatenate, (starts, numbers, passages))
    fresh = run_starts(number) | run_starts(passage)  # a long line may have come in two pieces
    line_starts = np.append(start[fresh], total)
    return Chunks(builder.table(), np.concatenate(ids), line_starts, number[fresh], passage[fresh])


def _batches(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece.text) + 1
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
