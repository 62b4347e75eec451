"""Finding remixes: the cheap ways first, then the sure ones, each for a bounded amount of work.

Work is counted and never timed, so a seed gives the same result on any machine.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from markovtext.arrays import Floats, Ints
from markovtext.progress import tracked
from markovtext.remix import failures, proposals
from markovtext.remix.brief import Brief
from markovtext.remix.graph import Graph
from markovtext.remix.guide import Guide, guide_of
from markovtext.remix.listing import every_walk
from markovtext.remix.proposals import Proposal
from markovtext.remix.sieve import Sieve

# Work is in units of about one token drawn in a large batch.
_GLANCE = 20_000
_PATIENCE = 4_000_000
_GUIDED_PATIENCE = 30_000_000
_MOST_AT_ONCE = 600_000


@dataclass(frozen=True)
class Walk:
    """Where a search walks."""

    graph: Graph
    states: Ints  # where a walk may start, distinct
    weights: Floats  # for each of those
    longest: int  # tokens
    usual: int  # tokens in a walk on average, or `longest` if that is not known
    setting: str  # for messages: " at order 2", or nothing
    advice: str  # what would give more remixes
    backwards: Callable[[], tuple[Graph, Ints]] | None = None  # if the chain can run backwards


def search(walk: Walk, brief: Brief, sieve: Sieve, rng: np.random.Generator) -> list[str]:
    running = brief.request.length is not None
    steered = bool(brief.typed_rules)
    first = brief.request.count + (4 if steered or not brief.request.raw else 0)

    def drawn(proposal: Proposal, patience: int, per_remix: int, at_once: int = 64) -> bool:
        batches = _batches(proposal, sieve, min(first, at_once), patience, per_remix, rng)
        for _ in tracked(batches, "Remixing", "remixes", int, sieve.missing):
            pass
        return not sieve.missing

    def listed(graph: Graph | Guide, states: Ints, weights: Floats, room: int) -> bool:
        if running:
            return False
        sieve.forget_failures()
        if (listing := every_walk(graph, states, weights, sieve.hopeful, room)) is None:
            return False
        sieve.offer_all(*listing, rng)
        if sieve.missing:
            raise failures.exhausted(brief, sieve, walk.setting, walk.advice)
        return True

    def guide_for(rules: Brief) -> Guide | None:
        return guide_of(walk.graph, walk.states, walk.weights, rules)

    proposal = proposals.forwards(walk.graph, walk.states, walk.weights, walk.longest, running)
    if brief.required and walk.backwards:
        proposal = (
            proposals.outwards(walk.graph, *walk.backwards(), brief.required, walk.longest)
            or proposal
        )
    free = (walk.graph, walk.states, walk.weights)
    if drawn(proposal, _GLANCE, 300, _MOST_AT_ONCE // (walk.usual + 1) + 1) or listed(
        *free, _GLANCE
    ):
        return sieve.found

    # Go on drawing for about as long as a guide would take to make.
    if drawn(proposal, min(20 * len(walk.graph.tokens), 5 * _PATIENCE), 5_000):
        return sieve.found
    guide = guide_for(brief) if steered else None
    if guide and not len(guide.nodes):
        raise failures.unreachable(brief, guide_for, len(guide.costs), walk.setting, walk.advice)
    if guide:
        steps = 2 * walk.longest + 100 if running else walk.longest
        proposal, free = proposals.guided(guide, steps), (guide, guide.nodes, guide.weights)
    if drawn(proposal, 50 * _GLANCE if guide else _GLANCE, 20_000):
        return sieve.found
    if listed(*free, _PATIENCE + 20 * brief.request.count):
        return sieve.found
    sieve.forget_failures()
    if drawn(proposal, _GUIDED_PATIENCE if steered else _PATIENCE, 200_000):
        return sieve.found
    raise failures.gave_up(brief, sieve, walk.setting, walk.advice)


def _batches(
    proposal: Proposal,
    sieve: Sieve,
    size: int,
    patience: int,
    per_remix: int,
    rng: np.random.Generator,
) -> Iterator[int]:
    """Offer batches until there are enough remixes, or too much work has gone by without one.

    The first batch has `size` tries. Each remix earns `per_remix` more work, but never more than `patience` in hand.
    """
    credit, tries, work, found = patience, 0, 0, 0
    while sieve.missing and credit > 0:
        before = len(sieve.found)
        drafts, spent = proposal(size, rng)
        sieve.offer(drafts)
        gained = len(sieve.found) - before
        yield gained
        tries, work, found = tries + size, work + spent, found + gained
        credit = min(credit - spent + per_remix * gained, patience)
        wanted = 1.05 * sieve.missing * tries / found + 4 if found else 5 * size
        size = int(min(wanted, _MOST_AT_ONCE * tries / work)) + 1
