"""Named arrays in the safetensors layout, memory-mapped.

The safetensors package copies what it loads, and opening a model must cost nothing.
"""

import json
import mmap
import os
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from markovtext._support.arrays import Ints
from markovtext._support.paths import StrPath
from markovtext._support.threads import side_by_side

_TYPES = {
    "U8": "u1",
    "I16": "<i2",
    "I32": "<i4",
    "I64": "<i8",
    "U64": "<u8",
    "F32": "<f4",
    "F64": "<f8",
}
_NAMES = {np.dtype(code): name for name, code in _TYPES.items()}
_CHECKSUM = "checksum"  # the last array: the CRC-32 of every byte before it
_MOST_HEADER = 100_000_000  # as safetensors allows


class ForeignFileError(Exception):
    """The file is not in this layout."""


class DamagedFileError(Exception):
    """The file is in this layout, but is not whole."""


def write_arrays(file: BinaryIO, arrays: Mapping[str, Ints], metadata: Mapping[str, str]) -> None:
    # The layout allows no gaps, so the widest elements go first to keep every array aligned.
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)
    header: dict[str, object] = {"__metadata__": metadata}
    offset = 0
    for name, array in [*ordered, (_CHECKSUM, np.zeros(4, np.uint8))]:
        span = [offset, offset := offset + array.nbytes]
        header[name] = {"dtype": _NAMES[array.dtype], "shape": [len(array)], "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    parts: list[Any] = [len(text).to_bytes(8, "little"), text]
    parts += [np.ascontiguousarray(array).data for _, array in ordered]

    checksum = 0

    def write() -> None:
        for part in parts:
            size = file.write(part)
            if sys.platform == "linux":  # this starts the disk on it while the rest is written
                os.posix_fadvise(file.fileno(), file.tell() - size, size, os.POSIX_FADV_DONTNEED)

    def add_up() -> None:
        nonlocal checksum
        for part in parts:
            checksum = zlib.crc32(part, checksum)

    side_by_side(write, add_up)
    file.write(checksum.to_bytes(4, "little"))


class MappedFile:
    """Its metadata can be read even if its arrays cannot."""

    def __init__(self, path: StrPath) -> None:
        with Path(path).open("rb") as file:
            head = file.read(9)
            self._start = 8 + int.from_bytes(head[:8], "little")
            if head[8:] != b"{" or self._start > _MOST_HEADER:
                raise ForeignFileError
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        try:
            self._header = json.loads(self._bytes[8 : self._start])
            self.metadata = dict(self._header.pop("__metadata__", {}))
        except (ValueError, TypeError, RecursionError) as error:
            raise DamagedFileError from error

    def __len__(self) -> int:
        return len(self._bytes)

    def arrays(self, verify: bool) -> dict[str, Ints]:
        """With `verify`, every byte is read and checked."""
        try:
            if self._start + self._header[_CHECKSUM]["data_offsets"][1] != len(self):
                raise DamagedFileError
            if verify:
                crc = zlib.crc32(memoryview(self._bytes)[:-4])
                if crc.to_bytes(4, "little") != self._bytes[-4:]:
                    raise DamagedFileError
            return {
                name: np.frombuffer(
                    self._bytes,
                    np.dtype(_TYPES[entry["dtype"]]),
                    entry["shape"][0],
                    self._start + entry["data_offsets"][0],
                )
                for name, entry in self._header.items()
            }
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise DamagedFileError from error
