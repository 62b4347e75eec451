"""A smaller vocabulary, or a given one: every other word becomes the unknown word."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from markovtext._support.arrays import Bools
from markovtext.tokens.corpus import Corpus
from markovtext.tokens.markers import EDGES, UNKNOWNS
from markovtext.tokens.spelling import GLUE, RESERVED, UNKNOWN_ID
from markovtext.tokens.strings.table import StringTable
from markovtext.tokens.vocabulary import Vocabulary
from markovtext.tokens.words import is_word


def limited(corpus: Corpus, least: int, listed: Iterable[str] | None) -> Corpus:
    """With only the tokens seen `least` times; or only those `listed`, whether seen or not.

    Unless the text came tokenized, a list is one of words, and punctuation stays.
    """
    vocabulary, first = corpus.vocabulary, len(RESERVED)
    if listed is None:
        kept, unseen = np.bincount(corpus.tokens, minlength=len(vocabulary)) >= least, list[str]()
    else:
        kept, unseen = _among(vocabulary, listed)
    kept[:first] = True
    tokens = np.where(kept, kept.cumsum(dtype=np.int32) - 1, UNKNOWN_ID)[corpus.tokens]
    spellings = vocabulary.table.strings(kept.nonzero()[0]) + unseen
    if not kept.all():  # it is part of the text now, so it must be printable
        spellings[UNKNOWN_ID] = UNKNOWNS[0] if UNKNOWNS[0] not in spellings[first:] else RESERVED[1]
    table = StringTable.of(spellings)
    return replace(corpus, tokens=tokens, vocabulary=Vocabulary(table, vocabulary.tokenizer))


def _among(vocabulary: Vocabulary, listed: Iterable[str]) -> tuple[Bools, list[str]]:
    """Which tokens are listed, whatever their glue; and the listed words that are no token."""
    tokenizer = vocabulary.tokenizer
    words = dict.fromkeys(filter(None, map(tokenizer.given, listed)))
    bare = [spelling.strip(GLUE) for spelling in vocabulary.table.strings()]
    kept, present = np.array([word in words for word in bare]), {*bare, *EDGES, *UNKNOWNS}
    unseen = [word for word in words if word not in present]
    if tokenizer.verbatim:
        return kept, unseen
    ids = vocabulary.find(unseen)  # "king's" is "king’s"
    kept[ids] = True
    unseen = [word for word, id_ in zip(unseen, ids, strict=True) if id_ == UNKNOWN_ID]
    return kept | ~vocabulary.is_word, list(filter(is_word, unseen))
