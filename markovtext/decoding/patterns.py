r"""Patterns such as `I {new:.36|need:.11} a {ride|tide}`. A backslash escapes { } | : and \."""

import math
import re
from typing import NamedTuple

from markovtext._support.printing import underlined
from markovtext.decoding.bayes import is_weight
from markovtext.errors import MarkovTextError, UsageError

MOST_CHARACTERS = 100_000

_ESCAPE = r"\\([{}|:\\])"
_OUTSIDE = re.compile(rf"(?:{_ESCAPE}|[^{{}}])*")
_OPTION = re.compile(rf"(?P<text>(?:{_ESCAPE}|[^{{}}|:])*)(?::(?P<likelihood>[^{{}}|]*))?")


class Option(NamedTuple):
    text: str
    log10: float = 0  # the likelihood of the evidence


Slot = list[Option]


def parse(pattern: str) -> list[Slot]:
    """The slots in order. The text between two of them is a slot with one option."""
    _check_size(pattern)
    slots, place = [], 0
    while True:
        outside = _matched(_OUTSIDE, pattern, place)
        slots.append([Option(_unescaped(outside[0]))])
        place = outside.end()
        if place == len(pattern):
            return slots
        if pattern[place] == "}":
            raise _malformed(pattern, place, r'this "}" closes no slot. For a brace, write \}')
        slot, place = _slot(pattern, place)
        slots.append(slot)


def _slot(pattern: str, opening: int) -> tuple[Slot, int]:
    """The options of the slot that opens here, and the place after it."""
    if pattern.startswith("{}", opening):
        raise _malformed(pattern, opening, "this slot is empty. Give it options, as in {need|new}")
    matches = [_matched(_OPTION, pattern, opening + 1)]
    while pattern.startswith("|", end := matches[-1].end()):
        matches.append(_matched(_OPTION, pattern, end + 1))
    if end == len(pattern):
        problem = r'this "{" is never closed. Add "}", or for a brace write \{'
        raise _malformed(pattern, opening, problem)
    if pattern[end] == "{":
        problem = r"a slot cannot open inside another. Close the first, or for a brace write \{"
        raise _malformed(pattern, end, problem)
    return [Option(_unescaped(match["text"]), _log10(match)) for match in matches], end + 1


def _log10(option: re.Match[str]) -> float:
    typed, (start, end) = option["likelihood"], option.span("likelihood")
    if typed is None:
        return 0
    if option["text"][-1:].isdigit() and re.match(r"\d\d(?![\d.eE])", typed):
        problem = rf"this may be a time or a likelihood. Write \:{typed[:2]} or :{typed[:2]}.0"
        raise _malformed(option.string, start - 1, problem, end)
    try:
        likelihood = float(typed)
    except ValueError:
        likelihood = math.nan
    if not is_weight(likelihood):
        problem = r"a likelihood is a number of 0 or more, as in {new:.36}. For a colon, write \:"
        raise _malformed(option.string, start, problem, end)
    return math.log10(likelihood) if likelihood else -math.inf


def _check_size(pattern: object) -> None:
    if not isinstance(pattern, str):
        raise UsageError(f"the pattern must be a str, not {pattern!r:.60}.")
    if not pattern.strip():
        raise MarkovTextError('the pattern is empty. Give one such as "I {need|new}".')
    if len(pattern) > MOST_CHARACTERS:
        raise MarkovTextError(
            f"the pattern has {len(pattern):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Decode it a sentence at a time."
        )


def _matched(expression: re.Pattern[str], pattern: str, place: int) -> re.Match[str]:
    return next(expression.finditer(pattern, place))  # it may match nothing, so it cannot fail


def _unescaped(text: str) -> str:
    return re.sub(_ESCAPE, r"\1", text)


def _malformed(pattern: str, start: int, problem: str, end: int = 0) -> MarkovTextError:
    message = f"at character {start + 1:,} of the pattern: {problem}"
    return MarkovTextError(message + underlined(pattern, start, max(end, start + 1)))
