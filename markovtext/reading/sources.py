"""From a SOURCE to its documents."""

import os
from collections.abc import Iterator
from pathlib import Path

from markovtext.reading.documents import Document, Record
from markovtext.reading.examples import example_path
from markovtext.reading.files import open_text
from markovtext.reading.options import ReadOptions
from markovtext.reading.plain import pieces, without_gutenberg
from markovtext.reading.streams import StrPath, shown_name


def read(
    source: StrPath, options: ReadOptions, *, pretokenized: bool = False, among_others: bool = False
) -> Iterator[Document]:
    name = os.fspath(source)
    path = example_path(name[8:]) if name.startswith("example:") else source
    notes: list[str] = []

    def records() -> Iterator[Record]:
        with open_text(path, options.encoding) as stream:
            yield from without_gutenberg(pieces(stream), notes)

    yield Document(shown_name(Path(name).name), "plain text", records(), True, notes)


def stripped(text: str, options: ReadOptions) -> str:
    return text
