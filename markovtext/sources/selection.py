"""How --speaker and --strip choose from what a format's reader found."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError, did_you_mean, plural
from markovtext.sources.documents import Document, Record
from markovtext.sources.files import decoding_errors
from markovtext.sources.names import comma_list, same_speaker
from markovtext.sources.options import ReadOptions
from markovtext.sources.stripping import Stripper

_SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, which JSON can spell and UTF-8 not
_MEANT_FOR = {
    "column": "CSV, TSV and JSON",
    "speaker": "chats, and tables with a column such as speaker or author",
}


class Selection:
    """Applies the options to the files of one source, and sees that none was given in vain."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._given = [option for option in _MEANT_FOR if getattr(options, option) is not None]
        self._applied: set[str] = set()
        self._speakers: Counter[str] = Counter()

    def apply(self, document: Document, name: str) -> Document:
        """The document as it is trained on, under the name that a model keeps."""
        self._applied.update(document.options)
        for option in self._given:
            if option not in document.options and document.kind not in ("folder", "zip"):
                document.notes.append(f"read it all, as --{option} does not apply to it")
        return replace(document, name=name, records=self._records(document))

    def check(self, source: str, among_others: bool) -> None:
        """To be called when every document has been read."""
        for option in self._given:
            if option not in self._applied and not among_others:
                raise MarkovTextError(
                    f"{source} has no {option}s. Leave out --{option}, which is for "
                    f"{_MEANT_FOR[option]}."
                )
        speaker = self._options.speaker
        if speaker is None or "speaker" not in self._applied:
            return
        names = [name for name, _ in self._speakers.most_common() if name]
        if not any(same_speaker(name, speaker) for name in names):
            raise MarkovTextError(
                f'{source} has no speaker "{printable(speaker)}".'
                f"{printable(did_you_mean(speaker, names))} "
                + (f"Its speakers are: {comma_list(names)}." if names else "It names no speakers.")
            )

    def _records(self, document: Document) -> Iterator[Record]:
        strip = Stripper(self._options.kinds_to_strip(document.personal), document.left_out)
        with decoding_errors(document.name, self._options.encoding):
            if document.running:
                yield from (Record(strip(text), line) for text, line, _ in document.records)
            else:
                yield from self._messages(document, strip)
        if document.left_out:
            counts = (_counted(count, noun) for noun, count in document.left_out.items())
            document.notes.append(f"left out {', '.join(counts)}")

    def _messages(self, document: Document, strip: Stripper) -> Iterator[Record]:
        wanted = self._options.speaker if "speaker" in document.options else None
        for text, line, speaker in document.records:
            if wanted is not None:
                self._speakers[speaker] += 1
                if not same_speaker(speaker, wanted):
                    document.left_out[f"{document.unit} from other speakers"] += 1
                    continue
            if not text.isascii():
                text, broken = _SURROGATE.subn("", text)
                if broken:
                    document.left_out["broken character"] += broken
            if text := strip(text.replace("\r\n", "\n").replace("\r", "\n")).strip():
                yield Record(text, line, speaker)
            else:
                document.left_out[f"{document.unit} without text"] += 1


def _counted(count: int, phrase: str) -> str:
    """'2 e-mail addresses', '3 rows without text'."""
    noun, *rest = re.split("(?= from | without )", phrase)
    return plural(count, noun, noun + "es" if noun.endswith("s") else "") + "".join(rest)
