"""Bayes' rule."""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any, SupportsFloat, TypeVar

from markovtext.errors import MarkovTextError, UsageError

Cause = TypeVar("Cause", bound=Hashable)


def posterior(
    priors: Mapping[Cause, SupportsFloat], likelihoods: Mapping[Cause, SupportsFloat]
) -> dict[Cause, float]:
    """P(cause | evidence), likeliest first, from P(cause) and P(evidence | cause).

    Only ratios matter, so counts will do for the priors.
    """
    before, given = weights("prior", priors), weights("likelihood", likelihoods)
    for cause in [*before, *given]:
        if cause not in before or cause not in given:
            lacking = "likelihood" if cause in before else "prior"
            raise MarkovTextError(f"{cause!r} has no {lacking}. Give it one, even if that is 0.")
    # As fractions, products of tiny or huge numbers neither vanish nor overflow.
    products = {cause: Fraction(before[cause]) * Fraction(given[cause]) for cause in before}
    total = sum(products.values())
    if not total:
        raise MarkovTextError(
            "the evidence has probability 0. Give some cause a prior and a likelihood above 0."
        )
    ranked = sorted(products, key=products.__getitem__, reverse=True)
    return {cause: float(products[cause] / total) for cause in ranked}


def weights(kind: str, numbers: Mapping[Cause, Any]) -> dict[Cause, float]:
    """The numbers as floats. Each must be finite and not negative."""
    if not isinstance(numbers, Mapping):
        raise UsageError(f"expected a dict that gives each name its {kind}, not {numbers!r:.60}.")
    for name, number in numbers.items():
        if not is_weight(number):
            raise UsageError(
                f"the {kind} of {name!r} must be a number of 0 or more, not {number!r:.60}."
            )
    return {name: float(number) for name, number in numbers.items()}


def is_weight(number: object) -> bool:
    try:
        return isinstance(number, SupportsFloat) and 0 <= float(number) < math.inf
    except (OverflowError, TypeError, ValueError):
        return False
