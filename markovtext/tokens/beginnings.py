"""The words of a vocabulary that begin with some letters, in any case."""

import unicodedata
from weakref import WeakKeyDictionary

import numpy as np

from markovtext._support.arrays import Ints, gather, offsets_of
from markovtext.errors import MarkovTextError, UsageError
from markovtext.tokens.spelling import caseless
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.vocabulary import Vocabulary


class _Index:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.words = vocabulary.is_word.nonzero()[0]
        self.spellings = Spans.split(_folded(vocabulary.table.text()))
        initials = gather(self.spellings.data, self.spellings.starts[self.words])
        self.by_initial = self.words[initials.argsort(kind="stable")]
        self.firsts = offsets_of(np.bincount(initials, minlength=256))  # of each byte's words


_indexes: WeakKeyDictionary[Vocabulary, _Index] = WeakKeyDictionary()


def words_beginning(vocabulary: Vocabulary, prefix: str) -> Ints:
    if not isinstance(prefix, str) or any(map(str.isspace, prefix)):
        raise UsageError(
            f"--prefix is the start of one word, not {prefix!r:.60}. "
            "Put the words before it in the context."
        )
    if vocabulary.tokenizer.unit == "char":
        raise MarkovTextError("--prefix needs a model of words. Train one without --unit char.")
    index = _indexes.get(vocabulary) or _indexes.setdefault(vocabulary, _Index(vocabulary))
    if not (wanted := _folded(prefix)):
        return index.words
    ids: Ints = index.by_initial[index.firsts[wanted[0]] : index.firsts[wanted[0] + 1]]
    data, starts, _ = index.spellings
    for offset, byte in enumerate(wanted[1:], 1):
        ids = ids.compress(gather(data, starts.take(ids) + offset) == byte)
    return ids


def _folded(text: str) -> bytes:
    return unicodedata.normalize("NFC", caseless(text)).encode(errors="replace")
