"""JSON and JSON Lines: a known export, or any list of records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from markovtext._support.printing import printable
from markovtext.sources.contents import Contents, known_as
from markovtext.sources.documents import Record
from markovtext.sources.files import TextFile
from markovtext.sources.formats.columns import speaker_columns, text_column, text_columns
from markovtext.sources.formats.exports import EXPORTS, X_POSTS, Export
from markovtext.sources.formats.json_values import (
    Json,
    Path,
    strings_at,
    text_fields,
    values_at,
    values_in,
)
from markovtext.sources.names import folded
from markovtext.sources.options import ReadOptions
from markovtext.sources.signatures import UnsuitableError
from markovtext.sources.stripping import Stripper

SAMPLE_RECORDS = 1000  # the fields of this many records are the columns to choose from

_X_PREFIX = r"^\s*window\.YTD\.(\w+)\.part\d+\s*=\s*"

Numbered = tuple[int, Json]


def read_json(file: TextFile, options: ReadOptions) -> Contents:
    rest = values_in(file)
    opening = list(islice(rest, 2))
    values = chain(opening, rest)
    for export in EXPORTS:
        if opening and export.holds(opening[0][1]):
            return _read_export(export, (value for _, value in values), file.name, options)
    if len(opening) != 1:
        return _read_records("JSON Lines", values, file.name, options)
    records, path = _records_in(opening[0][1], options.column)
    return _read_records("JSON", enumerate(records, 1), file.name, options, path)


def read_x_archive_file(file: TextFile, options: ReadOptions) -> Contents:
    """Each file of an X archive is a script that assigns JSON to a name for what it holds."""
    prefix = re.match(_X_PREFIX, file.head)
    if prefix is None or prefix[1] not in ("tweet", "tweets"):
        raise UnsuitableError(
            f"{file.name} is a part of an X archive other than its posts, and may be private. "
            "Give tweets.js, or the whole archive.",
            "not the posts of an X archive",
        )
    values = [value for _, value in values_in(file, _X_PREFIX)]
    return _read_export(X_POSTS, values, file.name, options)


def _read_export(
    export: Export, parts: Iterable[Json], name: str, options: ReadOptions
) -> Contents:
    """`parts` has several values in JSON Lines, or if exports were piped in one after another."""
    left_out: Counter[str] = Counter()
    strip = Stripper(options.kinds_to_strip(personal=True), left_out)
    entries = (entry for part in parts for entry in export.entries(part))
    sample = list(islice(entries, SAMPLE_RECORDS))
    other_field = None
    if options.column is not None and folded(options.column) not in export.text_fields:
        paths, columns = _columns(entry for entry, _ in sample)
        other_field = paths[text_column(columns, options.column, name)]

    def records() -> Iterator[Record]:
        for number, (entry, reason) in enumerate(chain(sample, entries), 1):
            if reason is not None:
                left_out[reason] += 1
                continue
            names = export.speakers(entry) if export.speakers else []
            if other_field is None:
                text = export.text(entry, strip)
            else:
                text = "\n".join(strings_at(entry, other_field))
            yield Record(text, number, known_as(names, options.speaker))

    return Contents(
        export.kind,
        records(),
        export.unit,
        personal=True,
        has_columns=True,
        has_speakers=export.speakers is not None,
        left_out=left_out,
    )


def _read_records(
    kind: str, numbered: Iterator[Numbered], name: str, options: ReadOptions, within: Path = ()
) -> Contents:
    """`within` is where the records lie in the file, which --column may or may not spell out."""
    sample = list(islice(numbered, SAMPLE_RECORDS))
    if not sample:
        return Contents(kind, [], "record", has_columns=True)
    paths, columns = _columns(record for _, record in sample)
    if not paths:
        raise UnsuitableError(f"{name} is JSON with no text in it. Choose another file.", "no text")
    if paths == [()]:  # a list of strings
        column, notes = 0, []
    else:
        column = text_column(columns, _relative(options.column, within), name)
        notes = [f'took the text from "{printable(".".join(within + paths[column]))}"']
    parent, leaf = paths[column][:-1], paths[column][-1:]
    # The speaker is named beside the text, or else at the top of the record.
    beside = _speaker_fields(
        [path[len(parent) :] for path in paths if path[: len(parent)] == parent]
    )
    speakers = beside or _speaker_fields(paths)

    def records() -> Iterator[Record]:
        for number, record in chain(sample, numbered):
            for holder in values_at(record, parent) or [None]:
                owner = holder if beside else record
                names = [name for path in speakers for name in strings_at(owner, path)]
                speaker = known_as(names, options.speaker)
                for text in strings_at(holder, leaf) or [""]:
                    yield Record(text, number, speaker)

    has_columns, has_speakers = paths != [()], bool(speakers)
    return Contents(kind, records(), "record", False, has_columns, has_speakers, notes=notes)


def _speaker_fields(paths: list[Path]) -> list[Path]:
    return [paths[found] for found in speaker_columns([".".join(path) for path in paths])]


def _columns(records: Iterable[Json]) -> tuple[list[Path], list[str]]:
    paths = list(dict.fromkeys(path for record in records for path in text_fields(record)))
    return paths, [".".join(path) for path in paths]


def _records_in(whole: Json, column: str | None) -> tuple[list[Json], Path]:
    """The list of records that a JSON file is or holds, and the path to it."""
    if isinstance(whole, list):
        return whole, ()
    fitting = [
        (records, path)
        for records, path in _lists_in(whole)
        if _has_text(records, _relative(column, path))
    ]
    if len(fitting) == 1:
        return fitting[0]
    by_id = list(whole.values()) if isinstance(whole, dict) and len(whole) > 1 else []
    if all(isinstance(record, dict) for record in by_id) and _has_text(by_id, column):
        return by_id, ()
    return [whole], ()


def _has_text(records: list[Json], column: str | None) -> bool:
    return bool(text_columns(_columns(records[:SAMPLE_RECORDS])[1], column))


def _lists_in(value: Json, path: Path = ()) -> Iterator[tuple[list[Json], Path]]:
    if isinstance(value, list):
        yield value, path
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _lists_in(item, (*path, key))


def _relative(column: str | None, within: Path) -> str | None:
    """To the records in "data", the column "data.text" is "text"."""
    if column is None or not within:
        return column
    return re.sub(f"(?i)^{re.escape('.'.join(within))}[.]", "", column)
