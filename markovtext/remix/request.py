"""What a caller may ask of a remix, checked before any text is looked at."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypedDict

from markovtext import choices
from markovtext.errors import NoRemixError, UsageError, check_whole


class RemixOptions(TypedDict, total=False):
    raw: bool
    length: int | None
    max_copy: int | None
    start: str | None
    contains: str | Sequence[str] | None
    end: str | None
    avoid: str | Sequence[str] | None
    min_words: int | None
    max_words: int | None
    min_chars: int | None
    max_chars: int | None
    temperature: float | None
    weights: Sequence[float] | None
    trace: bool


@dataclass(frozen=True)
class Bounds:
    noun: str  # "words" or "chars", as in the options' names
    least: int | None = None
    most: int | None = None

    def __post_init__(self) -> None:
        if self.least is not None:
            check_whole(f"--min-{self.noun}", self.least, 0, choices.MOST_MINIMUM)
        if self.most is not None:
            check_whole(f"--max-{self.noun}", self.most, 1)
            if self.least is not None and self.least > self.most:
                raise contradiction(
                    f"--min-{self.noun} {self.least}", f"--max-{self.noun} {self.most}"
                )

    def __bool__(self) -> bool:
        return bool(self.least or self.most)


@dataclass(frozen=True)
class Request:
    count: int
    raw: bool
    length: int | None
    max_copy: int | None  # as typed
    start: str
    contains: tuple[str, ...]
    end: str
    avoid: tuple[str, ...]
    words: Bounds
    chars: Bounds
    temperature: float
    weights: tuple[float, ...] | None
    trace: bool


def request_of(count: int, options: RemixOptions) -> Request:
    for name in options.keys() - RemixOptions.__annotations__.keys():
        known = ", ".join(["seed", "order", *RemixOptions.__annotations__])
        raise TypeError(f"unexpected keyword argument {name!r}; a remix takes {known}")
    check_whole("-n", count, 0, choices.MOST_REMIXES)
    length, max_copy = options.get("length"), options.get("max_copy")
    words = Bounds("words", options.get("min_words"), options.get("max_words"))
    chars = Bounds("chars", options.get("min_chars"), options.get("max_chars"))
    if max_copy is not None:
        check_whole("--max-copy", max_copy, 1, choices.MOST_ROWS)
    if length is not None:
        check_whole("--length", length, 1, choices.MOST_LENGTH)
        if words or chars:
            raise UsageError(
                "--length fixes the length, so it cannot go with --min-words, --max-words, "
                "--min-chars or --max-chars. Drop one or the other."
            )
        if length * count > choices.MOST_LENGTH:
            raise UsageError(
                f"-n times --length may be at most {choices.MOST_LENGTH:,} tokens. Ask for less."
            )
    contains = _phrases("--contains", options.get("contains"))
    if len(contains) > choices.MOST_CONTAINS:
        raise UsageError(
            f"--contains may be given at most {choices.MOST_CONTAINS} times, not {len(contains)}. "
            "Drop one, or join two into a phrase."
        )
    return Request(
        count,
        bool(options.get("raw")) or length is not None,
        length,
        max_copy,
        _text("--start", options.get("start")),
        contains,
        _text("--end", options.get("end")),
        _phrases("--avoid", options.get("avoid")),
        words,
        chars,
        _temperature(options.get("temperature")),
        _weights(options.get("weights")),
        bool(options.get("trace")),
    )


def contradiction(one: str, other: str) -> NoRemixError:
    return NoRemixError(
        f"impossible: {one} contradicts {other}. Change or drop one of them.", impossible=True
    )


def _text(name: str, text: object) -> str:
    if text is not None and not isinstance(text, str):
        raise UsageError(f"{name} must be a str, not {text!r:.60}.")
    return text or ""


def _phrases(name: str, phrases: object) -> tuple[str, ...]:
    if phrases is None:
        return ()
    several = isinstance(phrases, Iterable) and not isinstance(phrases, str | bytes)
    listed = phrases if several and isinstance(phrases, Iterable) else [phrases]
    return tuple(dict.fromkeys(_text(name, phrase) for phrase in listed))


def _temperature(temperature: object) -> float:
    if temperature is None:
        return 1.0
    if not isinstance(temperature, Real) or not 0 < float(temperature) < math.inf:
        raise UsageError(
            f"--temperature must be a number above 0, not {temperature!r}. "
            "Try 0.5 for tamer text or 2 for wilder."
        )
    return float(temperature)


def _weights(weights: Iterable[float] | None) -> tuple[float, ...] | None:
    if weights is None:
        return None
    try:
        shares = tuple(map(float, weights.split(",") if isinstance(weights, str) else weights))
    except (TypeError, ValueError):
        shares = ()
    if not all(0 <= share < math.inf for share in shares) or not any(shares):
        raise UsageError(
            "--weights takes a number of 0 or more for each source, such as 3,1, and not all 0; "
            f"not {weights!r}."
        )
    return shares
