"""A lattice crossed with a model. A state is a node, with what the model remembers on arrival."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from markovtext._support.arrays import Floats, Ints, offsets_of, ragged, run_starts
from markovtext.decoding.lattice import IMPOSSIBLE, LN_10, Lattice
from markovtext.errors import MarkovTextError
from markovtext.ngrams.trie import ROOT
from markovtext.scoring.scorer import Scorer
from markovtext.tokens.spelling import BOUNDARY_ID

MOST_MOVES = 10_000_000

# A state's key holds its node, then how many tokens of context a fragment still lacks (4 bits),
# then its row in the trie (32 bits). Sorted keys are therefore in the order of the nodes.
_NODE_SHIFT, _LACKING_SHIFT = 36, 32


@dataclass(frozen=True)
class Trellis:
    """State 0 is the start. A state has one move for each arc of its node, in the same order."""

    lattice: Lattice
    firsts: Ints  # (nodes + 1,); node n has the states firsts[n]:firsts[n + 1]
    moves: Ints  # (states + 1,); state s has the moves moves[s]:moves[s + 1]
    targets: Ints  # (moves,), states
    log10: Floats  # (moves,), prior times likelihood

    def backwards(self, values: Floats) -> Iterator[tuple[int, slice, Floats]]:
        """Each node from the last, its states, and (states, arcs): each move plus the value of
        the state that it leads to. The caller fills in `values` for those states as it goes."""
        firsts, moves = self.firsts.tolist(), self.moves[self.firsts].tolist()
        for node in reversed(range(len(self.lattice.by_label))):
            states, own = slice(*firsts[node : node + 2]), slice(*moves[node : node + 2])
            onward = self.log10[own] + values[self.targets[own]]
            yield node, states, onward.reshape(states.stop - states.start, -1)

    def total(self) -> float:
        """The log10 of the sum over all paths: the probability of the evidence."""
        totals = np.zeros(len(self.moves) - 1)
        for _, states, onward in self.backwards(totals):
            totals[states] = np.logaddexp.reduce(onward * LN_10, 1) / LN_10
        return float(totals[0])


def trellis_of(lattice: Lattice, scorer: Scorer, whole: bool) -> Trellis:
    """Follow every arc from every new state, until no state is new.

    From the start alone, that takes a round for each token of the text. So every node is also
    entered with no context. The model forgets, and these walks meet the true ones in a few rounds.
    """
    start = scorer.order << _LACKING_SHIFT if scorer.fragment else scorer.start
    degrees = np.diff(lattice.starts)
    new = np.arange(len(degrees)) << _NODE_SHIFT
    new[0] = start
    keys, rounds, count = new, [], 0
    while len(new):
        nodes = new >> _NODE_SHIFT
        sizes = degrees[nodes]
        count += int(sizes.sum())
        if count > MOST_MOVES:
            raise MarkovTextError(
                f"there are more than {MOST_MOVES:,} pairs of a context and a token to weigh, "
                "which is the limit. Use a lower --order, or fewer alternatives."
            )
        arcs = ragged(lattice.starts[nodes], sizes)
        log10, reached = _advanced(scorer, new.repeat(sizes), lattice.tokens[arcs], whole)
        reached |= lattice.targets[arcs] << _NODE_SHIFT
        rounds.append((new, sizes, reached, log10 + lattice.log10[arcs]))
        new = np.sort(reached[keys.take(keys.searchsorted(reached), mode="clip") != reached])
        new = new[run_starts(new)]
        keys = np.sort(np.append(keys, new))
    found, sizes, reached, log10 = map(np.concatenate, zip(*rounds, strict=True))
    # The moves are in the order in which their states were found. Put them in that of the keys.
    order = found.argsort(kind="stable")
    moves = ragged(offsets_of(sizes)[order], sizes[order])
    firsts = keys.searchsorted(np.arange(len(degrees) + 1) << _NODE_SHIFT)
    targets = keys.searchsorted(reached[moves])
    return Trellis(lattice, firsts, offsets_of(sizes[order]), targets, log10[moves])


def _advanced(scorer: Scorer, keys: Ints, tokens: Ints, whole: bool) -> tuple[Floats, Ints]:
    """The log10 of each token in its state, and the key that it leads to, without the node."""
    lacking, rows = np.divmod(keys & (1 << _NODE_SHIFT) - 1, 1 << _LACKING_SHIFT)
    log10, reached = scorer.backoff(scorer.order).advance(rows, tokens)
    if scorer.fragment:
        for lack in set(lacking[lacking > 0].tolist()):
            early = lacking == lack
            lower = scorer.after(scorer.order - lack)
            log10[early] = lower.advance(rows[early], tokens[early])[0]
        reached = reached | np.maximum(lacking - 1, 0) << _LACKING_SHIFT
    ended = tokens == BOUNDARY_ID
    reached[ended] = ROOT  # so that all paths meet in one last state
    if not whole:
        log10[ended] = 0
    return np.maximum(log10, IMPOSSIBLE), reached.astype(np.int64)
