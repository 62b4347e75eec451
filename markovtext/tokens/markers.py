"""The tokens by which tokenized corpora mark a start, an end and an unknown word; and ARPA."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from markovtext._support.arrays import offsets_of
from markovtext.tokens.corpus import Corpus
from markovtext.tokens.spelling import BOUNDARY_ID, END, SPACE, UNKNOWN, UNKNOWN_ID
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import ABSENT, StringTable
from markovtext.tokens.vocabulary import Vocabulary

EDGES = ("<s>", "</s>", END.replace(" ", SPACE))
UNKNOWNS = ("<unk>", "<UNK>", UNKNOWN.replace(" ", SPACE))
ARPA_OPENING = r"(?m)\A\ufeff?# markovtext \{|^\ufeff?[ \t]*\\data\\\s+ngram\s+1\s*="


def with_markers_read(
    corpus: Corpus, edges: Iterable[str] = EDGES, unknowns: Iterable[str] = UNKNOWNS
) -> Corpus:
    """The corpus in which these words are the boundary and the unknown word."""
    table = corpus.vocabulary.table
    ids = np.arange(len(table), dtype=np.int32)
    for markers, meaning in ((edges, BOUNDARY_ID), (unknowns, UNKNOWN_ID)):
        found = table.find(Spans.of(markers))
        ids[found[found != ABSENT]] = meaning
    stays = ids == np.arange(len(table))
    if stays.all():
        return corpus
    spellings = table.strings(stays.nonzero()[0])
    tokens = (stays.cumsum(dtype=np.int32) - 1)[ids][corpus.tokens]
    if (tokens == UNKNOWN_ID).any():  # it is part of the text, so it must be printable
        spellings[UNKNOWN_ID] = UNKNOWNS[0]
    kept = tokens != BOUNDARY_ID
    kept = np.append(True, kept[1:] | kept[:-1])  # no sequence is empty
    vocabulary = Vocabulary(StringTable.of(spellings), corpus.vocabulary.tokenizer)
    return replace(corpus.moved(tokens[kept], offsets_of(kept).take), vocabulary=vocabulary)
