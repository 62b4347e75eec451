"""Small files that options name, each parsed once for as long as it does not change."""

import os
from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError, UsageError
from markovtext.sources.files import open_text
from markovtext.sources.streams import shown_name

Parsed = TypeVar("Parsed")


def parsed_file(option: str, path: StrPath, read: Callable[[StrPath], Parsed]) -> Parsed:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"{option} must be the path of a file, not {path!r:.60}.")
    if not os.path.isfile(path):  # noqa: PTH113 (it never raises); a pipe, or for `read` to refuse
        return read(path)
    status = Path(path).stat()
    version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
    return cast(Parsed, _remembered(read, os.fspath(path), version))


def text_of(path: StrPath, most: int, encoding: str | None = None) -> str:
    with open_text(path, encoding) as stream:
        text = stream.read(most + 1)
    if len(text) > most:
        raise MarkovTextError(
            f"{shown_name(path)} has more than {most:,} characters, which is the limit. "
            "Check that it is the right file."
        )
    return text


@lru_cache(maxsize=8)
def _remembered(read: Callable[[StrPath], object], path: str, version: Hashable) -> object:
    return read(path)
