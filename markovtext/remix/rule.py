"""What a rule is. To add one, write a subclass and list it in plan.py."""

from abc import ABC, abstractmethod

import numpy as np

from markovtext._support.arrays import Bools
from markovtext.remix.steering.automaton import Budget, Tracker
from markovtext.sampling.drafts import Drafts


class Rule(ABC):
    name: str  # as in "every candidate breaks ..."
    advice: str  # what to change if it cannot be met, as a sentence with no full stop
    breaks_for_good = False  # a draft that breaks it breaks it however it goes on

    @abstractmethod
    def holds(self, drafts: Drafts) -> Bools:
        """Which drafts obey it. That is its whole definition; the rest only speeds the search."""

    def may_hold(self, beginnings: Drafts) -> Bools:
        """False for the unfinished drafts that no ending can mend."""
        return self.holds(beginnings) if self.breaks_for_good else np.ones(beginnings.size, bool)

    def steering(self) -> Tracker | Budget | None:
        """How a guide can aim at it. With None, it only rejects."""
        return None
