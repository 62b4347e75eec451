"""Finding a typed token in a vocabulary, whatever its case."""

import re
import unicodedata
from functools import cached_property

import numpy as np

from markovtext._support.arrays import Ints, code_points
from markovtext.errors import did_you_mean
from markovtext.tokens.abbreviations import keeps_its_stop
from markovtext.tokens.spelling import SPACE, caseless
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import TableBuilder
from markovtext.tokens.vocabulary import Vocabulary

_MOST_SUGGESTIONS = 20_000  # tokens to compare with a misspelt one


class CaselessIndex:
    """Holds all the tokens without their case: in a table, and in one string to search."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._cuts_words = vocabulary.tokenizer.name == "default"
        self._text = " " + caseless(vocabulary.table.text())
        builder = TableBuilder()
        self._groups = builder.add(Spans.split(self._text.encode()))  # of variants, for each token
        self._table = builder.table()

    def variants(self, spelling: str) -> Ints:
        """The tokens that are this one but for case, glue and the style of quotes."""
        word = caseless(spelling)
        may_lack_stop = len(word) > 1 and keeps_its_stop(word.capitalize())  # as in "Mr Knightley"
        forms = [word, word + "."] if may_lack_stop and self._cuts_words else [word]
        groups = self._table.find(Spans.of(forms)).tolist()
        return np.concatenate([(self._groups == group).nonzero()[0] for group in groups]).astype(
            np.int32
        )

    def containing(self, spelling: str) -> Ints:
        """The variants, and tokens such as "Emma's" and "Emma-like" in which it is a whole part."""
        word = caseless(spelling)
        hits = re.finditer(rf"{re.escape(word)}(?![^\W_]|'t )", self._text)
        whole = [
            hit.start()
            for hit in hits
            if _separates(self._text[hit.start() - 1]) and _separates(self._text[hit.end()])
        ]
        return np.unique(self._ids(whole))

    def suggestion(self, spelling: str) -> str:
        """' Did you mean "Watson"?', or nothing."""
        word = caseless(spelling)
        middle = rf"\S{{{max(len(word) - 3, 0)},{len(word) + 1}}}"
        similar = f" (?:{re.escape(word[0])}{middle}|{middle}{re.escape(word[-1])})(?= )"
        ids = self._ids([hit.start() for hit in re.finditer(similar, self._text)])
        return did_you_mean(word, self.vocabulary.labels(ids[:_MOST_SUGGESTIONS]))

    @cached_property
    def _spaces(self) -> Ints:
        return np.flatnonzero(code_points(self._text) == 32)

    def _ids(self, places: list[int]) -> Ints:
        return np.asarray(self._spaces.searchsorted(places, "right") - 1, np.int32)


def _separates(character: str) -> bool:
    return character == SPACE or unicodedata.category(character)[0] in "PSZ"
