"""Timing, and the rows that benchmarks report."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

MARKOVTEXT = str(Path(sys.executable).with_name("markovtext"))
HEADER = ("Work", "markovtext", "Peer", "Result")


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""  # the peer's name and figure, or whatever ours is compared with
    result: str = ""  # such as "12× faster"


def race(work: str, ours: float, peer: str, theirs: float) -> Row:
    """A row for two times in seconds."""
    ratio = _digits(max(ours, theirs) / min(ours, theirs))
    result = f"{ratio}× {'faster' if ours <= theirs else 'slower'}"
    return Row(work, seconds(ours), f"{peer}: {seconds(theirs)}", result)


def skipped(work: str, reason: str) -> Row:
    return Row(work, f"not run: {reason}")


def best(work: Callable[[], object], repeats: int = 3) -> float:
    """The least seconds of several runs, since noise only ever adds."""
    return min(timed(work) for _ in range(repeats))


def best_of_turns(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """`best` for each, taking turns, so that a slow spell of the machine hits all alike."""
    rounds = [[timed(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def timed(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def each_timed(work: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return times


class Run(NamedTuple):
    seconds: float
    peak: int  # bytes
    output: str


def process(command: Sequence[object]) -> Run:
    """Run a whole process, which must succeed."""
    os.sync()  # or it would pay for what the one before it wrote
    # A child's peak counts its parent's memory at the fork, so a small process stands between.
    watched = [sys.executable, "-S", "-c", _WATCHER, *map(str, command)]
    done = subprocess.run(watched, capture_output=True, text=True, check=True)
    elapsed, kilobytes = done.stderr.split()[-2:]
    return Run(
        float(elapsed), int(kilobytes) * (1 if sys.platform == "darwin" else 1024), done.stdout
    )


def best_processes(*commands: Sequence[object], repeats: int = 5) -> list[float]:
    """The least seconds of each whole process, taking turns."""
    rounds = [[process(command).seconds for command in commands] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def seconds(value: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if value >= size:
            return f"{_digits(value / size)} {unit}"
    return f"{_digits(value * 1e6)} µs"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


_WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(" ", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""
