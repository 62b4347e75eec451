"""Writing a file so that it is either whole or untouched."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError


def target_of(path: StrPath) -> Path:
    """The file that a path leads to, so that a link survives. A ~ that is no home stays a ~."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


@contextmanager
def one_at_a_time(path: StrPath) -> Iterator[None]:
    """For reading a file and then replacing it. The lock ends with the process, if not before."""
    target = target_of(path)
    try:
        if sys.platform == "win32":
            lock = os.open(f"{target}.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        else:
            import fcntl

            lock = os.open(target.parent, os.O_RDONLY)  # the file itself does not last
            with suppress(OSError):  # some network drives have no locks
                fcntl.flock(lock, fcntl.LOCK_EX)
    except OSError as error:
        raise MarkovTextError(
            f"cannot lock {path}: {error.strerror}. Let any other run that adds to it end first."
        ) from error
    try:
        yield
    finally:
        os.close(lock)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on the disk."""
    target = target_of(path)
    draft = target.parent / f".markovtext-{os.urandom(6).hex()}.part"
    try:
        file = draft.open("xb")
        try:
            with file:
                with suppress(FileNotFoundError):
                    draft.chmod(target.stat().st_mode)  # a private model stays private
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MarkovTextError(
            f"cannot write {path}: {error.strerror or error}. Nothing was changed. Check that "
            "the folder exists, may be written to and has room, or choose another path."
        ) from error
