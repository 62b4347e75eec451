"""Writing a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on the disk."""
    target = Path(path).expanduser().resolve()  # through a link, so that the link survives
    draft = target.with_name(f".markovtext-{os.urandom(6).hex()}.part")
    try:
        file = draft.open("xb")
        try:
            with file:
                if target.is_file():
                    shutil.copymode(target, draft)  # a private model stays private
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
