"""The words of a model, indexed by every way in which they may be heard."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from markovtext.decoding.lattice import Wording, labels_for
from markovtext.errors import MarkovTextError
from markovtext.sounds.lexicon import Lexicon
from markovtext.sounds.phones import PLAIN
from markovtext.sounds.rules import Rules
from markovtext.sounds.variants import Accent
from markovtext.tokens.spelling import GLUE, RESERVED, caseless, surface
from markovtext.tokens.tokenizer import Tokenizer
from markovtext.tokens.vocabulary import Vocabulary
from markovtext.tokens.words import is_word

MOST_SOUNDS = 3_000_000

Words = dict[str, list[Wording]]  # each word of the lexicon, and the ways that a model writes it


class Candidate(NamedTuple):
    after: frozenset[str]  # the phones that may be heard just before, for this likelihood to hold
    log10: float
    wordings: list[Wording]  # the word in each case that the model has
    rules: tuple[str, ...]


class Sounds:
    def __init__(self, words: Words, lexicon: Lexicon, rules: Rules) -> None:
        accent, candidates = Accent(rules), defaultdict(list)
        for word, wordings in words.items():
            said = lexicon.pronunciations(word)
            for after in accent.contexts(word, said):
                for heard, probability, fired in accent.variants(word, said, min(after)):
                    log10 = math.log10(probability)
                    candidates[heard].append(Candidate(after, log10, wordings, fired))
            if len(candidates) > MOST_SOUNDS:
                raise MarkovTextError(
                    f"the rules give the model's words more than {MOST_SOUNDS:,} pronunciations, "
                    "which is the limit. Narrow them with at, after, before or words."
                )
        self.lexicon, self.rules = lexicon, rules
        self.candidates = dict(candidates)  # by the phones heard, with a space after each
        self.longest = max((heard.count(" ") for heard in candidates), default=0)  # in phones


_LOCK = threading.Lock()
_KEPT = WeakKeyDictionary[Vocabulary, Sounds | None]()  # None after a vocabulary's first call


def sounds_for(heard: list[str], vocabulary: Vocabulary, lexicon: Lexicon, rules: Rules) -> Sounds:
    """All the words are slow to index, so that waits until a second call shows it will pay."""
    with _LOCK:
        if vocabulary not in _KEPT:
            _KEPT[vocabulary] = None
            words = _possible_in(heard, _words(vocabulary, lexicon), lexicon, rules)
            return Sounds(words, lexicon, rules)
        sounds = _KEPT[vocabulary]
        if sounds is None or sounds.lexicon is not lexicon or sounds.rules is not rules:
            sounds = _KEPT[vocabulary] = Sounds(_words(vocabulary, lexicon), lexicon, rules)
        return sounds


def _possible_in(heard: list[str], words: Words, lexicon: Lexicon, rules: Rules) -> Words:
    """The words that match a part of these phones in all that no rule can change."""
    changing = {PLAIN[phone] for c in rules for phone in chain(c.heard, *c.said)}
    kept = {phone: "" if plain in changing else plain + " " for phone, plain in PLAIN.items()}
    outline = "".join(map(kept.__getitem__, heard))
    return {
        word: wordings
        for word, wordings in words.items()
        if any(
            "".join(map(kept.__getitem__, said)) in outline for said in lexicon.pronunciations(word)
        )
    }


def _words(vocabulary: Vocabulary, lexicon: Lexicon) -> Words:
    """Those that the lexicon and the model share."""
    words = defaultdict(list)
    ids = {spelling: token for token, spelling in enumerate(vocabulary.table.strings())}
    for spellings in _spellings(list(ids)[len(RESERVED) :], vocabulary.tokenizer, lexicon):
        text = surface("".join(spellings)).replace(GLUE, "")
        if (word := caseless(text)) in lexicon.entries:
            labels = labels_for(word, len(spellings))
            words[word].append(Wording(tuple(map(ids.__getitem__, spellings)), labels, text + " "))
    return words


def _spellings(tokens: list[str], tokenizer: Tokenizer, lexicon: Lexicon) -> Iterator[list[str]]:
    """The tokens that stand alone, and the pairs into which treebank cuts words like "don't"."""
    alone = [token for token in tokens if GLUE not in token]
    yield from ([token] for token in alone)
    if tokenizer.name == "treebank":
        endings = [token for token in tokens if token[0] == GLUE and "'" in token[1:3]]
        for ending in filter(is_word, endings):
            for stem in alone:
                text = stem + ending[1:]
                if caseless(text) in lexicon.entries and tokenizer.cutter()(text) == [stem, ending]:
                    yield [stem, ending]
