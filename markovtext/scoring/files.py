"""A file to be scored: read as any source is, but with nothing taken out of its text."""

import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from markovtext._support.paths import StrPath
from markovtext.sources.documents import Document
from markovtext.sources.files import line_batches
from markovtext.sources.names import suffix_of
from markovtext.sources.options import ReadOptions
from markovtext.sources.reader import read
from markovtext.sources.selection import Selection
from markovtext.sources.streams import STDIN, shown_name

_RECORDS_AT_ONCE = 5000


def documents_to_score(
    source: StrPath, trained_with: ReadOptions, given: Mapping[str, Any], pretokenized: bool
) -> Iterator[Document]:
    """The options that were `given` for it must fit. The model's own apply where they do."""
    options = replace(trained_with, strip="none", drop=(), **given)
    selection = Selection(options, inherited=given.keys() <= {"encoding"})
    yield from read(source, options, pretokenized=pretokenized, selection=selection)
    selection.check(shown_name(source))


def texts_to_score(
    source: str, trained_with: ReadOptions, given: Mapping[str, Any], pretokenized: bool
) -> Iterator[list[str]]:
    """Batches of records, or of lines. Those of plain text come as they arrive, even if blank."""
    documents = documents_to_score(source, trained_with, given, pretokenized)
    unasked = given.keys() <= {"encoding"}
    if unasked and _is_plain_pipe(source):
        yield from line_batches(source, given.get("encoding"))
        return
    for document in documents:
        if unasked and document.kind == "plain text" and _is_one_file(source, document):
            yield from line_batches(source, given.get("encoding"))
            return
        texts = (record.text for record in document.records)
        if document.running:
            texts = (line for text in texts for line in text.split("\n") if line.strip())
        while batch := list(islice(texts, _RECORDS_AT_ONCE)):
            yield batch
        if document.notes:
            logging.getLogger("markovtext").warning(
                "%s: %s.", document.name, "; ".join(document.notes)
            )


def record_format(source: str) -> str | None:
    """csv, tsv, json or jsonl: by its name, or on standard input by how it opens."""
    if source == STDIN:
        return "jsonl" if re.match(rb'(?:\xef\xbb\xbf)?\s*\{ *"', _arrived()) else None
    kind = suffix_of(source)[1:].replace("ndjson", "jsonl")
    return kind if kind in ("csv", "tsv", "json", "jsonl") else None


def _is_one_file(source: str, document: Document) -> bool:
    """And not a folder or a zip, whose name comes before those of its documents."""
    return os.path.isfile(source) and "/" not in document.name  # noqa: PTH113


def _is_plain_pipe(source: str) -> bool:
    """The readers would wait for a long head, so only what has arrived is looked at."""
    if source != STDIN:
        return os.path.exists(source) and not (os.path.isfile(source) or os.path.isdir(source))  # noqa: PTH110, PTH112, PTH113
    return not re.match(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"', _arrived())


def _arrived() -> bytes:
    stream = getattr(sys.stdin, "buffer", None)
    return stream.peek(1) if stream and hasattr(stream, "peek") else b""
