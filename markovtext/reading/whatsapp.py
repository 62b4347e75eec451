"""WhatsApp's exported chats, from iOS and Android, with dates in any local form."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from markovtext.reading.contents import Contents
from markovtext.reading.documents import Record
from markovtext.reading.files import TextFile, tidy

_MARKS = "\u200e\u200f\u202a\u202b\u202c"  # invisible; they set the direction of the text
_DATE = rf"\d{{1,4}}(?:[{_MARKS}]?[./-] ?\d{{1,4}}){{2}}"
_TIME = r"\d\d?(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\n\]:]"  # a comma, "PM", "a. m.", "klo", "오전" and the like
_WHEN = rf"(?:{_DATE}{_WORDS}{{1,16}}{_TIME}|{_TIME}{_WORDS}{{1,16}}{_DATE})"
_STAMP = re.compile(
    rf"[{_MARKS} ]*+(?:(?P<ios>\[)[{_MARKS}]?{_WHEN}{_WORDS}{{0,16}}\]"
    rf"|{_WHEN}(?:{_WORDS}{{0,16}}? [-–]|(?: [AaPp][Mm])?:)) "
)
_SENDER = re.compile(r"([^\n]{1,100}?):(?: |$)", re.MULTILINE)
# A notice has no sender, but may quote a group's name, and that may hold a colon.
_NOT_A_NAME = re.compile(r'^[^"]*"[^"]*$|“[^”]*$| (?:changed|created) (?:the|this|group) ')
_LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)$")

_EDITED = re.compile(
    r"\u200e?<(?=[^<>\n]{0,40}?(?:edit|bearbeit|modifi|bewerkt|измен))[^<>\n]{8,60}>\Z", re.I
)
_IOS_MEDIA = re.compile(r"\u200e(?:<[^<>\n]{1,300}>|[\w ]{1,20} omitted$)", re.MULTILINE)
_MEDIA_LINE = re.compile(
    r"""(?x)\u200e?(?:
        <[^\W\d](?=[^<>]*[^!-~])[^<>]*>  # "<Media omitted>" in any language, but not "<b>" or "<3"
      | [A-Z]{3}-\d{8}-WA\d+\.\w+\ \([^()]+\) | .+\ \(file\ attached\)
      | (?:image|video|audio|sticker|GIF|document|Contact\ card)\ omitted
      | .{1,300}\u200e(?:document\ omitted|<[^<>]+\.\w+>)(?<![jJ][pP][gG]>)(?<!mp4>)
      | [\w ]{1,20}:\ https://maps\.google\.com/\S+
    )"""
)
_DELETED = re.compile(
    r"\u200e?(?:This message was deleted(?: by admin.*)?|You deleted this message(?: as admin)?"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Se eliminó este mensaje"
    r"|Eliminaste este mensaje|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Mensagem apagada|Questo messaggio è stato eliminato|Dit bericht is verwijderd)\.?"
)
_NOTICE = re.compile(
    r"null|Missed (?:group )?(?:voice|video) call|[Ll]ive location shared"
    r"|(?:Waiting for this message|Messages and calls are end-to-end encrypted|POLL:\n)(?s:.*)"
)


def is_whatsapp(file: TextFile) -> bool:
    """A diary or a log also has a time on each line, but no person speaking after it."""
    lines = file.head.lstrip().split("\n")
    if not _STAMP.match(lines[0]):
        return False
    if re.search("whatsapp|_chat.txt$", file.name, re.IGNORECASE) or "end-to-end" in lines[0]:
        return True
    senders = [_SENDER.match(entry) for entry, _, _ in _entries(lines)]
    people = [sender for sender in senders if sender and not _LOG_LEVEL.search(sender[1])]
    return 4 * len(people) >= len(senders)


def read_whatsapp(file: TextFile) -> Contents:
    left_out: Counter[str] = Counter()

    def records() -> Iterator[Record]:
        for entry, line, ios in _entries(file.stream):
            sender = _SENDER.match(entry)
            if sender is None or _NOT_A_NAME.search(sender[1]):
                left_out["notice"] += 1
            elif (text := _typed_text(entry[sender.end() :].strip(), ios, left_out)) is not None:
                yield Record(text, line, sender[1].strip(f"{_MARKS}~ "))

    return Contents(
        "WhatsApp chat", records(), "message", personal=True, has_speakers=True, left_out=left_out
    )


def _entries(lines: Iterable[str]) -> Iterator[tuple[str, int, bool]]:
    """What follows each time stamp, up to the next; its line; and whether iOS wrote it."""
    entry: list[str] = []
    start, ios = 0, False
    for number, raw in enumerate(lines, 1):
        line = tidy(raw.removesuffix("\n"))
        if stamp := _STAMP.match(line):
            if entry:
                yield "\n".join(entry), start, ios
            entry, start, ios = [line[stamp.end() :].rstrip()], number, bool(stamp["ios"])
        elif entry:
            entry.append(line.rstrip())
    if entry:
        yield "\n".join(entry), start, ios


def _typed_text(body: str, ios: bool, left_out: Counter[str]) -> str | None:
    """What the sender typed, or None if WhatsApp wrote all of it."""
    if body.endswith(">"):
        body = _EDITED.sub("", body).rstrip()
    first_line, _, caption = body.partition("\n")
    if _DELETED.fullmatch(body):
        left_out["deleted message"] += 1
        return None
    if _MEDIA_LINE.fullmatch(first_line):
        left_out["attachment"] += 1
        return caption or None
    # In every language, iOS opens its own words with a left-to-right mark.
    if _NOTICE.fullmatch(body) or (ios and body[:1] == "\u200e" and body[1:2] != "@"):
        left_out["notice"] += 1
        return None
    body, attachments = _IOS_MEDIA.subn("", body)
    if attachments:
        left_out["attachment"] += attachments
    return body.replace("\u200e", "")
