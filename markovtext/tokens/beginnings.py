"""The words of a vocabulary that begin with some letters, in any case."""

import unicodedata
from weakref import WeakKeyDictionary

from markovtext._support.arrays import Ints, gather
from markovtext.errors import MarkovTextError, UsageError
from markovtext.tokens.spelling import caseless
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.vocabulary import Vocabulary

# The ids of the words, their caseless spellings, and the first byte of each.
_indexes: WeakKeyDictionary[Vocabulary, tuple[Ints, Spans, Ints]] = WeakKeyDictionary()


def words_beginning(vocabulary: Vocabulary, prefix: str) -> Ints:
    if not isinstance(prefix, str) or any(map(str.isspace, prefix)):
        raise UsageError(
            f"--prefix is the start of one word, not {prefix!r:.60}. "
            "Put the words before it in the context."
        )
    if vocabulary.tokenizer.unit == "char":
        raise MarkovTextError("--prefix needs a model of words. Train one without --unit char.")
    if vocabulary not in _indexes:
        ids = vocabulary.is_word.nonzero()[0]
        spans = Spans.split(_folded(vocabulary.table.text())).pick(ids)
        _indexes[vocabulary] = ids, spans, gather(spans.data, spans.starts)
    ids, spans, initials = _indexes[vocabulary]
    if not (wanted := _folded(prefix)):
        return ids
    places = (initials == wanted[0]).nonzero()[0]
    for offset, byte in enumerate(wanted[1:], 1):
        places = places[gather(spans.data, spans.starts[places] + offset) == byte]
    return gather(ids, places)


def _folded(text: str) -> bytes:
    return unicodedata.normalize("NFC", caseless(text)).encode(errors="replace")
