"""A finite automaton that follows a draft and knows which of the typed phrases it has met."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Bools, Ints
from markovtext.remix.plan import Brief
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.traits import GLUED_LEFT, GLUED_RIGHT, WORD

DEAD = -1
_MOST_STATES = 500
_BOUNDARY = -1  # in place of traits

Places = frozenset[tuple[int, int]]  # (phrase, place in it)


class _Kind(NamedTuple):
    """All that matters about a token."""

    traits: int
    places: Places  # where in the phrases it may stand


class _State(NamedTuple):
    awaited: Places = frozenset()  # the places that would carry on a phrase that has begun
    met: frozenset[int] = frozenset()  # the phrases to contain that have been seen
    at_end: bool = False  # no word has followed the phrase to end with
    glued: bool = False  # the next token gets no space before it
    restarted: bool = False  # running text has just passed an end


@dataclass(frozen=True)
class Automaton:
    kinds: Ints  # (tokens,)
    moves: Ints  # (states, kinds), the next state or DEAD
    spaces: Bools  # (states, kinds), whether a space comes before the token
    accepting: Bools  # (states,); state 0 is the one after the prompt


def automaton_of(brief: Brief, spacing: bool) -> Automaton | None:
    """None if it would be too large. It only keeps track of `spacing` if it is asked to."""
    phrases = [*brief.required, *brief.avoid]
    end = len(brief.contains) if brief.end else None
    by_token, kinds = _kinds(brief, WORD | (GLUED_LEFT | GLUED_RIGHT) * spacing)

    def moved(state: _State, kind: _Kind) -> _State | None:
        if kind.traits == _BOUNDARY:
            return state._replace(restarted=brief.request.length is not None)
        matched = {
            (p, place + 1) for p, place in kind.places if not place or (p, place) in state.awaited
        }
        whole = {p for p, length in matched if length == len(phrases[p].choices)}
        if any(p >= len(brief.required) for p in whole):
            return None
        met = state.met | (whole - {end})
        return _State(
            frozenset((p, n) for p, n in matched if n < len(phrases[p].choices) and p not in met),
            met,
            end in whole or (state.at_end and not kind.traits & WORD),
            bool(kind.traits & GLUED_RIGHT),
        )

    first = _State(glued=spacing)
    for token in brief.prompt.ids:
        first = moved(first, kinds[by_token[token]]) or first  # a Brief's prompt avoids them all
    states, numbers, moves = [first], {first: 0}, []
    for state in states:
        if len(states) > _MOST_STATES:
            return None
        row = [moved(state, kind) for kind in kinds]
        for following in row:
            if following and numbers.setdefault(following, len(states)) == len(states):
                states.append(following)
        moves.append([numbers[following] if following else DEAD for following in row])
    spaced_kinds = [kind.traits != _BOUNDARY and not kind.traits & GLUED_LEFT for kind in kinds]
    accepting = [
        len(state.met) == len(brief.contains)
        and (end is None or state.at_end)
        and not state.restarted
        for state in states
    ]
    spaces = np.outer([not state.glued for state in states], spaced_kinds)
    return Automaton(by_token, np.array(moves), spaces, np.array(accepting))


def _kinds(brief: Brief, wanted_traits: int) -> tuple[Ints, list[_Kind]]:
    """The number of each token's kind, and the kinds."""
    by_token = (brief.vocabulary.traits & wanted_traits).astype(np.int64)
    numbers = {_Kind(traits, frozenset()): traits for traits in range(wanted_traits + 1)}
    places = defaultdict(set)
    for number, phrase in enumerate([*brief.required, *brief.avoid]):
        for place, ids in enumerate(phrase.choices):
            for token in ids.tolist():
                places[token].add((number, place))
    for token, own in places.items():
        kind = _Kind(int(by_token[token]), frozenset(own))
        by_token[token] = numbers.setdefault(kind, len(numbers))
    by_token[BOUNDARY_ID] = len(numbers)
    return by_token, [*numbers, _Kind(_BOUNDARY, frozenset())]
