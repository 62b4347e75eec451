"""From a model or a chain, and what the caller asks for, to a search."""

import logging
from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from markovtext._support.arrays import Floats, Ints
from markovtext.errors import MarkovTextError, UsageError, plural
from markovtext.ngrams.counting import Counts, count, weighted_counts
from markovtext.ngrams.trie import MISSING, ROOT
from markovtext.remix.collector import Sieve
from markovtext.remix.contradictions import check_rules, check_text
from markovtext.remix.copies import CopyIndex
from markovtext.remix.cutting import CUT_LENGTH, cut_up, is_endless
from markovtext.remix.failures import ways_to_more
from markovtext.remix.phrases import among
from markovtext.remix.plan import Brief, brief_of
from markovtext.remix.request import RemixOptions, Request, request_of
from markovtext.remix.search import Search
from markovtext.remix.tracing import Tracer
from markovtext.remix.walk import Walk
from markovtext.sampling.graph import Graph
from markovtext.sampling.reversal import Reversal
from markovtext.sampling.sampler import Seed, generator
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.corpus import Corpus
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.vocabulary import Vocabulary

logger = logging.getLogger("markovtext")

Shares = tuple[float, ...] | None

_LONGEST_OF_A_CHAIN = 100_000  # tokens


class TextRemixer:
    """Remixes one text, and keeps what a later request may need again."""

    def __init__(self, corpus: Corpus, counts: Counts, copies: Callable[[], CopyIndex]) -> None:
        self._corpus, self._counts, self._copies = corpus, counts, copies
        self._graph = lru_cache(maxsize=4)(self._make_graph)
        self._backwards = lru_cache(maxsize=2)(self._make_backwards)
        self._search = cache(partial(CaselessIndex, corpus.vocabulary))

    def remixes(self, count: int, order: int, seed: Seed, options: RemixOptions) -> list[str]:
        request, rng = request_of(count, options), generator(seed)
        brief = brief_of(request, self._corpus.vocabulary, self._search)
        text_rules = brief.text_rules(self._copies, self._way_to_new(order))
        check_rules(brief, text_rules)
        check_text(brief, self._counts.trie, order, self._search)
        walker = self._cut if is_endless(self._corpus) and not request.length else self
        walk = walker._walk(brief, order)
        checks = brief.own_rules(walk.longest) + text_rules
        dress = partial(self._tracer.traced, brief.prompt) if request.trace else None
        return Search(walk, brief, Sieve(brief, checks, dress), rng).remixes()

    def _way_to_new(self, order: int) -> str:
        corpus = self._corpus
        is_list = len(corpus.tokens) < 2.5 * corpus.sequences  # mostly one token and its boundary
        if is_list and corpus.vocabulary.tokenizer.unit == "word":
            return "For a list of names, use --unit char"
        return ways_to_more(order)

    def _walk(self, brief: Brief, order: int) -> Walk:
        request = brief.request
        graph = self._graph(order, request.weights, request.temperature)
        states, weights = np.array([graph.start]), np.ones(1)
        if len(brief.prompt.ids):
            states, weights = self._after_prompt(
                brief, self._graph(order, request.weights, 1), order
            )
        reversible = not (len(brief.prompt.ids) or request.length or request.temperature != 1)
        backwards = partial(self._backwards, order, request.weights) if reversible else None
        mean = 0 if is_endless(self._corpus) else len(self._corpus.tokens) // self._corpus.sequences
        longest = brief.longest(20 * mean)
        usual = mean if mean and reversible else longest
        return Walk(graph, states, weights, longest, usual, order, backwards)

    def _after_prompt(self, brief: Brief, graph: Graph, order: int) -> tuple[Ints, Floats]:
        """The states for the longest known ending of the prompt, in each case that it has."""
        context = [np.array([BOUNDARY_ID]), *brief.prompt.variants]
        for length in range(min(order, len(context)), 0, -1):
            rows = context[-length] + np.int64(ROOT + 1)
            for tokens in context[len(context) - length + 1 :]:
                pairs = rows.repeat(len(tokens)), np.tile(tokens, len(rows))
                rows = self._counts.trie.children(*pairs)
                rows = rows[rows != MISSING]
            weights = graph.weights_of(rows).astype(np.float64)
            if weights.any():
                return rows[weights > 0], weights[weights > 0]
        return np.array([ROOT]), np.ones(1)

    def _make_graph(self, order: int, shares: Shares, temperature: float) -> Graph:
        if temperature != 1:
            return self._graph(order, shares, 1).tempered(temperature)
        graph = Graph.of_counts(self._counts, order)
        if shares is None:
            return graph
        corpus = self._corpus
        sizes = np.diff(corpus.source_starts, append=np.int64(len(corpus.tokens)))
        if len(shares) != len(sizes):
            raise UsageError(
                f"--weights has {plural(len(shares), 'number')}, but the text came from "
                f"{plural(len(sizes), 'source')}. Give one weight for each source."
            )
        # Each token counts for its source's share divided by its source's size.
        scales = np.array(shares) / max(shares) * len(corpus.tokens) / np.maximum(sizes, 1)
        if not (scales * sizes).any():
            raise UsageError("--weights gives all the weight to empty text. Weight another source.")
        by_token = np.append(0, scales.repeat(sizes))
        return graph.reweighted(weighted_counts(self._counts.trie, order, corpus.tokens, by_token))

    def _make_backwards(self, order: int, shares: Shares) -> Reversal:
        trie = self._counts.trie
        used = [*map(trie.opening, range(2, order + 1)), trie.level(order + 1)]
        edges = np.concatenate([np.arange(rows.start, rows.stop) for rows in used])
        return Reversal.of(self._graph(order, shares, 1), edges)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._corpus, self._copies())

    @cached_property
    def _cut(self) -> "TextRemixer":
        vocabulary = self._corpus.vocabulary
        logger.warning(
            "The text has almost no ends, so remixes start and stop at cuts made about every "
            "%d tokens. --length N gives running text of any length.",
            CUT_LENGTH[vocabulary.tokenizer.unit],
        )
        corpus = cut_up(self._corpus)
        counts = count(corpus.tokens, len(vocabulary), self._counts.trie.order)
        return TextRemixer(corpus, counts, self._copies)


def chain_remixes(
    graph: Graph,
    vocabulary: Vocabulary,
    can_end: bool,
    count: int,
    seed: Seed,
    options: RemixOptions,
) -> list[str]:
    """Remixes of a Chain. It has no text to be compared with, so they need not be new."""
    request, rng = request_of(count, options), generator(seed)
    _check_for_chain(request, can_end)
    brief = brief_of(request, vocabulary, partial(CaselessIndex, vocabulary))
    check_rules(brief)
    states, weights = np.array([graph.start]), np.ones(1)
    if brief.prompt.variants:
        edges = among(graph.tokens, brief.prompt.variants[-1]).nonzero()[0]
        if len(edges):
            states = np.unique(graph.targets(edges))
            weights = np.ones(len(states))
    graph = graph if request.temperature == 1 else graph.tempered(request.temperature)
    longest = brief.longest(_LONGEST_OF_A_CHAIN)
    walk = Walk(graph, states, weights, longest, longest, None)
    return Search(walk, brief, Sieve(brief, brief.own_rules(walk.longest), None), rng).remixes()


def _check_for_chain(request: Request, can_end: bool) -> None:
    if request.weights or request.trace or request.max_copy:
        raise UsageError("--weights, --trace and --max-copy need a text, and this is a chain.")
    if not can_end and request.length is None:
        raise MarkovTextError(
            "this chain can go on for ever, so a remix needs --length. Try --length 10."
        )
