"""Telling the format of a file from its content and its name.

Readers are imported when they are needed, so that plain text starts quickly.
"""

import re
from pathlib import PurePath

from markovtext.sources.contents import Contents
from markovtext.sources.files import TextFile
from markovtext.sources.formats.plain import read_plain
from markovtext.sources.options import ReadOptions

_COMPRESSED = (".gz", ".bz2", ".xz")
_TABLES = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_PROSE = (".txt", ".text", ".md")

# How the exports open, which no prose does.
_X_ARCHIVE = r"\s*window\.YTD\."
_JSON_EXPORT = r'"(?:guild|chats|personal_information|full_text)"\s*:|"messages"\s*:\s*\[\s*\{'
_TIME_STAMP = r"(?m)^[ \u200e\u200f\u202a\u202b\[]*+(?=\d).{0,40}?\d(?:[:.]| h )\d\d"


def suffix_of(name: str) -> str:
    """'.csv' for 'Posts.CSV' and for 'posts.csv.gz'."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in _COMPRESSED else path.suffix


def contents_of(file: TextFile, options: ReadOptions, pretokenized: bool) -> Contents:
    suffix = suffix_of(file.name)
    if re.match(_X_ARCHIVE, file.head):
        from markovtext.sources.formats.json_records import read_x_archive_file

        return read_x_archive_file(file, options)
    if re.search(_TIME_STAMP, file.head):
        from markovtext.sources.formats.whatsapp import is_whatsapp, read_whatsapp

        if is_whatsapp(file):
            return read_whatsapp(file)
    # A file named as prose is searched for columns only at the user's word.
    may_have_columns = suffix not in _PROSE or options.column is not None
    if suffix in _JSON or _is_json(file, may_have_columns):
        from markovtext.sources.formats.json_records import read_json

        return read_json(file, options)
    if may_have_columns:
        from markovtext.sources.formats.tables import has_header, read_table

        if suffix in _TABLES or has_header(file, options.column):
            return read_table(file, options)
    return read_plain(file.stream, file.head, pretokenized)


def _is_json(file: TextFile, may_have_columns: bool) -> bool:
    if not file.head.lstrip().startswith(("{", "[")):
        return False
    from markovtext.sources.formats.json_values import opens_as_json

    return (may_have_columns or bool(re.search(_JSON_EXPORT, file.head))) and opens_as_json(file)
