"""Saying why there are too few remixes: whether that is proven, which rule, and what to change."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from markovtext.errors import NoRemixError, plural
from markovtext.remix.collector import Sieve
from markovtext.remix.plan import Brief
from markovtext.remix.steering.guide import Guide

_MOST_EDGES_TO_BLAME = 1_500_000


def ways_to_more(order: int | None, *first: str) -> str:
    """What gives more remixes, as a sentence with no full stop."""
    text = [] if order is None else ["add text", *["lower --order"] * (order > 1)]
    ways = ", ".join([*first, *text])
    advice = f"{ways}, or use --raw" if ways else "use --raw"
    return advice[0].upper() + advice[1:]


def exhausted(brief: Brief, sieve: Sieve, order: int | None) -> NoRemixError:
    """Every remix has been listed."""
    kind = "remix" if brief.request.raw or order is None else "new remix"
    if found := len(sieve.found):
        exist = f"{plural(found, kind, kind + 'es')} exist{'s' * (found == 1)}"
        advice = ways_to_more(order, *["drop a rule"] * bool(_names(brief)))
        message = f"only {exist}{_at(order)}{_names(brief)}; you asked for {brief.request.count:,}"
        return NoRemixError(f"{message}. {advice}.", sieve.found, impossible=True)
    # The rules are applied in order, so the last to fail stopped the drafts that came nearest.
    broken = [rule for rule in sieve.rules if sieve.failed[rule]]
    return NoRemixError(
        f"impossible: no {kind} exists{_at(order)}{_names(brief)}. Every candidate breaks "
        f"{' or '.join(rule.name for rule in broken)}. {broken[-1].advice}.",
        impossible=True,
    )


def unreachable(
    brief: Brief, guide_for: Callable[[Brief], Guide | None], edges: int, order: int | None
) -> NoRemixError:
    """No walk obeys the typed rules. Those that make no difference to that are not blamed."""
    if edges <= _MOST_EDGES_TO_BLAME:
        for name in _rule_names(brief):
            fewer = next(less for less in _each_dropped(brief) if name not in _rule_names(less))
            guide = guide_for(fewer) if fewer.typed_rules else None
            if guide and not len(guide.nodes):
                brief = fewer
    rules = brief.typed_rules
    change = rules[0].advice if len(rules) == 1 else "Loosen or drop one of them"
    change += ". A lower --order has more paths" * ((order or 0) > 1)
    change += ". A source with weight 0 gives no words" * (0 in (brief.request.weights or ()))
    return NoRemixError(
        f"impossible: the chain{_at(order)} has no path{_names(brief)}. {change}.", impossible=True
    )


def gave_up(brief: Brief, sieve: Sieve, order: int | None) -> NoRemixError:
    shares = {rule: sieve.failed[rule] / reached for rule, reached in sieve.reached.items()}
    cause, advice = "the rest were repeats", ways_to_more(order, "raise --temperature")
    if shares and not sieve.repeats:
        worst = max(reversed(shares), key=shares.__getitem__)
        cause, advice = f"the hardest to meet was {worst.name}", worst.advice
        if brief.request.temperature < 1:
            advice = "Raise --temperature"
        elif brief.request.length:
            advice += ". A shorter --length is easier"
    return NoRemixError(
        f"gave up after {sieve.tries:,} tries{_at(order)}, with {len(sieve.found):,} of the "
        f"{plural(brief.request.count, 'remix', 'remixes')} that you asked for; {cause}. {advice}.",
        sieve.found,
    )


def _at(order: int | None) -> str:
    return "" if order is None else f" at order {order}"


def _rule_names(brief: Brief) -> list[str]:
    return [rule.name for rule in brief.typed_rules]


def _names(brief: Brief) -> str:
    length = f"--length {brief.request.length}" if brief.request.length else ""
    names = [name for name in (brief.prompt.name, *_rule_names(brief), length) if name]
    return f" with {' and '.join(names)}" if names else ""


def _each_dropped(brief: Brief) -> Iterator[Brief]:
    request = brief.request
    for phrase in brief.contains:
        yield replace(brief, contains=tuple(p for p in brief.contains if p is not phrase))
    for phrase in brief.avoid:
        yield replace(brief, avoid=tuple(p for p in brief.avoid if p is not phrase))
    yield replace(brief, end=None)
    words, chars = request.words, request.chars
    for looser in (replace(words, least=None), replace(words, most=None)):
        yield replace(brief, request=replace(request, words=looser))
    for looser in (replace(chars, least=None), replace(chars, most=None)):
        yield replace(brief, request=replace(request, chars=looser))
