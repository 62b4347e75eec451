"""--contains, --end and --avoid: the rules about a typed word or phrase."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Bools, Ints, among
from markovtext.errors import NoRemixError, UsageError
from markovtext.remix.rule import Rule
from markovtext.remix.steering.automaton import Tracker
from markovtext.sampling.drafts import Drafts
from markovtext.tokens import spelling
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.vocabulary import Vocabulary
from markovtext.tokens.words import is_word

Phrase = tuple[Ints, ...]  # for each of its places, the ids that may stand there


class _Progress(NamedTuple):
    awaited: frozenset[int] = frozenset()  # the places that would carry on a phrase that has begun
    met: bool = False


class PhraseRule(Rule):
    def __init__(self, name: str, phrase: Phrase, vocabulary: Vocabulary) -> None:
        self.name, self.phrase, self._vocabulary = name, phrase, vocabulary

    def steering(self) -> Tracker:
        """Tokens are of one kind if they may stand in the same places, and are words alike."""
        is_word, places = self._vocabulary.is_word, defaultdict(list)
        for place, ids in enumerate(self.phrase):
            for token in ids.tolist():
                places[token].append(place)
        kinds = is_word.astype(np.int64)
        numbers: dict[tuple[bool, tuple[int, ...]], int] = {(False, ()): 0, (True, ()): 1}
        for token, own in places.items():
            kinds[token] = numbers.setdefault((bool(is_word[token]), tuple(own)), len(numbers))
        described = list(numbers)

        def moved(progress: _Progress, kind: int) -> _Progress | None:
            word, own = described[kind]
            awaited = {place + 1 for place in own if not place or place in progress.awaited}
            whole, going_on = len(self.phrase) in awaited, frozenset(awaited - {len(self.phrase)})
            return self._after(progress.met, _Progress(going_on, whole), word)

        return Tracker(kinds, _Progress(), moved, self._accepts)

    def _after(self, met_before: bool, now: _Progress, word: bool) -> _Progress | None:
        """What to remember once a token is read. `now.met` says that it completed the phrase."""
        return _Progress(met=True) if met_before or now.met else now

    def _accepts(self, progress: _Progress) -> bool:
        return progress.met

    def _starts(self, tokens: Ints) -> Ints:
        """Where the phrase begins in these tokens, of which the last is a boundary."""
        places = among(tokens, self.phrase[0]).nonzero()[0]
        for step, ids in enumerate(self.phrase[1:], 1):
            places = places[among(tokens.take(places + step), ids)]
        return places


class Contains(PhraseRule):
    advice = "Choose commoner words for --contains, or drop another rule"

    def holds(self, drafts: Drafts) -> Bools:
        return drafts.having(self._starts(drafts.tokens))


class EndsWith(Contains):
    advice = "Give --end a word that ends a sentence of the text"

    def holds(self, drafts: Drafts) -> Bools:
        starts = self._starts(drafts.tokens)
        words_so_far = self._vocabulary.is_word.take(drafts.tokens).cumsum()
        at_end = words_so_far.take(drafts.offsets[1:].take(drafts.owners_of(starts)) - 1)
        return drafts.having(starts[words_so_far.take(starts + len(self.phrase) - 1) == at_end])

    def _after(self, met_before: bool, now: _Progress, word: bool) -> _Progress:
        return now._replace(met=now.met or (met_before and not word))


class Avoids(PhraseRule):
    breaks_for_good = True

    def __init__(self, name: str, phrase: Phrase, vocabulary: Vocabulary) -> None:
        super().__init__(name, phrase, vocabulary)
        self.advice = f"Drop {name}, or add text"

    def holds(self, drafts: Drafts) -> Bools:
        return ~drafts.having(self._starts(drafts.tokens))

    def _after(self, met_before: bool, now: _Progress, word: bool) -> _Progress | None:
        return None if now.met else now

    def _accepts(self, progress: _Progress) -> bool:
        return True


def required(rule: type[Contains], option: str, text: str, index: CaselessIndex) -> Contains:
    """The rule for a phrase that a remix must hold, so each of its tokens must exist."""
    spellings = _spellings(option, text, index.vocabulary)
    phrase = tuple(map(index.variants, spellings))
    for token, ids in zip(spellings, phrase, strict=True):
        if not len(ids):
            advice = index.suggestion(token) or f" Choose another for {option}, or add text."
            raise NoRemixError(
                f'"{spelling.surface(token)}" is not in the text, so {option} is impossible.'
                + advice,
                impossible=True,
            )
    return rule(f'{option} "{text}"', phrase, index.vocabulary)


def avoided(texts: tuple[str, ...], index: CaselessIndex) -> list[Avoids]:
    """Rules for those of the phrases that the text could give."""
    vocabulary, rules = index.vocabulary, []
    for text in texts:
        phrase = tuple(
            index.containing(token)
            if vocabulary.tokenizer.unit == "word" and is_word(token)
            else index.variants(token)
            for token in _spellings("--avoid", text, vocabulary)
        )
        if all(map(len, phrase)):
            rules.append(Avoids(f'--avoid "{text}"', phrase, vocabulary))
    singles = [rule.phrase[0] for rule in rules if len(rule.phrase) == 1]
    if len(singles) <= 5:  # a few are kept apart, so that a failure can name the one at fault
        return rules
    gathered = Avoids(f"--avoid ({len(singles)} words)", (np.concatenate(singles),), vocabulary)
    return [gathered, *(rule for rule in rules if len(rule.phrase) > 1)]


def _spellings(option: str, text: str, vocabulary: Vocabulary) -> list[str]:
    spellings = vocabulary.tokenizer.spell(text, excerpt=True)
    if not spellings:
        raise UsageError(f"{option} is empty. Give it a word or a phrase, or leave it out.")
    return spellings
