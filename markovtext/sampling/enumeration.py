"""Listing every walk, where there are few. It finds the rare ones, or proves there are none."""

from collections.abc import Callable

import numpy as np

from markovtext._support.arrays import Bools, Floats, Ints
from markovtext.sampling.drafts import Drafts
from markovtext.sampling.graph import Branching
from markovtext.tokens.spelling import BOUNDARY_ID

_STEP = 500  # what one round costs, in tokens, however few walks there are


def every_walk(
    graph: Branching,
    states: Ints,
    weights: Floats,
    hopeful: Callable[[Drafts], Bools],
    room: int,
) -> tuple[Drafts, Floats] | None:
    """The walks whose beginnings are all `hopeful`, with the log of each one's probability.

    None if that means looking at more than `room` tokens.
    """
    paths, logs = np.zeros((len(states), 0), np.int32), np.log(weights)
    finished, finished_logs = [np.zeros(0, np.int32)], [np.zeros(0)]
    while len(states):
        room -= int(graph.fan_out(states).sum()) * (paths.shape[1] + 1) + _STEP
        if room < 0:
            return None
        owner, tokens, targets, probabilities = graph.branches(states)
        paths = np.column_stack([paths[owner], tokens]).astype(np.int32)
        logs, going = logs[owner] + np.log(probabilities), tokens != BOUNDARY_ID
        finished.append(paths[~going].ravel())
        finished_logs.append(logs[~going])
        if going.any():
            going[going] = hopeful(Drafts.of(np.pad(paths[going], ((0, 0), (0, 1))).ravel()))
        paths, logs, states = paths[going], logs[going], targets[going]
    return Drafts.of(np.concatenate(finished)), np.concatenate(finished_logs)
