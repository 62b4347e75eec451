"""Chains to test with, and slow, obvious answers to compare with."""

import numpy as np
from hypothesis import strategies as st

from markovtext import END, Chain, train

# Tokens that mean something to a terminal, a spreadsheet, HTML, DOT, Mermaid or matplotlib.
HOSTILE = [
    *['"', 'a"b', "\\", "\\N", "a\\", "$x$", "$$\\frac$$", "<b>", "</td>", "&amp;", "a|b", "{a}"],
    *["#35;", "end", "`a`", "**a**", "_a", "=1+1", "@a", "a,b", "direction TB", "\x1b[2Jx", "a\nb"],
    *["fa:fa-car", "%%", "日本", "\uffff"],
]


def ring(names):
    """Each state leads to the next."""
    return Chain({a: {b: 1} for a, b in zip(names, [*names[1:], names[0]], strict=True)})


def random_rows(rng, rows, columns, density=1.0):
    weights = rng.random((rows, columns)) * (rng.random((rows, columns)) < density)
    weights[np.arange(rows), rng.integers(columns, size=rows)] += 0.1
    return weights / weights.sum(axis=1, keepdims=True)


@st.composite
def chains(draw, ends=True):
    """Small chains of every shape: reducible, periodic, with ends and without."""
    size = draw(st.integers(1, 6))
    row = st.lists(st.sampled_from([0, 0, 0, 1, 2, 5]), min_size=size, max_size=size)
    weights = np.array([draw(row if ends else row.filter(any)) for _ in range(size)])
    initial = np.array(draw(row.filter(any)))
    totals = np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return Chain(weights / totals, initial / initial.sum())


texts = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=7), min_size=1, max_size=5)
any_chain = chains() | st.builds(
    lambda text, k: train(text, order=k).matrix(), texts, st.integers(1, 3)
)


def restarting(chain):
    """The initial vector, and the dense matrix in which an end leads back to it."""
    initial = np.array([chain.initial.get(state, 0) for state in chain.states])
    ends = np.array([[chain[state, END]] for state in chain.states])
    return initial, chain.to_numpy() * (1 - ends) + ends * initial


def limit(chain):
    """The long-run average. Standing still half of the time has that as its plain limit."""
    initial, moves = restarting(chain)
    lazy = (moves + np.eye(len(moves))) / 2
    for _ in range(40):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    return initial @ lazy


def vector(distribution):
    return np.array(list(distribution.values()))
