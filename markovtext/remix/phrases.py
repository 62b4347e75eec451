"""Typed words and phrases, as the tokens that they may be in the text."""

from dataclasses import dataclass

import numpy as np

from markovtext._support.arrays import Bools, Ints
from markovtext.errors import NoRemixError, UsageError
from markovtext.tokens import spelling
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import ABSENT
from markovtext.tokens.vocabulary import Vocabulary
from markovtext.tokens.words import is_word


@dataclass(frozen=True)
class Phrase:
    name: str  # the option as typed, such as --contains "tea"
    choices: tuple[Ints, ...]  # for each of its places, the ids that may stand there

    def starts(self, tokens: Ints) -> Ints:
        """Where the phrase begins in these tokens, of which the last is a boundary."""
        places = among(tokens, self.choices[0]).nonzero()[0]
        for step, ids in enumerate(self.choices[1:], 1):
            places = places[among(tokens.take(places + step), ids)]
        return places


@dataclass(frozen=True)
class Prompt:
    """The start of every remix. It is shown as typed, and checked as its nearest tokens."""

    name: str
    spellings: list[str]
    ids: Ints  # in `vocabulary`
    variants: list[Ints]  # for each token, what it may be in the text
    vocabulary: Vocabulary  # the text's, and the tokens of the prompt that it lacks


def among(tokens: Ints, ids: Ints) -> Bools:
    """`np.isin`, less the set-up that is most of its time on small arrays."""
    if len(ids) > 8:
        return np.isin(tokens, ids)
    found = np.zeros(len(tokens), np.bool_)
    for id_ in ids.tolist():
        found |= tokens == id_
    return found


def prompt_of(text: str, vocabulary: Vocabulary, search: CaselessIndex) -> Prompt:
    spellings = vocabulary.tokenizer.spell(text, excerpt=True)
    variants = [search.variants(token) for token in spellings]
    ids = vocabulary.table.find(Spans.of(spellings))
    for place, token in enumerate(spellings):
        if ids[place] != ABSENT and not is_word(token):
            variants[place] = ids[place : place + 1].copy()  # an opening quote is not a closing one
        elif (
            ids[place] == ABSENT
            and len(variants[place])
            and is_word(token)
            and spelling.GLUE not in token
        ):
            ids[place] = variants[place][0]
    if (ids == ABSENT).any():
        absent = (ids == ABSENT).nonzero()[0]
        vocabulary, ids[absent] = vocabulary.extended([spellings[place] for place in absent])
    return Prompt(f'--start "{text}"', spellings, ids, variants, vocabulary)


def required(option: str, text: str, vocabulary: Vocabulary, search: CaselessIndex) -> Phrase:
    """A phrase that a remix must hold, so each of its tokens must exist."""
    spellings = _spellings(option, text, vocabulary)
    choices = tuple(map(search.variants, spellings))
    for token, ids in zip(spellings, choices, strict=True):
        if not len(ids):
            advice = search.suggestion(token) or f" Choose another for {option}, or add text."
            raise NoRemixError(
                f'"{spelling.surface(token)}" is not in the text, so {option} is impossible.'
                + advice,
                impossible=True,
            )
    return Phrase(f'{option} "{text}"', choices)


def avoided(texts: tuple[str, ...], vocabulary: Vocabulary, search: CaselessIndex) -> list[Phrase]:
    """Those of the phrases that the text could give. Single tokens are gathered in one."""
    phrases = []
    for text in texts:
        choices = tuple(
            search.containing(token)
            if vocabulary.tokenizer.unit == "word" and is_word(token)
            else search.variants(token)
            for token in _spellings("--avoid", text, vocabulary)
        )
        if all(map(len, choices)):
            phrases.append(Phrase(f'--avoid "{text}"', choices))
    singles = [phrase for phrase in phrases if len(phrase.choices) == 1]
    if len(singles) > 5:  # a few are kept apart, so that a failure can name the one at fault
        gathered = np.concatenate([phrase.choices[0] for phrase in singles])
        longer = [phrase for phrase in phrases if len(phrase.choices) > 1]
        return [Phrase(f"--avoid ({len(singles)} words)", (gathered,)), *longer]
    return phrases


def _spellings(option: str, text: str, vocabulary: Vocabulary) -> list[str]:
    spellings = vocabulary.tokenizer.spell(text, excerpt=True)
    if not spellings:
        raise UsageError(f"{option} is empty. Give it a word or a phrase, or leave it out.")
    return spellings
