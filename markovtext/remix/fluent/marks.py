"""What a text's own punctuation shows: which sequences are sentences, and where people speak."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from markovtext._support.arrays import Bools, Ints, run_starts
from markovtext.sampling.drafts import Drafts
from markovtext.tokens import brackets
from markovtext.tokens.cleaning import CLOSERS
from markovtext.tokens.sentences import STOPS
from markovtext.tokens.spelling import GLUE, SPACE, surface
from markovtext.tokens.traits import HAS_BRACKET, WORD
from markovtext.tokens.vocabulary import Vocabulary


def are_sentences(text: Drafts, vocabulary: Vocabulary, small: Bools) -> Bools:
    """Whether each sequence starts with a capital, ends with a stop and is no heading.

    `small` marks the text's words that do not start with a capital. A heading has none of them.
    """
    endings = text.tokens.take(text.offsets[1:, None] - np.arange(4, 1, -1), mode="clip")
    ids, inverse = np.unique(endings, return_inverse=True)
    bare = [surface(token).rstrip(CLOSERS + " ") for token in vocabulary.table.strings(ids)]
    stops = np.array([token.endswith(tuple(STOPS)) for token in bare])[inverse.reshape(-1, 3)]
    closers = np.array([not token for token in bare])[inverse.reshape(-1, 3)]
    stopped: Bools = stops[:, 2] | closers[:, 2] & (stops[:, 1] | closers[:, 1] & stops[:, 0])
    for odd in (text.totals(small) == 0, small.take(text.offsets[:-1])):
        if odd.mean() < 0.2:  # some texts are all in capitals, and some have none
            stopped &= ~odd
    return stopped


@dataclass(frozen=True)
class Quotes:
    facing: Ints  # (tokens,), 1 for a quote that opens, -1 for one that closes, and otherwise 0
    partners: Ints  # (tokens,), the commonest quote that pairs with each, or else 0
    usual: tuple[str, str]  # the text of the commonest pair

    @classmethod
    def of(cls, vocabulary: Vocabulary, commonest_first: Ints) -> Self:
        facing, partners = np.zeros(len(vocabulary), np.int8), np.zeros(len(vocabulary), np.int32)
        ids = commonest_first[
            vocabulary.traits[commonest_first] & (HAS_BRACKET | WORD) == HAS_BRACKET
        ]
        quotes = {
            id_: (mark, spelling.strip(GLUE + SPACE) in brackets.STRAIGHT_QUOTES)
            for id_, spelling in zip(ids.tolist(), vocabulary.table.strings(ids), strict=True)
            if (mark := brackets.bracket(spelling)) and mark.opens is not None and mark.is_quote
        }
        commonest = {kind: id_ for id_, kind in reversed(quotes.items())}
        for id_, (mark, straight) in quotes.items():
            facing[id_] = 1 if mark.opens else -1
            partners[id_] = commonest.get((mark._replace(opens=not mark.opens), straight), 0)
        opening = next((id_ for id_ in quotes if facing[id_] > 0 and partners[id_]), 0)
        first, last = (
            surface(vocabulary.table[id_]) * bool(id_) for id_ in (opening, partners[opening])
        )
        return cls(facing, partners, (first, last))

    def inside(self, tokens: Ints) -> Bools:
        """Whether a speech is open after each token. It may have opened sentences before."""
        facing = self.facing.take(tokens)
        marks = facing.nonzero()[0]
        return np.append(False, facing[marks] > 0).repeat(
            np.diff(marks, prepend=0, append=len(tokens))
        )

    def completed(self, drafts: Drafts, may_open: bool = True) -> Drafts:
        """A draft that closes a speech gets an opening quote, and one that opens it a closing."""
        marks = self.facing.take(drafts.tokens).nonzero()[0]
        if not len(marks):
            return drafts
        owners, quotes = drafts.owners_of(marks), drafts.tokens.take(marks)
        firsts, facing, partners = run_starts(owners), self.facing[quotes], self.partners[quotes]
        lasts = np.append(firsts[1:], True)
        lacking = np.where(facing < 0, firsts & may_open, lasts) & (partners > 0)
        if not lacking.any():
            return drafts
        places = np.where(facing < 0, drafts.offsets[owners], drafts.offsets[owners + 1] - 1)
        return Drafts.of(np.insert(drafts.tokens, places[lacking], partners[lacking]))
