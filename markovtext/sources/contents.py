"""What a format's reader finds in a file, and how --speaker and --strip make it a document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError, did_you_mean, plural
from markovtext.sources.documents import Document, Record
from markovtext.sources.files import decoding_errors
from markovtext.sources.names import folded, listed
from markovtext.sources.options import ReadOptions
from markovtext.sources.stripping import Stripper

_SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, which JSON can spell and UTF-8 not


@dataclass(frozen=True)
class Contents:
    """A reader fills `left_out` and `notes` as it goes through `records`."""

    kind: str
    records: Iterable[Record]
    unit: str | None = None  # what a record is, such as "message"; None for running text
    personal: bool = False  # a chat or post export, which is stripped by default
    has_columns: bool = False
    has_speakers: bool = False
    left_out: Counter[str] = field(default_factory=Counter)  # by noun, such as "notice"
    notes: list[str] = field(default_factory=list)


def known_as(names: Sequence[str], speaker: str | None) -> str:
    """Of the names that one person has, the one that --speaker gave, or else the first."""
    if speaker is not None:
        for name in names:
            if _same_speaker(name, speaker):
                return name
    return next(filter(None, names), "")


def _same_speaker(name: str, typed: str) -> bool:
    return folded(name).lstrip("~@ ") == folded(typed).lstrip("~@ ")


class Selection:
    """Applies the options to the files of one source, and sees that none was given in vain."""

    def __init__(self, source: str, options: ReadOptions, among_others: bool) -> None:
        self.options = options
        self._source, self._among_others = source, among_others
        self._applied: set[str] = set()
        self._speakers: Counter[str] = Counter()

    def document(self, name: str, place: str, contents: Contents, alone: bool) -> Document:
        """`name` is saved and `place` is for errors. A file `alone` is the whole of its source."""
        for option, value, applies in (
            ("--column", self.options.column, contents.has_columns),
            ("--speaker", self.options.speaker, contents.has_speakers),
        ):
            if value is None:
                continue
            if applies:
                self._applied.add(option)
            elif alone and not self._among_others:
                raise _in_vain(option, f"{place}, read as {contents.kind},")
            else:
                contents.notes.append(f"read it all, as {option} does not apply to it")
        records = self._records(contents, place)
        return Document(name, contents.kind, records, contents.unit is None, contents.notes)

    def check(self) -> None:
        """To be called when every document has been read."""
        column, speaker = self.options.column, self.options.speaker
        for option, value in (("--column", column), ("--speaker", speaker)):
            if value is not None and option not in self._applied and not self._among_others:
                raise _in_vain(option, self._source)
        if speaker is None or "--speaker" not in self._applied:
            return
        names = [name for name, _ in self._speakers.most_common() if name]
        if not any(_same_speaker(name, speaker) for name in names):
            raise MarkovTextError(
                f'{self._source} has no speaker "{printable(speaker)}".'
                f"{printable(did_you_mean(speaker, names))} "
                + (f"Its speakers are: {listed(names)}." if names else "It names no speakers.")
            )

    def _records(self, contents: Contents, place: str) -> Iterator[Record]:
        strip = Stripper(self.options.kinds_to_strip(contents.personal), contents.left_out)
        with decoding_errors(place, self.options.encoding):
            if contents.unit is None:
                for piece in contents.records:
                    yield Record(strip(piece.text), piece.line)
            else:
                yield from self._messages(contents, strip)
        if contents.left_out:
            counts = (_counted(count, noun) for noun, count in contents.left_out.items())
            contents.notes.append(f"left out {', '.join(counts)}")

    def _messages(self, contents: Contents, strip: Stripper) -> Iterator[Record]:
        wanted = self.options.speaker if contents.has_speakers else None
        for text, line, speaker in contents.records:
            if wanted is not None:
                self._speakers[speaker] += 1
                if not _same_speaker(speaker, wanted):
                    contents.left_out[f"{contents.unit} from other speakers"] += 1
                    continue
            if not text.isascii():
                text, broken = _SURROGATE.subn("", text)
                if broken:
                    contents.left_out["broken character"] += broken
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            if text := strip(text).strip():
                yield Record(text, line, speaker)
            else:
                contents.left_out[f"{contents.unit} without text"] += 1


def _counted(count: int, phrase: str) -> str:
    """'2 e-mail addresses', '3 rows without text'."""
    noun, *rest = re.split("(?= from | without )", phrase)
    return plural(count, noun, noun + "es" if noun.endswith("s") else "") + "".join(rest)


def _in_vain(option: str, what: str) -> MarkovTextError:
    noun, formats = {
        "--column": ("columns", "CSV, TSV and JSON"),
        "--speaker": ("speakers", "chats, and tables with a column such as speaker or author"),
    }[option]
    return MarkovTextError(f"{what} has no {noun}. Leave out {option}, which is for {formats}.")
