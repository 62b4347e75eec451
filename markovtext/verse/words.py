"""The tokens that a poem may use: words, in each way that they are said, and plain punctuation."""

import numpy as np
import regex

from markovtext._support.arrays import Bools, Floats, Ints, offsets_of, owners, run_starts
from markovtext.sounds.lexicon import Lexicon
from markovtext.sounds.prosody import EITHER, LEANING, LIGHT, TWO_WAYS, Saying, ease, sayings
from markovtext.tokens.spelling import GLUE, SPACE, caseless
from markovtext.tokens.vocabulary import Vocabulary

_MARK = regex.compile(r"\p{Terminal_Punctuation}|--|[—–…]|\.\.\.")
_STOP = regex.compile(r"\p{Sentence_Terminal}")
_UNHEARD = [Saying("h")]  # any word, where there is no lexicon
_SHOUTED = 0.001  # the weight of a word in capitals, which is mostly part of a heading
_VARIANT = 0.01  # of any but its first saying: CMUdict lets "kept" rhyme with "snapped"
_DOUBTFUL = 0.03  # in metre, of a word whose stress goes by its sense, as in "a subject"


class Words:
    """Token t has the sayings starts[t]:starts[t + 1]. Arrays are by saying, unless marked."""

    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon | None) -> None:
        spellings = vocabulary.table.strings()
        self._texts = texts = [
            text.strip(SPACE) for text in caseless(" ".join(spellings)).split(" ")
        ]
        plain = vocabulary.is_word & ~vocabulary.may_pair
        heard = {text: sayings(text, lexicon) if lexicon else _UNHEARD for text in set(texts)}
        ways = [
            heard[text] if usable and not (lexicon and GLUE in spelling) else []
            for text, spelling, usable in zip(texts, spellings, plain.tolist(), strict=True)
        ]
        counts = np.array(list(map(len, ways)))
        self.starts, self.tokens = offsets_of(counts), owners(counts)
        self.is_mark = np.array([bool(_MARK.fullmatch(text)) for text in texts])  # by token
        self.is_stop = np.array([bool(_STOP.fullmatch(text)) for text in texts])  # by token
        self.is_usable = self.is_mark | (counts > 0)  # by token
        self.share_known = int((counts > 0).sum()) / max(int(plain.sum()), 1)

        shouted = np.array([len(text) > 1 and text.isupper() for text in spellings])
        self.weights = np.where(shouted, _SHOUTED, 1)[self.tokens]
        self.weights[~run_starts(self.tokens)] *= _VARIANT
        self.leans, self.is_light = self._among(LEANING), self._among(LIGHT)
        said = [way for own in ways for way in own]
        self._patterns, self._pattern = _numbered([way.stresses for way in said])
        self.syllables = np.array([len(way.stresses) for way in said], np.int64)
        self.tails = np.array([way.tail for way in said], np.int64)
        self.may_rhyme = np.array([bool(way.rhyme) for way in said], bool) & ~self._among(TWO_WAYS)
        main = np.array([pattern.find("1") for pattern in self._patterns])[self._pattern]
        moved = self.tokens[(main != main[self.starts[self.tokens]]) & ~self.is_light]
        self._is_doubtful = np.isin(self.tokens, moved)
        self.may_rhyme &= ~self._is_doubtful
        self.rhymes = _numbered([way.rhyme for way in said])[1]
        # Words that share a chime, as "no" and "know" do, repeat a sound and do not rhyme.
        self.chimes = _numbered([f"{way.onset},{way.rhyme}" for way in said])[1]
        self.folded = vocabulary.folded[self.tokens]

    def ease(self, beats: str) -> Floats:
        """How well each sits at the start of these beats."""
        own = np.array([ease(pattern, beats) for pattern in self._patterns]).take(self._pattern)
        return np.where(self._is_doubtful & (EITHER not in beats), _DOUBTFUL * own, own)

    def starting_with(self, letter: str) -> Bools:
        return np.array([text.startswith(letter) for text in self._texts]).take(self.tokens)

    def _among(self, words: frozenset[str]) -> Bools:
        return np.array([text in words for text in self._texts]).take(self.tokens)


def _numbered(keys: list[str]) -> tuple[list[str], Ints]:
    """The distinct keys, and each one's number among them."""
    numbers: dict[str, int] = {}
    numbered = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    return list(numbers), numbered
