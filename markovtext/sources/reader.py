"""From a SOURCE to its documents."""

import io
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError
from markovtext.sources import limits
from markovtext.sources.contents import Selection
from markovtext.sources.documents import Document
from markovtext.sources.examples import example_path
from markovtext.sources.files import as_text, decoding_errors
from markovtext.sources.formats.detection import contents_of
from markovtext.sources.options import ReadOptions
from markovtext.sources.signatures import ZIP, UnsuitableError
from markovtext.sources.streams import STDIN, Binary, StrPath, open_bytes, shown_name, unpacked
from markovtext.sources.stripping import Stripper

if TYPE_CHECKING:
    from markovtext.sources.folders import Entry


def read(
    source: StrPath, options: ReadOptions, *, pretokenized: bool = False, among_others: bool = False
) -> Iterator[Document]:
    """The documents of a file, folder, zip, "-", `example:NAME` or `nltk:NAME`.

    Consume the records of each before asking for the next, and go on to the end, where an
    unknown speaker is reported. `pretokenized` keeps the spaces between the tokens of a tokenized
    corpus. `among_others` says that the call has other sources, so that a --column or --speaker
    which does not apply to this one gives a note and not an error.
    """
    place = shown_name(source)
    if isinstance(source, str) and source.startswith("example:"):
        options = replace(options, encoding=None)  # that is for the user's own files
    selection = Selection(place, options, among_others)
    walk = _Walk(selection, pretokenized)
    if isinstance(source, str) and source.startswith("nltk:"):
        from markovtext.sources.nltk_corpora import read_corpus

        for name, contents in read_corpus(source.removeprefix("nltk:"), pretokenized):
            yield selection.document(name, name, contents, alone=True)
    elif isinstance(source, str) and source.startswith("example:"):
        yield from walk.path(example_path(source.removeprefix("example:")), source)
    elif source == STDIN:
        yield from walk.path(source, place)
    else:
        name = Path(os.path.abspath(source)).name  # noqa: PTH100 (a link keeps its own name)
        yield from walk.path(source, printable(name))
    selection.check()


def stripped(text: str, options: ReadOptions) -> str:
    """A text that is already in memory, less what `options.strip` names."""
    return text if options.strip is None else Stripper(options.kinds_to_strip(), Counter())(text)


class _Walk:
    """Goes through one source. A `name` is for the model to keep, and a `place` for errors."""

    def __init__(self, selection: Selection, pretokenized: bool) -> None:
        self._selection, self._pretokenized = selection, pretokenized
        self._budget = limits.Budget()

    def path(self, path: StrPath, name: str) -> Iterator[Document]:
        place = shown_name(path)
        if path != STDIN and os.fspath(path) and os.path.isdir(path):  # noqa: PTH112
            from markovtext.sources.folders import folder_entries

            yield from self._entries(list(folder_entries(Path(path))), "folder", name, place)
        else:
            with open_bytes(path) as file:
                yield from self._file(file, name, place, zips=0, alone=True)

    def _file(
        self, file: Binary, name: str, place: str, zips: int, alone: bool
    ) -> Iterator[Document]:
        """`zips` counts the zips that the file lies in."""
        size = 0 if zips else _size_on_disk(file)
        if size and file.peek().startswith(ZIP):
            self._budget.stored += size
            yield from self._zip(file, name, place, zips, seekable=True)
            return
        stream = unpacked(file, place, self._budget, in_zip=zips > 0)
        if stream.peek().startswith(ZIP):
            yield from self._zip(stream, name, place, zips, seekable=False)
            return
        options = self._selection.options
        with decoding_errors(place, options.encoding):
            text = as_text(stream, place, options.encoding)
            limits.check_size(place, size)
            contents = contents_of(text, options, self._pretokenized)
        yield self._selection.document(name, place, contents, alone)

    def _zip(
        self, file: Binary, name: str, place: str, zips: int, seekable: bool
    ) -> Iterator[Document]:
        from markovtext.sources.folders import spooled, zip_entries

        if zips >= limits.MOST_ZIP_DEPTH:
            raise MarkovTextError(
                f"{place} is past the limit of {limits.MOST_ZIP_DEPTH} zips inside one another. "
                "Unpack it first."
            )
        with ExitStack() as stack:
            copy = file if seekable else stack.enter_context(spooled(file, place))
            entries = stack.enter_context(zip_entries(copy, place))
            yield from self._entries(entries, "zip", name, place, zips + 1)

    def _entries(
        self, entries: list["Entry"], kind: str, name: str, place: str, zips: int = 0
    ) -> Iterator[Document]:
        from markovtext.sources.folders import PassedOver, chosen

        passed = PassedOver()
        refusals = []
        files = chosen(entries, place, self._budget, passed)
        for entry in files:
            path = printable(str(entry.path))
            with entry.open() as file:
                try:
                    yield from self._file(
                        file, f"{name}/{path}", f"{place.rstrip('/')}/{path}", zips, alone=False
                    )
                except UnsuitableError as refusal:
                    passed.add(entry.path, refusal.reason)
                    refusals.append(str(refusal))
        if len(refusals) == len(files):
            files_seen = "; ".join(passed.notes()) or "it is empty"
            why = refusals[0] if refusals else f"{files_seen}. Give another source."
            raise UnsuitableError(f"{place} holds no text to read: {why}", "no text")
        if notes := passed.notes():
            yield Document(name, kind, [], running=False, notes=notes)


def _size_on_disk(file: Binary) -> int:
    """0 for a pipe, and for standard input that is not at the start of a file."""
    on_disk = isinstance(file, io.BufferedReader) and file.seekable() and file.tell() == 0
    return os.fstat(file.fileno()).st_size if on_disk else 0
