"""Parsing JSON and JSON Lines within the limits, and finding the fields of a record."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from markovtext.errors import MarkovTextError
from markovtext.sources import limits
from markovtext.sources.files import TextFile, tidy

Json = Any
Path = tuple[str, ...]  # the keys that lead to a field

_DECODER = json.JSONDecoder(strict=False)  # a raw tab or escape in a string is not worth refusing


def opens_as_json(file: TextFile) -> bool:
    """Whether the file begins with records, rather than with "[Chorus]" or "{sic}"."""
    head = file.head.lstrip()
    if not re.match(r'\[\s*"|(\[\s*)?\{\s*"', head):
        return False
    try:
        _, end = _DECODER.raw_decode(head)
    except json.JSONDecodeError as error:
        cut_off = error.pos > len(head) - 10 or error.msg.startswith("Unterminated")
        return cut_off and not file.short
    except (RecursionError, ValueError):
        return True  # reading it will say what is wrong
    return head[end:].lstrip()[:1] in ("", "{", "[")


def values_in(file: TextFile, prefix: str = "") -> Iterator[tuple[int, Json]]:
    """The one value of a JSON file, or each of JSON Lines, with its line.

    `prefix` is a pattern for what comes before the value.
    """
    lines = _filled_lines(file)
    for number, line in lines:
        line = re.sub(prefix, "", line, count=1)
        try:
            first = _parsed(line, number, file.name)
        except _InvalidJsonError:
            yield number, _parsed(line + _rest(file, len(line)), number, file.name)
        else:
            yield number, first
            yield from ((number, _parsed(line, number, file.name)) for number, line in lines)
        return


def text_fields(value: Json, path: Path = ()) -> Iterator[Path]:
    """The path of each string in the value. A list adds nothing to a path."""
    if isinstance(value, str):
        yield path
    elif isinstance(value, list):
        for item in value:
            yield from text_fields(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from text_fields(item, (*path, key))


def values_at(value: Json, path: Path) -> list[Json]:
    """All that lies at the path, going into each item of any list on the way."""
    while path and isinstance(value, dict):
        value, path = value.get(path[0]), path[1:]
    if isinstance(value, list):
        return [found for item in value for found in values_at(item, path)]
    return [] if path else [value]


def strings_at(value: Json, path: Path) -> list[str]:
    return [found for found in values_at(value, path) if isinstance(found, str)]


def at(value: Json, *path: str) -> Json:
    """What lies at the path, or None wherever the value has another shape."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_at(value: Json, *path: str) -> list[Json]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def string_at(value: Json, *path: str) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


class _InvalidJsonError(MarkovTextError):
    pass


def _filled_lines(file: TextFile) -> Iterator[tuple[int, str]]:
    number = 0
    while line := file.stream.readline(limits.MOST_JSON_CHARACTERS + 1):
        number += 1
        _check_length(len(line), file.name)
        if (line := tidy(line.removesuffix("\n"))).strip():
            yield number, line


def _rest(file: TextFile, length: int) -> str:
    blocks = ["\n"]
    while block := file.stream.read(limits.MIB):
        length += len(block)
        _check_length(length, file.name)
        blocks.append(block)
    return tidy("".join(blocks))


def _check_length(length: int, name: str) -> None:
    if length > limits.MOST_JSON_CHARACTERS:
        raise MarkovTextError(
            f"{name} goes past the limit of {limits.MOST_JSON_CHARACTERS:,} characters for one "
            "JSON value. Export it in parts, or as JSON Lines."
        )


def _parsed(text: str, line: int, name: str) -> Json:
    try:
        value = _DECODER.decode(text.rstrip().removesuffix(";"))
    except RecursionError:
        raise _too_deep(name) from None
    except json.JSONDecodeError as error:
        raise _InvalidJsonError(
            f"{name} is not valid JSON at line {line + error.lineno - 1:,}, column {error.colno:,} "
            f"({error.msg.removesuffix(' at').lower()}). Mend it there, or export it again."
        ) from None
    except ValueError:
        raise MarkovTextError(
            f"{name} holds a number with too many digits to read. Put it in quotes."
        ) from None
    if text.count("[") + text.count("{") > limits.MOST_JSON_DEPTH:  # else it cannot be too deep
        _check_depth(value, name)
    return value


def _check_depth(value: Json, name: str) -> None:
    level = [value]
    for _ in range(limits.MOST_JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, list | dict)]
        if not containers:
            return
        level = list(chain(*(c.values() if isinstance(c, dict) else c for c in containers)))
    raise _too_deep(name)


def _too_deep(name: str) -> MarkovTextError:
    return MarkovTextError(
        f"{name} is nested deeper than the limit of {limits.MOST_JSON_DEPTH} levels of JSON. "
        "Save its records as a flat list."
    )
