"""The chain as a poem walks it. A step is a word, with any mark and sentence end that follow it.

So each step has syllables, and punctuation stays on the line of its word.
"""

from typing import NamedTuple

import numpy as np

from markovtext._support.arrays import Bools, Floats, Ints, offsets_of, owners, ragged
from markovtext.errors import MarkovTextError
from markovtext.remix.phrase_rules import Contains
from markovtext.remix.rule import Rule
from markovtext.remix.steering.automaton import Tracker, automaton_of
from markovtext.remix.steering.product import FINISHED, RESTART, Product, product_of
from markovtext.sampling.graph import Graph
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.verse.words import Words

START = FINISHED + 1
NO_MARK = BOUNDARY_ID

MOST_STEPS = 5_000_000

# Taste: what a step's probability is multiplied by, so that pauses come where lines end.
_RUNNING_ON = 0.05  # a line that ends in no pause
_MARK_WITHIN = 0.5
_END_WITHIN = 0.1
_END_WITHOUT_STOP = 0.002  # of a sentence, such as a heading
# A word that always follows is a copy, and the few copies that scan would fill every poem.
_LIKELIEST = 0.3
_LEAST = 1e-7  # so that a chance is only 0 if there is no way at all


class _Pauses(NamedTuple):
    """What may come between two words, from each state: nothing, a mark, an end, or both."""

    sources: Ints
    marks: Ints
    targets: Ints
    probabilities: Floats
    ends: Bools  # a sentence
    finishes: Bools  # and the rules are met, so that the poem may end too


class Steps:
    """Arrays are by step. The states are those of the chain joined to the rules' automata."""

    def __init__(self, graph: Graph, words: Words, rules: list[Rule]) -> None:
        product = _product(graph, words, rules)
        edges, pauses = product.edges, _pauses(product, words)
        spoken, sayings = _joined(np.maximum(edges.tokens, BOUNDARY_ID), words.starts)
        by_state = offsets_of(np.bincount(pauses.sources, minlength=product.size))
        word, pause = _joined(edges.targets[spoken], by_state)
        edge = spoken[word]

        self.words, self.states = words, product.size
        self.sources, self.targets = edges.sources[edge], pauses.targets[pause]
        self.sayings, self.marks = sayings[word], pauses.marks[pause]
        self.ends, self.finishes = pauses.ends[pause], pauses.finishes[pause]
        self.syllables = words.syllables[self.sayings]

        weights = edges.probabilities[edge].clip(_LEAST, _LIKELIEST)
        weights *= pauses.probabilities[pause].clip(_LEAST, 1)
        weights *= words.weights[self.sayings]
        weights[self.ends & ~words.is_stop[self.marks]] *= _END_WITHOUT_STOP
        paused = self.ends | (self.marks != NO_MARK)
        self.within = weights * np.where(self.ends, _END_WITHIN, np.where(paused, _MARK_WITHIN, 1))
        self.closing = self._closing(paused)
        self.last = weights * self.closing

    def _closing(self, paused: Bools) -> Floats:
        """How well each ends a line. One runs on best from a word that often ends a phrase."""
        words, size = self.words, len(self.words.tokens)
        uses = np.bincount(self.sayings, minlength=size)
        pausing = (np.bincount(self.sayings, paused, size) + 0.1) / (uses + 1)
        running_on = _RUNNING_ON * pausing**2 * ~words.is_light
        return np.where(paused, 1, running_on[self.sayings]) * ~words.leans[self.sayings]

    def tokens(self, taken: list[int]) -> Ints:
        """Of these steps, with a boundary after each sentence."""
        spoken = self.words.tokens[self.sayings[taken]]
        marks, ends = self.marks[taken], self.ends[taken]
        tokens = np.column_stack([spoken, marks, np.full(len(taken), BOUNDARY_ID)])
        return tokens[np.column_stack([spoken > 0, marks != NO_MARK, ends])].astype(np.int32)


def _product(graph: Graph, words: Words, rules: list[Rule]) -> Product:
    usable = Tracker(words.is_usable.astype(np.int64), True, lambda _, kind: bool(kind) or None)
    # Too many phrases to avoid are left to their rule's own check.
    for steered in (rules, [rule for rule in rules if isinstance(rule, Contains)]):
        trackers = [aim for rule in steered if isinstance(aim := rule.steering(), Tracker)]
        automaton = automaton_of([usable, *trackers], len(usable.kinds), np.zeros(0), True)
        product = automaton and product_of(graph, np.array([graph.start]), automaton, True)
        if product and len(product.edges.tokens) <= MOST_STEPS:
            return product
    raise too_many_steps()


def too_many_steps() -> MarkovTextError:
    return MarkovTextError(
        f"verse can steer over {MOST_STEPS:,} n-grams, and this takes more. Use less text, "
        "a lower --order, or fewer of --contains."
    )


def _pauses(product: Product, words: Words) -> _Pauses:
    edges, states = product.edges, np.arange(product.size)
    marked = words.is_mark[np.maximum(edges.tokens, BOUNDARY_ID)]
    sources = np.append(states, edges.sources[marked])
    marks = np.append(np.full(product.size, NO_MARK), edges.tokens[marked])
    targets = np.append(states, edges.targets[marked])
    probabilities = np.append(np.ones(product.size), edges.probabilities[marked])

    def having(chosen: Bools) -> Bools:
        """For each of those pauses, whether it leads to one of these edges."""
        return (np.bincount(edges.sources[chosen], minlength=product.size) > 0)[targets]

    restarts = (edges.tokens == RESTART).nonzero()[0]
    going = having((edges.tokens > BOUNDARY_ID) & ~marked).nonzero()[0]
    ending = having(edges.tokens == RESTART).nonzero()[0]
    restart = restarts[edges.sources[restarts].searchsorted(targets[ending])]
    both = np.append(going, ending)
    ends = np.arange(len(both)) >= len(going)
    pauses = _Pauses(
        sources[both],
        marks[both],
        np.append(targets[going], edges.targets[restart]),
        probabilities[both] * np.append(np.ones(len(going)), edges.probabilities[restart]),
        ends,
        ends & having(edges.targets == FINISHED)[both],
    )
    order = pauses.sources.argsort(kind="stable")
    return _Pauses(*(column[order] for column in pauses))


def _joined(keys: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Each place in `keys`, paired with each of starts[key]:starts[key + 1]."""
    sizes = np.diff(starts)[keys]
    return owners(sizes), ragged(starts[keys], sizes)
