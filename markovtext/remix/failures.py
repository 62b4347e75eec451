"""Saying why there are too few remixes: whether that is proven, which rule, and what to change."""

from collections.abc import Callable

from markovtext.errors import NoRemixError, plural
from markovtext.remix.collector import Collector
from markovtext.remix.plan import Plan
from markovtext.remix.steering.guide import Guide

_MOST_EDGES_TO_BLAME = 1_500_000


def ways_to_more(plan: Plan, *first: str) -> str:
    """What gives more remixes, as a sentence with no full stop."""
    order = plan.request.get("order")  # a Chain has none, and no text
    text = [] if order is None else ["add text", *["lower --order"] * (order > 1)]
    ways = ", ".join([*first, *text])
    advice = f"{ways}, or use --raw" if ways else "use --raw"
    return advice[0].upper() + advice[1:]


def exhausted(plan: Plan, collector: Collector) -> NoRemixError:
    """Every remix has been listed."""
    kind = "remix" if plan.raw or "order" not in plan.request else "new remix"
    if found := len(collector.found):
        exist = f"{plural(found, kind, kind + 'es')} exist{'s' * (found == 1)}"
        advice = ways_to_more(plan, *["drop a rule"] * bool(_names(plan)))
        message = f"only {exist}{_at(plan)}{_names(plan)}; you asked for {plan.count:,}"
        return NoRemixError(f"{message}. {advice}.", collector.found, impossible=True)
    # The rules are applied in order, so the last to fail stopped the drafts that came nearest.
    broken = [rule for rule in collector.rules if collector.failed[rule]]
    return NoRemixError(
        f"impossible: no {kind} exists{_at(plan)}{_names(plan)}. Every candidate breaks "
        f"{' or '.join(rule.name for rule in broken)}. {broken[-1].advice}.",
        impossible=True,
    )


def unreachable(plan: Plan, guide_for: Callable[[Plan], Guide | None], edges: int) -> NoRemixError:
    """No walk obeys the typed rules. Those that make no difference to that are not blamed."""
    if edges <= _MOST_EDGES_TO_BLAME:
        for rule in plan.asked:
            fewer = plan.without(rule)
            guide = guide_for(fewer) if fewer.asked else None
            if guide and not len(guide.nodes):
                plan = fewer
    rules = plan.asked
    change = rules[0].advice if len(rules) == 1 else "Loosen or drop one of them"
    change += ". A lower --order has more paths" * (plan.request.get("order", 0) > 1)
    change += ". A source with weight 0 gives no words" * ("weights" in plan.request)
    return NoRemixError(
        f"impossible: the chain{_at(plan)} has no path{_names(plan)}. {change}.", impossible=True
    )


def gave_up(plan: Plan, collector: Collector) -> NoRemixError:
    shares = {rule: collector.failed[rule] / reached for rule, reached in collector.reached.items()}
    cause, advice = "the rest were repeats", ways_to_more(plan, "raise --temperature")
    if shares and not collector.repeats:
        worst = max(reversed(shares), key=shares.__getitem__)
        cause, advice = f"the hardest to meet was {worst.name}", worst.advice
        if plan.temperature < 1:
            advice = "Raise --temperature"
        elif plan.length:
            advice += ". A shorter --length is easier"
    return NoRemixError(
        f"gave up after {collector.tries:,} tries{_at(plan)}, with {len(collector.found):,} of the "
        f"{plural(plan.count, 'remix', 'remixes')} that you asked for; {cause}. {advice}.",
        collector.found,
    )


def _at(plan: Plan) -> str:
    return f" at order {plan.request['order']}" if "order" in plan.request else ""


def _names(plan: Plan) -> str:
    length = f"--length {plan.length}" if plan.length else ""
    names = [name for name in (plan.prompt.name, *(r.name for r in plan.asked), length) if name]
    return f" with {' and '.join(names)}" if names else ""
