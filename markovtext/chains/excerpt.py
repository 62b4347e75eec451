"""The part of a chain that is shown: all of its rows, or those of its most frequent states."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from markovtext._support.arrays import Floats, Ints, offsets_of, owners, ragged
from markovtext.chains.long_run import LongRun
from markovtext.chains.states import States
from markovtext.errors import MarkovTextError, check_whole
from markovtext.tokens.spelling import BOUNDARY_ID

ENDING = -1  # the target of an entry that is an end


def largest(values: Floats, top: int | None) -> Ints:
    """The places of the `top` largest values, from the largest down. Ties keep their order."""
    if top is not None:
        check_whole("--top", top, 1)
    places = np.arange(len(values))
    if top is not None and top < len(values):
        places = (values >= np.partition(values, -top)[-top]).nonzero()[0]
    return places[np.argsort(-values[places], kind="stable")[:top]]


@dataclass(frozen=True)
class Excerpt:
    """Row i is that of states[i], and owns entries starts[i]:starts[i + 1]."""

    rows: States
    columns: States
    states: Ints
    initial: Floats  # (shown states,)
    starts: Ints
    targets: Ints  # (entries,), numbers in `columns`, ascending within a row; an ENDING comes last
    values: Floats  # (entries,), counts or probabilities
    boundaries: bool

    @classmethod
    def of(
        cls,
        long_run: LongRun,
        rows: States,
        columns: States,
        counts: bool,
        boundaries: bool,
        top: int | None,
    ) -> "Excerpt":
        matrix = long_run.matrix
        if counts and not matrix.counted:
            raise MarkovTextError("a chain that is written by hand has no counts. Drop --counts.")
        if top is not None:
            check_whole("--top", top, 1)
        whole = top is None or top >= matrix.size
        states = np.arange(matrix.size) if whole else largest(long_run.shares, top)
        sizes = np.diff(matrix.starts)[states]
        edges = ragged(matrix.starts[states], sizes)
        edges = edges[np.argsort(owners(sizes) * len(columns) + matrix.targets[edges], stable=True)]
        values = matrix.weights if counts else matrix.probabilities if boundaries else matrix.shares
        targets, values = matrix.targets[edges], values[edges]
        if boundaries:
            ends = (matrix.end_weights if counts else matrix.ends)[states]
            places = sizes.cumsum()[ends > 0]
            targets = np.insert(targets, places, ENDING)
            values, sizes = np.insert(values, places, ends[ends > 0]), sizes + (ends > 0)
        initial = (matrix.initial_weights if counts else matrix.initial)[states]
        return cls(rows, columns, states, initial, offsets_of(sizes), targets, values, boundaries)

    @cached_property
    def names(self) -> list[str]:
        return self.rows.names(self.states)

    @cached_property
    def owners(self) -> Ints:
        """(entries,), the row that each is in."""
        return owners(np.diff(self.starts))

    @cached_property
    def tokens(self) -> Ints:
        """(entries,), the token that each adds."""
        return np.where(self.targets == ENDING, BOUNDARY_ID, self.columns.runs[self.targets, -1])

    def openings(self) -> dict[str, float]:
        pairs = zip(self.names, self.initial.tolist(), strict=True)
        return {name: value for name, value in pairs if value}

    def transitions(self) -> dict[str, dict[str, float]]:
        labels, values = self.rows.labels(self.tokens), self.values.tolist()
        return {
            name: dict(zip(labels[first:end], values[first:end], strict=True))
            for name, (first, end) in zip(self.names, pairwise(self.starts.tolist()), strict=True)
        }
