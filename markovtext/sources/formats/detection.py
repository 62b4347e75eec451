"""Telling the format of a file from its content and its name.

Readers are imported when they are needed, so that plain text starts quickly.
"""

import re

from markovtext.sources.documents import Document
from markovtext.sources.files import TextFile
from markovtext.sources.formats.plain import read_plain
from markovtext.sources.names import suffix_of
from markovtext.sources.options import ReadOptions

_TABLES = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_PROSE = (".txt", ".text", ".md")

# How files open, as no prose does: not "[Chorus]", nor "{sic}".
_JSON_RECORDS = r'\s*(?:\[?\s*\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\]|\\.)*"\s*(?:,\s*"|\]\s*(?:\[|$)))'
_JSON_EXPORT = r'"(?:guild|chats|personal_information|full_text)"\s*:|"messages"\s*:\s*\[\s*\{'
_TIME_STAMP = r"(?m)^[ \u200e\u200f\u202a\u202b\[]*+(?=\d).{0,40}?\d(?:[:.]| h )\d\d"


def document_of(file: TextFile, options: ReadOptions, pretokenized: bool) -> Document:
    suffix = suffix_of(file.name)
    # A file named as prose is searched for columns only at the user's word.
    may_have_columns = suffix not in _PROSE or options.column is not None
    if re.search(_TIME_STAMP, file.head):
        from markovtext.sources.formats.whatsapp import is_whatsapp, read_whatsapp

        if is_whatsapp(file):
            return read_whatsapp(file)
    is_json = re.match(_JSON_RECORDS, file.head) and (
        may_have_columns or re.search(_JSON_EXPORT, file.head)
    )
    if suffix in _JSON or is_json or file.head.lstrip().startswith("window.YTD."):
        from markovtext.sources.formats.json_records import read_json

        return read_json(file, options)
    if may_have_columns:
        from markovtext.sources.formats.tables import has_header, read_table

        if suffix in _TABLES or has_header(file, options.column):
            return read_table(file, options)
    return read_plain(file.name, file.stream, file.head, pretokenized)
