"""A smaller vocabulary, or a given one: every other word becomes the unknown word."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from markovtext.tokens.corpus import Corpus
from markovtext.tokens.markers import EDGES, UNKNOWNS
from markovtext.tokens.spelling import RESERVED, UNKNOWN_ID
from markovtext.tokens.strings.table import StringTable
from markovtext.tokens.vocabulary import Vocabulary
from markovtext.tokens.words import is_word


def limited(corpus: Corpus, least: int, listed: Iterable[str] | None) -> Corpus:
    """With only the tokens seen `least` times; or only those `listed`, whether seen or not.

    Unless the text came tokenized, a list is one of words, and punctuation stays.
    """
    vocabulary, first = corpus.vocabulary, len(RESERVED)
    kept = np.bincount(corpus.tokens, minlength=len(vocabulary)) >= least
    unseen: list[str] = []
    if listed is not None:
        tokenizer = vocabulary.tokenizer
        given = dict.fromkeys(filter(None, map(tokenizer.given, listed)))
        words = [
            w for w in given if w not in EDGES + UNKNOWNS and (tokenizer.verbatim or is_word(w))
        ]
        ids = vocabulary.find(words)
        kept = np.zeros(len(vocabulary), np.bool_) if tokenizer.verbatim else ~vocabulary.is_word
        kept[ids] = True
        unseen = [word for word, id_ in zip(words, ids.tolist(), strict=True) if id_ == UNKNOWN_ID]
    kept[:first] = True
    tokens = np.where(kept, kept.cumsum(dtype=np.int32) - 1, UNKNOWN_ID)[corpus.tokens]
    spellings = vocabulary.table.strings(kept.nonzero()[0]) + unseen
    if not kept.all():  # it is part of the text now, so it must be printable
        spellings[UNKNOWN_ID] = UNKNOWNS[0] if UNKNOWNS[0] not in spellings[first:] else RESERVED[1]
    table = StringTable.of(spellings)
    return replace(corpus, tokens=tokens, vocabulary=Vocabulary(table, vocabulary.tokenizer))
