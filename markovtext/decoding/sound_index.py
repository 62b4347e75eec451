"""The words of a model, indexed by every way in which they may be heard."""

import math
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from markovtext.decoding.lattice import Phrase, labels_for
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


class Candidate(NamedTuple):
    after: frozenset[str]  # the phones that may be heard just before, for this likelihood to hold
    log10: float
    phrases: list[Phrase]  # the word in each case that the model has
    rules: tuple[str, ...]


@dataclass(frozen=True)
class Sounds:
    lexicon: Lexicon
    rules: Rules
    candidates: dict[str, list[Candidate]]  # by the phones heard, with a space after each
    longest: int  # the most phones in one word


_LOCK = threading.Lock()
_LATEST: dict[int, Sounds] = {}  # by the id of each living vocabulary, which cannot be hashed


def all_sounds(vocabulary: Vocabulary, lexicon: Lexicon, rules: Rules) -> Sounds:
    """Slow for a large vocabulary, so it is kept for the next call."""
    with _LOCK:
        sounds = _LATEST.get(id(vocabulary))
        if sounds is None or sounds.lexicon is not lexicon or sounds.rules is not rules:
            first = sounds is None
            sounds = _LATEST[id(vocabulary)] = _indexed(_words(vocabulary, lexicon), lexicon, rules)
            if first:
                weakref.finalize(vocabulary, _LATEST.pop, id(vocabulary))
        return sounds


def sounds_within(
    heard: Sequence[str], vocabulary: Vocabulary, lexicon: Lexicon, rules: Rules
) -> Sounds:
    """Enough for these phones alone. A word must match them in all that no rule can change."""
    changing = {PLAIN[phone] for c in rules for phone in chain(c.heard, *c.said)}
    kept = {phone: "" if plain in changing else plain + " " for phone, plain in PLAIN.items()}
    outline = "".join(map(kept.__getitem__, heard))
    words = {
        word: phrases
        for word, phrases in _words(vocabulary, lexicon).items()
        if any(
            "".join(map(kept.__getitem__, said)) in outline for said in lexicon.pronunciations(word)
        )
    }
    return _indexed(words, lexicon, rules)


def _indexed(words: dict[str, list[Phrase]], lexicon: Lexicon, rules: Rules) -> Sounds:
    accent, candidates = Accent(rules), defaultdict(list)
    for word, phrases in words.items():
        pronunciations = lexicon.pronunciations(word)
        for after in accent.contexts(word, pronunciations):
            for heard, probability, fired in accent.variants(word, pronunciations, min(after)):
                candidates[heard].append(Candidate(after, math.log10(probability), phrases, fired))
        if len(candidates) > MOST_SOUNDS:
            raise MarkovTextError(
                f"the rules give the model's words more than {MOST_SOUNDS:,} pronunciations, which "
                "is the limit. Narrow them with at, after, before or words."
            )
    longest = max((heard.count(" ") for heard in candidates), default=0)
    return Sounds(lexicon, rules, dict(candidates), longest)


def _words(vocabulary: Vocabulary, lexicon: Lexicon) -> dict[str, list[Phrase]]:
    """The words that the lexicon and the model share, and the ways that the model writes each."""
    words = defaultdict(list)
    ids = {spelling: token for token, spelling in enumerate(vocabulary.table.strings())}
    for spellings in _spellings(list(ids)[len(RESERVED) :], vocabulary.tokenizer, lexicon):
        text = surface("".join(spellings)).replace(GLUE, "")
        if (word := caseless(text)) in lexicon.entries:
            labels = labels_for(word, len(spellings))
            words[word].append(Phrase(tuple(map(ids.__getitem__, spellings)), labels, text + " "))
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
