"""The errors that markovtext raises on purpose, and the checks that several stages share."""

from collections.abc import Collection, Iterable, Sequence
from numbers import Integral


class MarkovTextError(Exception):
    """Bad input, or a request that cannot be met. The message says what to change."""


class UsageError(MarkovTextError, ValueError):
    """An option has a value that is never allowed."""


class NoRemixError(MarkovTextError):
    """There are fewer remixes than were asked for.

    `found` holds those that there were. `impossible` is true when it is proven that no more
    exist, and false when the search gave up.
    """

    def __init__(self, message: str, found: Sequence[str] = (), impossible: bool = False) -> None:
        super().__init__(message)
        self.found = list(found)
        self.impossible = impossible


def check_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse anything but a whole number in the range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    number = int(value) if whole and isinstance(value, Integral) else least - 1
    if number < least or (most is not None and number > most):
        allowed = f"of {least:,} or more" if most is None else f"from {least:,} to {most:,}"
        raise UsageError(f"{name} must be a whole number {allowed}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """' Did you mean "Watson"?' to end a message with, or nothing if no name is close."""
    from difflib import get_close_matches

    names = {name.casefold(): name for name in reversed(list(known))}
    nearest = get_close_matches(typed.casefold(), names, n=1)
    return f' Did you mean "{names[nearest[0]]}"?' if nearest else ""


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
