"""The chain conditioned on the typed rules (Pachet and Roy's Markov constraints).

Working backwards gives, for each state and each length so far, the chance that a free walk from
there obeys the rules. Weighting each step by the chance where it leads then draws exactly from the
walks that do obey them. If the chance is 0 at the start, none exists.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markovtext.arrays import Floats, Ints, offsets_of, owners, ragged
from markovtext.remix.automaton import automaton_of
from markovtext.remix.brief import Brief
from markovtext.remix.graph import Branches, Graph
from markovtext.remix.product import FINISHED, Product, product_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_CHANCES = 50_000_000
_MOST_LENGTHS = 20_001
_MOST_WORK = 5_000_000_000  # edges visited while the chances settle
_MOST_ROUNDS = 20_000
_TOLERANCE = 1e-8
_LEAST_CHANCE = 1e-200  # so that a chance is only 0 if there is no way at all


@dataclass(frozen=True)
class Guide:
    """A node is length so far * product.size + state. The last length stands for any beyond it."""

    product: Product
    costs: Ints  # (edges,), what each adds to the length
    chances: Floats  # (lengths, states)
    nodes: Ints  # where walks start
    weights: Floats  # for each of those, given the rules

    def fan_out(self, nodes: Ints) -> Ints:
        states = nodes % self.product.size
        sizes: Ints = self.product.starts[states + 1] - self.product.starts[states]
        return sizes

    def branches(self, nodes: Ints) -> Branches:
        product, sizes = self.product, self.fan_out(nodes)
        lengths, states = np.divmod(nodes, product.size)
        edges, owner = ragged(product.starts[states], sizes), owners(sizes)
        lengths = np.minimum(lengths.repeat(sizes) + self.costs[edges], len(self.chances) - 1)
        targets = lengths * product.size + product.edges.targets[edges]
        weights = product.edges.probabilities[edges] * self.chances.take(targets)
        open_ = weights.nonzero()[0]
        owner, weights = owner[open_], weights[open_]
        probabilities = weights / np.bincount(owner, weights)[owner]
        return Branches(owner, product.edges.tokens[edges[open_]], targets[open_], probabilities)


def guide_of(graph: Graph, states: Ints, weights: Floats, brief: Brief) -> Guide | None:
    """For walks that start in `states` with these weights. None if it would cost too much."""
    request, vocabulary, running = brief.request, brief.vocabulary, bool(brief.request.length)
    by_words = bool(request.words) and vocabulary.tokenizer.unit == "word"
    by_chars = bool(request.chars) and not by_words
    automaton = automaton_of(brief, spacing=by_chars)
    product = product_of(graph, states, automaton, running) if automaton else None
    if product is None:
        return None
    tokens = product.edges.tokens
    if by_words:
        costs, bounds = vocabulary.is_word[tokens], request.words
        least, most, used = bounds.least, bounds.most, brief.words(brief.opening)[0]
    elif by_chars:
        costs, bounds = vocabulary.widths[tokens] + product.edges.spaces, request.chars
        least, most, used = bounds.least, bounds.most, brief.chars(brief.opening)[0]
    else:
        costs, least, most, used = tokens > 0, request.length, request.length, len(brief.prompt.ids)

    # A bound that needs too large a table is left to the rules, which check every draft anyway.
    room = min(_MOST_CHANCES // product.size, _MOST_LENGTHS) - 2
    fewest = max((least or 0) - int(used), 0)
    if most is not None and most - used <= room:
        allowed = np.append(np.arange(most - used + 1) >= fewest, False)
    elif running:
        return None
    else:
        allowed = np.append(np.zeros(fewest if fewest <= room else 0, np.bool_), True)
    costs = costs.astype(np.int64)
    chances = _chances(product, np.minimum(costs, len(allowed) - 1), allowed)
    if chances is None:
        return None
    nodes = np.arange(len(states)) + FINISHED + 1
    weights = weights * chances[0, nodes]
    return Guide(product, costs, chances, nodes[weights > 0], weights[weights > 0])


def _chances(product: Product, costs: Ints, allowed: Ints) -> Floats | None:
    """The chance of finishing from each state, at each length, if only `allowed` lengths count."""
    last = len(allowed) - 1
    chances = np.zeros((last + 1, product.size))
    steps = {int(cost): _matrix(product, costs == cost) for cost in np.unique(costs)}
    free = steps.pop(0, None)
    for length in reversed(range(last + 1)):
        certain = np.zeros(product.size)
        certain[FINISHED] = allowed[length]
        if length < last:
            for cost, step in steps.items():
                certain += step @ chances[min(length + cost, last)]
        # Edges that leave the length as it is tie a layer to itself. At the last, all edges do.
        loops = _matrix(product, costs >= 0) if length == last and allowed[last] else free
        settled = _lifted(certain) if loops is None else _settled(loops, _lifted(certain))
        if settled is None:
            return None
        chances[length] = settled
    return chances


def _settled(loops: "csr_array", certain: Floats) -> Floats | None:
    """The solution of x = certain + loops @ x, summed as a series. None if that takes too long."""
    active = np.diff(loops.indptr).nonzero()[0]
    inner, chances = loops[active][:, active], certain.copy()
    term = _lifted(loops @ certain)[active]
    total = certain[active]
    rounds = min(_MOST_ROUNDS, _MOST_WORK // (inner.nnz + len(active) + 1))
    for _ in range(0, rounds, 4):
        reached = np.count_nonzero(total)
        for _ in range(4):
            total += term
            term = inner @ _lifted(term)
        small = term <= np.maximum(_TOLERANCE * total, 1e6 * _LEAST_CHANCE * (total > 0))
        if small.all() and np.count_nonzero(total) == reached:
            chances[active] = total
            return _lifted(chances)
    return None


def _lifted(chances: Floats) -> Floats:
    np.maximum(chances, _LEAST_CHANCE * (chances > 0), out=chances)
    return chances


def _matrix(product: Product, chosen: Ints) -> "csr_array":
    from scipy.sparse import csr_array

    edges = product.edges
    starts = offsets_of(np.bincount(edges.sources[chosen], minlength=product.size))
    entries = (edges.probabilities[chosen], edges.targets[chosen], starts)
    return csr_array(entries, shape=(product.size, product.size))
