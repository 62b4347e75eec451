"""Finding remixes: the cheap ways first, then the sure ones, each for a bounded amount of work.

Work is counted and never timed, so a seed gives the same result on any machine. Its unit is about
one token drawn in a large batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from markovtext._support.progress import tracked
from markovtext.remix import failures, proposals
from markovtext.remix.collector import Sieve
from markovtext.remix.plan import Brief
from markovtext.remix.proposals import Proposal
from markovtext.remix.steering.guide import Guide, guide_of
from markovtext.remix.walk import Walk
from markovtext.sampling.enumeration import every_walk

_GLANCE = 20_000
_PATIENCE = 4_000_000
_STEERED_PATIENCE = 30_000_000
_MOST_AT_ONCE = 600_000


@dataclass(frozen=True)
class Search:
    walk: Walk
    brief: Brief
    sieve: Sieve
    rng: np.random.Generator

    def remixes(self) -> list[str]:
        walk, steered, found = self.walk, bool(self.brief.typed_rules), self.sieve.found
        proposal = self._unguided()
        if self._drawn(proposal, _GLANCE, 300, _MOST_AT_ONCE // (walk.usual + 1) + 1):
            return found
        if self._listed(None, _GLANCE):
            return found
        # Go on drawing for about as long as a guide would take to make.
        if self._drawn(proposal, min(20 * len(walk.graph.tokens), _STEERED_PATIENCE), 5_000):
            return found

        guide = self._guide(self.brief) if steered else None
        if guide and not len(guide.nodes):
            raise failures.unreachable(self.brief, self._guide, len(guide.costs), walk.order)
        if guide:
            # Running text also takes a step at each end, which may come after every token.
            proposal = proposals.guided(guide, walk.longest * (10 if self._running else 1) + 100)
            if self._drawn(proposal, 50 * _GLANCE, 20_000):
                return found
        if self._listed(guide, _PATIENCE + 20 * self.brief.request.count):
            return found
        self.sieve.forget_failures()
        if self._drawn(proposal, _STEERED_PATIENCE if steered else _PATIENCE, 200_000):
            return found
        raise failures.gave_up(self.brief, self.sieve, walk.order)

    @property
    def _running(self) -> bool:
        return self.brief.request.length is not None

    def _unguided(self) -> Proposal:
        walk, required = self.walk, self.brief.required
        outwards = None
        if required and walk.backwards:
            outwards = proposals.outwards(walk.graph, walk.backwards(), required, walk.longest)
        return outwards or proposals.forwards(
            walk.graph, walk.states, walk.weights, walk.longest, self._running
        )

    def _guide(self, brief: Brief) -> Guide | None:
        return guide_of(self.walk.graph, self.walk.states, self.walk.weights, brief)

    def _drawn(self, proposal: Proposal, patience: int, per_remix: int, at_once: int = 64) -> bool:
        """Whether drawing gave all that are wanted. The first batch has at most `at_once` tries."""
        spare = 0 if self.brief.request.raw and not self.brief.typed_rules else 3
        size = min(self.sieve.missing + spare, at_once)
        batches = self._batches(proposal, size, patience, per_remix)
        for _ in tracked(batches, "Remixing", "remixes", int, self.sieve.missing):
            pass
        return not self.sieve.missing

    def _batches(
        self, proposal: Proposal, size: int, patience: int, per_remix: int
    ) -> Iterator[int]:
        """Offer batches until there are enough remixes, or too much work has gone by without one.

        Each remix earns `per_remix` more work, but never more than `patience` in hand.
        """
        sieve, credit, tries, work, found = self.sieve, patience, 0, 0, 0
        while sieve.missing and credit > 0:
            before = len(sieve.found)
            drafts, spent = proposal(size, self.rng)
            sieve.offer(drafts)
            gained = len(sieve.found) - before
            yield gained
            tries, work, found = tries + size, work + spent, found + gained
            credit = min(credit - spent + per_remix * gained, patience)
            wanted = 1.05 * sieve.missing * tries / found + 4 if found else 5 * size
            size = int(min(wanted, _MOST_AT_ONCE * tries / work)) + 1

    def _listed(self, guide: Guide | None, room: int) -> bool:
        """Whether all the walks could be listed. If they are too few, that is a proof."""
        walk, sieve = self.walk, self.sieve
        if self._running:
            return False
        sieve.forget_failures()
        if guide:
            listing = every_walk(guide, guide.nodes, guide.weights, sieve.hopeful, room)
        else:
            listing = every_walk(walk.graph, walk.states, walk.weights, sieve.hopeful, room)
        if listing is None:
            return False
        sieve.offer_all(*listing, self.rng)
        if sieve.missing:
            raise failures.exhausted(self.brief, sieve, walk.order)
        return True
