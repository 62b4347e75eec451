"""From a SOURCE to its documents."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from markovtext._support.paths import StrPath
from markovtext._support.printing import printable
from markovtext.sources import limits
from markovtext.sources.documents import Document, UnsuitableError
from markovtext.sources.examples import example_path
from markovtext.sources.files import as_text, decoding_errors
from markovtext.sources.folders import ZIP, Entry, PassedOver, chosen, folder_entries, zip_entries
from markovtext.sources.formats.detection import document_of
from markovtext.sources.options import ReadOptions
from markovtext.sources.selection import Selection
from markovtext.sources.streams import STDIN, Binary, open_bytes, shown_name, unpacked
from markovtext.sources.stripping import Stripper


def read(
    source: StrPath, options: ReadOptions, *, pretokenized: bool = False, among_others: bool = False
) -> Iterator[Document]:
    """The documents of a file, folder, zip, "-", `example:NAME` or `nltk:NAME`.

    Consume the records of each before asking for the next, and go on to the end, where an
    unknown speaker is reported. `pretokenized` keeps the spaces between the tokens of a tokenized
    corpus. `among_others` says that the call has other sources, so that a --column or --speaker
    which does not apply to this one gives a note and not an error.
    """
    path, name = source, shown_name(source)
    scheme, colon, address = source.partition(":") if isinstance(source, str) else ("", "", "")
    if colon and scheme == "example":  # --encoding is for the user's own files
        path, options = example_path(address), replace(options, encoding=None)
    elif source != STDIN:
        name = printable(Path(os.path.abspath(source)).name)  # noqa: PTH100 (a link keeps its name)
    selection = Selection(options)
    if colon and scheme == "nltk":
        from markovtext.sources.nltk_corpora import read_corpus

        for document in read_corpus(address, pretokenized):
            yield selection.apply(document, document.name)
    else:
        place = shown_name(path).rstrip("/")
        for document in _FileTree(options, pretokenized).documents(path, place):
            yield selection.apply(document, name + document.name.removeprefix(place))
    selection.check(shown_name(source), among_others)


def stripped(text: str, options: ReadOptions) -> str:
    """A text that is already in memory, less what `options.strip` names."""
    return text if options.strip is None else Stripper(options.kinds_to_strip(), Counter())(text)


class _FileTree:
    """Goes through the folders, zips and files of one source, which share one budget."""

    def __init__(self, options: ReadOptions, pretokenized: bool) -> None:
        self._options, self._pretokenized = options, pretokenized
        self._budget = limits.Budget()

    def documents(self, path: StrPath, name: str) -> Iterator[Document]:
        if path != STDIN and os.path.isdir(path):  # noqa: PTH112 (Path("") is a folder)
            yield from self._entries(list(folder_entries(Path(path))), "folder", name, zips=0)
        else:
            with open_bytes(path) as file:
                yield from self._file(file, name, zips=0)

    def _file(self, file: Binary, name: str, zips: int) -> Iterator[Document]:
        """`zips` counts the zips that the file lies in."""
        on_disk = not zips and name != shown_name(STDIN) and file.seekable()
        size = os.fstat(file.fileno()).st_size if on_disk else 0
        if size and file.peek().startswith(ZIP):
            self._budget.stored += size  # and it is left able to seek, so it needs no copy
        else:
            file = unpacked(file, name, self._budget, in_zip=zips > 0)
        if file.peek().startswith(ZIP):
            with zip_entries(file, name, zips) as entries:
                yield from self._entries(entries, "zip", name, zips + 1)
            return
        with decoding_errors(name, self._options.encoding):
            text = as_text(file, name, self._options.encoding)
            limits.check_size(name, size)
            yield document_of(text, self._options, self._pretokenized)

    def _entries(self, entries: list[Entry], kind: str, name: str, zips: int) -> Iterator[Document]:
        passed = PassedOver()
        refusals = []
        files = chosen(entries, name, passed)
        self._budget.check(name, sum(entry.size for entry in files))  # a bomb, on its own word
        for entry in files:
            with entry.open() as file:
                try:
                    yield from self._file(file, f"{name}/{printable(str(entry.path))}", zips)
                except UnsuitableError as refusal:
                    passed.add(entry.path, refusal.reason)
                    refusals.append(refusal.with_flags)
        if len(refusals) == len(files):
            files_seen = "; ".join(passed.notes()) or "it is empty"
            why = refusals[0] if refusals else f"{files_seen}. Give another source."
            raise UnsuitableError(f"{name} holds no text to read: {why}", "no text")
        if notes := passed.notes():
            yield Document(name, kind, [], notes=notes)
