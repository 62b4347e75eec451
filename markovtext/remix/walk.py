"""Where a search for remixes walks."""

from collections.abc import Callable
from dataclasses import dataclass

from markovtext._support.arrays import Floats, Ints
from markovtext.sampling.graph import Graph
from markovtext.sampling.reversal import Reversal


@dataclass(frozen=True)
class Walk:
    graph: Graph
    states: Ints  # where a walk may start, distinct
    weights: Floats  # for each of those
    longest: int  # tokens
    usual: int  # tokens in a walk on average, or `longest` if that is not known
    order: int | None  # None for a Chain, which has no text
    backwards: Callable[[], Reversal] | None = None  # if the chain can run backwards
