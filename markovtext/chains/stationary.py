"""The stationary distribution of an irreducible chain.

The exact solvers are state reduction (Grassmann, Taksar and Heyman 1985): take a state out, send
the walks that passed through it straight on, and solve the smaller chain. Nothing is subtracted, so
the answer keeps its digits even when parts of a chain are barely connected.
"""

from typing import TYPE_CHECKING

import numpy as np

from markovtext._support.arrays import Bools, Floats, owners
from markovtext.chains.limits import MOST_SOLVED, MOST_WORK
from markovtext.errors import MarkovTextError

if TYPE_CHECKING:
    from markovtext.chains.matrix import Sparse

_SMALL = 1_500  # states; up to here the dense solver takes about a tenth of a second
_PANEL = 96  # states taken out between two matrix products, each of which waits for BLAS's threads
_SETTLED = 1e-14  # the change in a step, summed over the states, that is only rounding
_AGREED = 1e-10  # likewise, the difference between two answers


def stationary(moves: "Sparse") -> Floats:
    """Small chains are solved exactly. Large ones are iterated, or reduced if they mix slowly."""
    size, affordable = moves.shape[0], 100 + MOST_WORK // (moves.nnz + 5 * moves.shape[0])
    if size <= _SMALL or (size <= MOST_SOLVED and moves.nnz > size**2 / 10):
        return dense_stationary(moves.toarray())
    found = _iterated(moves, min(500, affordable))
    found = _reduced(moves) if found is None else found
    found = _iterated(moves, affordable) if found is None else found
    if found is None:
        raise MarkovTextError(
            f"this chain of {size:,} states mixes too slowly, and is too tangled, for its "
            f"steady state to be found. Merge states until there are at most {MOST_SOLVED:,}."
        )
    return _finite(found)


def _finite(shares: Floats) -> Floats:
    if not np.isfinite(shares).all():
        raise MarkovTextError(
            "parts of this chain reach each other too seldom for floating point to tell how the "
            "steady state is shared between them. Raise its smallest probabilities."
        )
    return shares


def dense_stationary(moves: Floats) -> Floats:
    """Take out the states from the last to the second, then put them back. `moves` is used up."""
    size = len(moves)
    leaving = np.zeros(size)  # the probability of going to a lower state, not back to the same
    for end in range(size, 1, -_PANEL):
        first = max(end - _PANEL, 1)
        for state in reversed(range(first, end)):
            gone = slice(state + 1, end)
            moves[state, :state] += moves[state, gone] @ moves[gone, :state]
            moves[:state, state] += moves[:state, gone] @ moves[gone, state]
            leaving[state] = moves[state, :state].sum()
            moves[state, :state] /= leaving[state] or 1
        moves[:first, :first] += moves[:first, first:end] @ moves[first:end, :first]
    shares = np.ones(size)
    with np.errstate(invalid="ignore"):
        for state in range(1, size):  # as much flows out of a state as into it
            entering = shares[:state] @ moves[:state, state]
            shares[:state] *= leaving[state] / (leaving[state] + entering)
            shares[state] = entering / (leaving[state] + entering)
    return _finite(shares)


def _iterated(moves: "Sparse", steps: int) -> Floats | None:
    """Power iteration. Standing still a quarter of the time stops a periodic chain from cycling.

    A chain whose parts are barely connected seems to settle, but at a different place from each
    start. So two starts must agree.
    """
    size, onward = moves.shape[0], moves.T
    answers = []
    for shares in (np.ones(size), np.random.default_rng(0).random(size) ** 8):
        shares /= shares.sum()
        for _ in range(steps):
            moved = onward @ shares
            change = moved / moved.sum() - shares
            shares += 0.75 * change
            if abs(change).sum() < _SETTLED:
                break
        else:
            return None
        answers.append(shares)
    return answers[0] if abs(answers[0] - answers[1]).sum() < _AGREED else None


def _reduced(moves: "Sparse") -> Floats | None:
    """Take out many states at a time until the rest are few, unless the matrix fills up first."""
    from scipy.sparse import diags_array

    rounds, work = [], 0
    while (size := moves.shape[0]) > _SMALL and moves.nnz < size**2 / 10:
        moves = (moves - diags_array(moves.diagonal())).tocsr()
        leaving: Floats = moves.sum(axis=1)
        gone = _cheap_to_take_out(moves, leaving > 1e-150)
        work += 30 * moves.nnz  # a round costs about as much as thirty steps of iteration
        if work > MOST_WORK or not gone.any():
            break
        kept_rows = moves[~gone]
        entering = kept_rows[:, gone] @ diags_array(1 / leaving[gone])
        moves = (kept_rows[:, ~gone] + entering @ moves[gone][:, ~gone]).tocsr()
        rounds.append((gone, entering))
    if moves.shape[0] > MOST_SOLVED:
        return None
    shares = dense_stationary(moves.toarray())
    for gone, entering in reversed(rounds):
        kept, shares = shares, np.empty(len(gone))
        shares[~gone], shares[gone] = kept, kept @ entering
        shares /= shares.sum()
    return shares


def _cheap_to_take_out(moves: "Sparse", allowed: Bools) -> Bools:
    """The states that would add fewer edges than any of their neighbours. No two are adjacent."""
    size, fan_out = moves.shape[0], np.diff(moves.indptr)
    sources, targets = owners(fan_out), moves.indices
    tie_breaks = np.random.default_rng(size).random(size)
    cost = np.where(allowed, fan_out * np.bincount(targets, minlength=size) + tie_breaks, np.inf)
    chosen = allowed.copy()
    chosen[np.where(cost[sources] > cost[targets], sources, targets)] = False
    return chosen
