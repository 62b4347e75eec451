"""A Markov chain that can be looked at and reasoned about."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from markovtext._support.arrays import Floats
from markovtext.chains import hidden, scoring
from markovtext.chains.excerpt import Excerpt, largest
from markovtext.chains.forecasting import distribution_after
from markovtext.chains.hidden import Decoding, Emissions, Observations
from markovtext.chains.limits import MOST_DENSE, MOST_PATHS, MOST_STEPS
from markovtext.chains.long_run import LongRun, Steady, bits
from markovtext.chains.matrix import Matrix
from markovtext.chains.paths import likeliest_paths, step_probabilities
from markovtext.chains.states import Name, State, States
from markovtext.chains.written import written_distribution, written_emissions, written_matrix
from markovtext.choices import MOST_LENGTH
from markovtext.errors import MarkovTextError, UsageError, check_whole, plural
from markovtext.sampling.graph import Graph
from markovtext.sampling.sampler import Seed, generator, runs, walks
from markovtext.scoring.results import Score
from markovtext.tokens.spelling import END
from markovtext.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from markovtext.chains.matrix import Sparse
    from markovtext.remix.request import RemixOptions

Rows = Mapping[Any, Mapping[Any, Any]]
Start = State | Mapping[Any, float] | None  # one state, or a probability for each of several


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Chain:
    """States, the probabilities of moving between them, and those of starting and ending.

    `transitions` is {state: {next state: probability}}, or a square NumPy or SciPy matrix whose
    rows `states` names. An empty row is an end. `initial` is uniform if it is left out. With
    `emissions`, {state: {observation: probability}}, the states are hidden. A Chain never changes.
    """

    matrix: Matrix
    rows: States
    columns: States  # the same as `rows`, but at order 0 there is one row and a column a token
    hidden: Emissions | None

    def __init__(
        self,
        transitions: "Rows | ArrayLike | Sparse",
        initial: Mapping[Any, Any] | ArrayLike | None = None,
        emissions: Rows | None = None,
        *,
        states: Iterable[Name] | None = None,
    ) -> None:
        matrix, rows = written_matrix(transitions, initial, states)
        emitted = None if emissions is None else written_emissions(emissions, rows.all_names)
        vars(self).update(matrix=matrix, rows=rows, columns=rows, hidden=emitted)

    @classmethod
    def of_text(cls, matrix: Matrix, rows: States, columns: States, graph: Graph) -> Self:
        """From parts that need no checking. Users call `Model.matrix`."""
        chain = cls.__new__(cls)
        vars(chain).update(matrix=matrix, rows=rows, columns=columns, hidden=None, graph=graph)
        return chain

    @property
    def order(self) -> int:
        return self.rows.order

    @property
    def states(self) -> list[str]:
        return self.rows.all_names.copy()

    @property
    def initial(self) -> dict[str, float]:
        """The states that a walk can start in."""
        states = self.matrix.initial.nonzero()[0]
        return dict(zip(self.rows.names(states), self.matrix.initial[states].tolist(), strict=True))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.rows.vocabulary

    @cached_property
    def graph(self) -> Graph:
        return self.matrix.graph()

    @cached_property
    def can_end(self) -> bool:
        """Whether a walk from the initial distribution ends with probability 1."""
        return self.long_run.always_ends

    @cached_property
    def long_run(self) -> LongRun:
        return LongRun(self.matrix)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows.all_names)

    def __contains__(self, state: State) -> bool:
        return self.rows.named(state) is not None

    def __getitem__(self, pair: tuple[State, State]) -> float:
        """chain[a, b] is b's share of what follows a, and chain[a, END] the chance of ending."""
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UsageError('give a state and what follows it, as in chain["red", "car"].')
        source = self.rows.find(pair[0])
        if pair[1] == END:
            return float(self.matrix.ends[source])
        target = self.columns.following(self.rows.runs[source].tolist(), pair[1])
        return 0.0 if target is None else self.matrix.share(source, target)

    def info(self) -> dict[str, Any]:
        """Its sizes, and what kind of chain it is."""
        sizes = {"states": self.matrix.size, "transitions": len(self.matrix.targets)}
        kind = {"hidden": self.hidden is not None, "can_end": self.can_end}
        return {"order": self.order} | sizes | kind

    def excerpt(
        self, counts: bool = False, boundaries: bool = False, top: int | None = None
    ) -> Excerpt:
        return Excerpt.of(self.long_run, self.rows, self.columns, counts, boundaries, top)

    def to_dict(
        self, *, counts: bool = False, boundaries: bool = False, top: int | None = None
    ) -> dict[str, Any]:
        """What `matrix --format json` prints."""
        shown = self.excerpt(counts, boundaries, top)
        whole = {
            "order": self.order,
            "initial": shown.openings(),
            "transitions": shown.transitions(),
        }
        if self.hidden:
            whole["emissions"] = dict(zip(shown.names, self.hidden.rows(shown.states), strict=True))
        return whole

    def to_numpy(self) -> Floats:
        """The values of chain[a, b], with rows and columns in the order of `states`."""
        if self.matrix.size > MOST_DENSE:
            raise MarkovTextError(
                f"the chain has {self.matrix.size:,} states, and a dense matrix may have "
                f"{MOST_DENSE:,}. Use to_scipy()."
            )
        return self.matrix.dense(self.matrix.shares, len(self.columns))

    def to_scipy(self) -> "Sparse":
        """The same as a sparse array."""
        return self.matrix.sparse(self.matrix.shares, len(self.columns)).sorted_indices()

    def sample(self, length: int | None = None, seed: Seed = None) -> list[str]:
        """A walk of `length` tokens that starts anew at each end, or else one walk to its end."""
        start, rng = np.array([self.graph.start]), generator(seed)
        if length is not None:
            check_whole("length", length, 0, MOST_LENGTH)
            return self.rows.labels(runs(self.graph, start, int(length), rng).tokens[:-1])
        if self.can_end:
            tokens = walks(self.graph, start, MOST_LENGTH + 1, rng).tokens[:-1]
            if len(tokens) <= MOST_LENGTH:
                return self.rows.labels(tokens)
        raise MarkovTextError("a walk on this chain may go on and on. Give sample() a length.")

    def remix(self, *, seed: Seed = None, **rules: "Unpack[RemixOptions]") -> str:
        return self.remixes(1, seed=seed, **rules)[0]

    def remixes(
        self, count: int = 1, *, seed: Seed = None, **rules: "Unpack[RemixOptions]"
    ) -> list[str]:
        from markovtext.remix.remixer import chain_remixes

        return chain_remixes(self.graph, self.vocabulary, self.can_end, count, seed, rules)

    def probability(self, path: str | Sequence[Name]) -> float:
        """That a walk starts with these tokens. With END last, that it is exactly these."""
        tokens = self.rows.tokens(path)
        return math.prod(step_probabilities(self.graph, self.rows, tokens), start=1.0)

    def score(self, text: str | Sequence[str], fragment: bool = False) -> Score:
        """Of a whole path, with its end if the chain has ends. A fragment's first state is given.

        For a hidden chain the text is observations, and a fragment starts in the steady state.
        """
        ended = self.matrix.has_ends and not fragment
        if self.hidden:
            initial = self.long_run.shares if fragment else self.matrix.initial
            return scoring.of_observations(self.matrix, self.hidden, initial, text, ended)
        return scoring.of_path(self.graph, self.rows, text, fragment, ended)

    def paths(self, top: int = 10) -> list[tuple[list[str], float]]:
        """The likeliest walks from the start to an end, each with its probability."""
        check_whole("--top", top, 1, MOST_PATHS)
        if not (found := likeliest_paths(self.graph, top) if self.matrix.has_ends else []):
            raise MarkovTextError(
                "no walk on this chain ends, so it has no paths to list. An empty row, X = {}, "
                "makes a state an end."
            )
        return [(self.rows.labels(np.array(path, np.int32)), chance) for path, chance in found]

    def starting_at(self, start: Start) -> Floats:
        """(states,), the distribution that `start` stands for. None is the initial one."""
        if start is None:
            return self.matrix.initial
        if isinstance(start, Mapping):
            names = self.rows.all_names
            given = {names[self.rows.find(state)]: share for state, share in start.items()}
            return written_distribution(given, names, "start")
        return np.eye(1, self.matrix.size, self.rows.find(start)).ravel()

    def forecast(
        self, start: Start = None, steps: int = 1, *, top: int | None = None
    ) -> dict[str, float]:
        """The distribution after `steps`, from a state, a distribution or the initial one."""
        check_whole("--steps", steps, 0, MOST_STEPS)
        shares = self.starting_at(start)
        if not self.order:  # nothing is remembered, so every step is like the long run
            return self.steady_state(top=top)
        return self._named(distribution_after(self.long_run, shares, int(steps)), top)

    def steady_state(self, *, top: int | None = None) -> dict[str, float]:
        """The share of its time that a walk spends in each state, in the long run."""
        self.long_run.note_classes()
        return self._named(self.long_run.shares if self.order else self.matrix.shares, top)

    def steady(self, *, top: int | None = None) -> Steady:
        """The steady state, and what kind of chain this is."""
        shares, run = self.steady_state(top=top), self.long_run
        if not self.order:
            return Steady(shares, True, 1, 1, float(bits(self.matrix.shares).sum()))
        return Steady(shares, run.irreducible, run.closed_classes, run.period, run.entropy_rate)

    def decode(self, observations: Observations) -> Decoding:
        """The likeliest hidden states behind the observations, and how likely those are."""
        if not self.hidden:
            raise MarkovTextError(
                "this chain has no hidden states to decode. Use a chain file that has an "
                "[emissions] table, such as example:clothes."
            )
        return hidden.decoded(self.matrix, self.hidden, observations, self.rows.all_names)

    def __repr__(self) -> str:
        states = plural(self.matrix.size, "hidden state" if self.hidden else "state")
        edges = plural(len(self.matrix.targets), "transition")
        return f"<Chain of order {self.order}: {states}, {edges}>"

    def _repr_html_(self) -> str:
        from markovtext.display.notebook import chain_html

        return chain_html(self)

    def _named(self, shares: Floats, top: int | None) -> dict[str, float]:
        if top is None:
            return dict(zip(self.columns.all_names, shares.tolist(), strict=True))
        states = largest(shares, top)
        return dict(zip(self.columns.names(states), shares[states].tolist(), strict=True))
