"""Steady states, sampling and decoding, beside PyDTMC and hmmlearn.

PyDTMC pins old libraries, so it runs in a process of its own: PYDTMC_PYTHON names the interpreter
of a virtual environment that has it.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

import markovtext
from benchmarks import texts
from benchmarks.measure import (
    MARKOVTEXT,
    Row,
    best,
    best_of_turns,
    best_processes,
    process,
    race,
    seconds,
    skipped,
)
from markovtext import Chain
from markovtext._support.arrays import Floats

STATES, STEPS, OBSERVATIONS = 1_000, 1_000_000, 100_000

_PYDTMC = """
import sys, time
import numpy as np
from pydtmc import MarkovChain

moves = np.load(sys.argv[1])
began = time.perf_counter()
chain = MarkovChain(moves)
steady = chain.pi[0]
solved = time.perf_counter()
chain.simulate(int(sys.argv[2]), seed=1)
print(solved - began, time.perf_counter() - solved, *steady)
"""


def rows() -> Iterator[Row]:
    yield _steady_state_of_brown()
    yield from _beside_pydtmc()
    yield from _beside_hmmlearn()
    yield from _other_calls()
    yield from _commands()


def _steady_state_of_brown() -> Row:
    texts.brown_sentences()  # which writes the file

    def train() -> markovtext.Model:
        return markovtext.train(text, order=1, tokenizer="whitespace")

    text = (texts.FOLDER / "brown.txt").read_text("utf-8")
    models = [train() for _ in range(5)]  # a fresh one each time, so that nothing is cached
    work = f"`matrix().steady_state()` on brown, {len(train().matrix().states):,} states"
    ours, training = best_of_turns(lambda: models.pop().matrix().steady_state(), train, repeats=5)
    return race(work, ours, "training", training, 2)


def _beside_pydtmc() -> Iterator[Row]:
    solving = f"Build a dense chain of {STATES:,} states and find its steady state"
    sampling = f"Sample {STEPS:,} steps of that chain"
    python = os.environ.get("PYDTMC_PYTHON")
    if not python:
        reason = "set PYDTMC_PYTHON to the python of a virtual environment that has PyDTMC"
        yield from (skipped(work, reason) for work in (solving, sampling))
        return
    moves = _random_rows(STATES, STATES)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "moves.npy", moves)
        output = process([python, "-c", _PYDTMC, path, STEPS]).output
    solved, sampled, *steady = map(float, output.split())
    np.testing.assert_allclose([*Chain(moves).steady_state().values()], steady)
    yield race(solving, best(lambda: Chain(moves).steady_state(), 5), "PyDTMC", solved, 40)
    yield race(sampling, best(lambda: Chain(moves).sample(STEPS, seed=1)), "PyDTMC", sampled, 15)


def _beside_hmmlearn() -> Iterator[Row]:
    try:
        from hmmlearn.hmm import CategoricalHMM
    except ImportError:
        yield skipped("Decode hidden states", "hmmlearn is not installed")
        return
    seen = np.random.default_rng(1).integers(5, size=(OBSERVATIONS, 1))

    def row(size: int) -> Row:
        peer = CategoricalHMM(size)
        peer.startprob_ = np.full(size, 1 / size)
        peer.transmat_, peer.emissionprob_ = _random_rows(size, size), _random_rows(size, 5)
        emissions = {state: dict(enumerate(row)) for state, row in enumerate(peer.emissionprob_)}
        chain = Chain(peer.transmat_, emissions=emissions)
        ours, theirs = best_of_turns(
            lambda: chain.decode(seen[:, 0]),
            lambda: (peer.decode(seen), peer.score(seen)),
            repeats=3,
        )
        work = f"Viterbi and forward over {OBSERVATIONS:,} observations, {size} hidden states"
        return race(work, ours, "hmmlearn", theirs)

    yield from map(row, (3, 10, 50))


def _other_calls() -> Iterator[Row]:
    size, rng = 53_000, np.random.default_rng(1)
    edges = (np.arange(size).repeat(8), rng.integers(size, size=8 * size))
    tangle = sparse.coo_array((_random_rows(size, 8).ravel(), edges), shape=(size, size))
    line = sparse.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(size, size)).tolil()
    line[0, 0] = line[-1, -1] = 0.5
    small = _random_rows(3, 3)
    for work, call in {
        "Forecast a billion steps on 3 states": lambda: Chain(small).forecast(steps=10**9),
        f"Build and solve {size:,} random sparse states": lambda: Chain(tangle).steady_state(),
        f"Build and solve a line of {size:,} states": lambda: Chain(line).steady_state(),
    }.items():
        yield Row(work, seconds(best(call)))


def _commands() -> Iterator[Row]:
    for words in ("matrix", "matrix --format json", "steady", "forecast --steps 100", "paths"):
        (elapsed,) = best_processes([MARKOVTEXT, *words.split(), texts.book()], repeats=3)
        yield Row(f"`markovtext {words}` on the book, whole process", seconds(elapsed))


def _random_rows(rows: int, columns: int) -> Floats:
    weights = np.random.default_rng(0).random((rows, columns))
    return weights / weights.sum(axis=1, keepdims=True)
