"""Which column of a table, or field of a JSON record, holds the text, and which the speaker."""

from collections.abc import Sequence

from markovtext._support.printing import printable
from markovtext.errors import did_you_mean
from markovtext.sources.documents import UnsuitableError
from markovtext.sources.names import bare, comma_list, folded

# A name in an earlier group wins. Two columns in the same group leave the choice to the user.
_TEXT_NAMES = (
    {"text", "fulltext"},
    {"content", "contents", "message", "body", "tweet", "post", "comment", "review", "quote"}
    | {"sentence", "lyrics", "dialogue", "utterance", "caption"}
    | {"tweettext", "messagetext", "commenttext", "reviewtext"},
)
_PEOPLE = ("speaker", "author", "sender", "from", "user", "role", "character", "artist")
_NAMES = ("name", "username", "nickname", "screenname", "displayname", "handle")
_SPEAKER_NAMES = (
    {*_PEOPLE, *_NAMES[1:], *(person + name for person in _PEOPLE for name in _NAMES)},
    {"name"},
)


def text_columns(columns: Sequence[str], wanted: str | None) -> list[int]:
    """The columns called `wanted`, or else those whose names most suggest text."""
    if wanted is not None:
        exact = [i for i, column in enumerate(columns) if column == wanted]
        return exact or [i for i, column in enumerate(columns) if folded(column) == folded(wanted)]
    leaves = [column.rpartition(".")[2] if " " not in column else "" for column in columns]
    return _called(columns, _TEXT_NAMES) or _called(leaves, _TEXT_NAMES)


def text_column(columns: Sequence[str], wanted: str | None, file_name: str) -> int:
    """The one column to read, or an error that lists them all."""
    found = text_columns(columns, wanted)
    if len(found) == 1:
        return found[0]
    if wanted is None and len(columns) == 1:
        return 0
    if wanted is None:
        problem = f"it is not clear which column of {file_name} holds the text."
    elif found:
        problem = f'{file_name} has {len(found)} columns called "{printable(wanted)}"; rename one.'
    else:
        hint = printable(did_you_mean(wanted, columns))
        problem = f'{file_name} has no column "{printable(wanted)}".{hint}'
    raise UnsuitableError(
        f"{problem} Pass --column with one of: {comma_list(filter(None, columns))}.",
        "no clear text column",
    )


def speaker_columns(columns: Sequence[str]) -> list[int]:
    return _called(columns, _SPEAKER_NAMES)


def _called(columns: Sequence[str], groups: Sequence[set[str]]) -> list[int]:
    for names in groups:
        if found := [i for i, column in enumerate(columns) if bare(column) in names]:
            return found
    return []
