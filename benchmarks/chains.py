"""Steady states, sampling and decoding, beside PyDTMC and hmmlearn.

PyDTMC pins old libraries, so it runs in a process of its own: PYDTMC_PYTHON names the interpreter
of a virtual environment that has it.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import markovtext
from benchmarks import texts
from benchmarks.measure import Row, best, best_of_turns, process, race, seconds, skipped
from markovtext import Chain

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


def _steady_state_of_brown() -> Row:
    texts.brown_sentences()  # which writes the file

    def train() -> markovtext.Model:
        return markovtext.train(text, order=1, tokenizer="whitespace")

    text = (texts.FOLDER / "brown.txt").read_text("utf-8")
    models = [train() for _ in range(4)]  # a fresh one each time, so that nothing is cached
    work = f"`matrix().steady_state()` on brown, {len(models.pop().matrix().states):,} states"
    return Row(work, seconds(best(lambda: models.pop().matrix().steady_state(), len(models))))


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
    yield race(solving, best(lambda: Chain(moves).steady_state(), 5), "PyDTMC", solved)
    yield race(sampling, best(lambda: Chain(moves).sample(STEPS, seed=1)), "PyDTMC", sampled)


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
            repeats=2,
        )
        work = f"Viterbi and forward over {OBSERVATIONS:,} observations, {size} hidden states"
        return race(work, ours, "hmmlearn", theirs)

    yield from map(row, (3, 10, 50))


def _random_rows(rows: int, columns: int) -> np.ndarray:
    weights = np.random.default_rng(0).random((rows, columns))
    return weights / weights.sum(axis=1, keepdims=True)
