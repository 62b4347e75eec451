"""DiscordChatExporter's CSV, which unlike its JSON marks neither notices nor mentions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from markovtext.sources.contents import Contents
from markovtext.sources.documents import Record
from markovtext.sources.formats.columns import bare
from markovtext.sources.options import ReadOptions
from markovtext.sources.stripping import Span, Stripper

_NOTICE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Left the group"
    r"|(?:Added|Removed) (?:a recipient|.{1,32} (?:to|from) the group)"
    r"|Started a call that lasted [\d,]+ minutes|Changed the channel (?:icon|name))\."
    r"|Changed the channel name: .*"
)
_MENTION = re.compile(r"(?<!\w)@\w++(?: \w++){1,3}")


def as_discord_channel(table: Contents, options: ReadOptions) -> Contents:
    strip = Stripper(options.kinds_to_strip(personal=True), table.left_out)

    def records() -> Iterator[Record]:
        rows = list(table.records)  # someone may be mentioned before they first write
        authors = {bare(row.speaker.partition("#")[0]) for row in rows}
        for text, line, speaker in rows:
            if _NOTICE.fullmatch(text):
                table.left_out["notice"] += 1
            else:
                marks = [("mentions", span) for span in _long_mentions(text, authors)]
                yield Record(strip.marked(text, marks), line, speaker)

    return replace(table, records=records())


def _long_mentions(text: str, authors: set[str]) -> Iterator[Span]:
    """Those of several words that spell an author's name, as "@Sam Lee" does "sam.lee"."""
    for mention in _MENTION.finditer(text):
        name = mention[0]
        while " " in name and bare(name) not in authors:
            name = name.rpartition(" ")[0]
        if " " in name:
            end = mention.start() + len(name)
            yield mention.start(), end + 2 * text.startswith(("'s", "’s"), end)
