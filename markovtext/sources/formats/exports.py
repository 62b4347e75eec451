"""The JSON exports of Discord, Slack, Telegram and X. To add one, describe it with an `Export`."""

import html
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from markovtext.sources.formats.json_values import Json, at, list_at, string_at
from markovtext.sources.names import folded
from markovtext.sources.stripping import Span, Stripper


class Export(NamedTuple):
    kind: str
    unit: str
    text_fields: tuple[str, ...]  # what --column may call the text
    holds: Callable[[Json], bool]
    entries: Callable[[Json], Iterator[tuple[Json, str | None]]]  # each, and why to leave it out
    text: Callable[[Json, Stripper], str]
    speakers: Callable[[Json], list[str]] | None  # the names that the sender goes by


def _is_discord(export: Json) -> bool:
    return isinstance(at(export, "messages"), list) and (
        "guild" in export or at(_first(export["messages"]), "author", "isBot") is not None
    )


def _discord_entries(export: Json) -> Iterator[tuple[Json, str | None]]:
    for message in export["messages"]:
        if _type_of(message) not in ("default", "reply"):
            yield message, "notice"
        else:
            yield message, "message from a bot" if at(message, "author", "isBot") else None


def _discord_text(message: Json, strip: Stripper) -> str:
    """The export spells a mention as @ and a name, which may have spaces in it."""
    text = string_at(message, "content")
    people = list_at(message, "mentions")
    roles = [role for who in (at(message, "author"), *people) for role in list_at(who, "roles")]
    names = {name for who in people + roles for name in _discord_names(who) if name}
    present = [name for name in names if f"@{name}" in text]
    if not present:
        return text
    longest_first = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
    mentions = re.finditer(rf"(?<!\w)@(?:{longest_first})(?:['’]s)?(?!\w)", text)
    return strip.marked(text, [("mentions", mention.span()) for mention in mentions])


def _discord_names(person: Json) -> list[str]:
    return [string_at(person, "nickname"), string_at(person, "name")]


_TELEGRAM_LOGIN_CHAT = 777000  # the id of Telegram's own account, which sends login codes
_TELEGRAM_MARKS = {
    "link": "urls",
    "email": "emails",
    "mention": "mentions",
    "mention_name": "mentions",
    "phone": "phones",
}


def _telegram_chats(export: Json) -> list[Json]:
    return [*list_at(export, "chats", "list"), *list_at(export, "left_chats", "list")] or [export]


def _is_telegram(export: Json) -> bool:
    if not isinstance(export, dict):
        return False
    chats = _telegram_chats(export)
    if chats[0] is not export:
        return isinstance(at(chats[0], "messages"), list)
    first = _first(list_at(export, "messages"))
    return _type_of(first) in ("message", "service") and ("date" in first or "type" in export)


def _telegram_entries(export: Json) -> Iterator[tuple[Json, str | None]]:
    for chat in _telegram_chats(export):
        secret = at(chat, "type") == "verification_codes" or at(chat, "id") == _TELEGRAM_LOGIN_CHAT
        for message in list_at(chat, "messages"):
            if secret:
                yield message, "verification code"
            elif _type_of(message) == "service":
                yield message, "notice"
            else:  # the key is there, but null, when the first sender's account is gone
                yield message, "forwarded message" if "forwarded_from" in message else None


def _telegram_text(message: Json, strip: Stripper) -> str:
    """The text is a string, or a list of strings and of parts marked as bold, a link and so on."""
    pieces: list[str] = []
    marks: list[tuple[str, Span]] = []
    start = 0
    for part in list_at(message, "text") or [string_at(message, "text")]:
        pieces.append(part if isinstance(part, str) else string_at(part, "text"))
        end = start + len(pieces[-1])
        if kind := _TELEGRAM_MARKS.get(string_at(part, "type")):
            marks.append((kind, (start, end)))
        start = end
    return strip.marked("".join(pieces), marks)


_SLACK_TYPED = ("", "thread_broadcast", "file_share", "me_message")
_SLACK_LINK = re.compile(r"<(?![@!])(?:[^<>|]*+\|)?([^<>]*+)>")


def _is_slack(export: Json) -> bool:
    message = _first(_items(export, "messages"))
    return _type_of(message) == "message" and "ts" in message and "text" in message


def _slack_entries(export: Json) -> Iterator[tuple[Json, str | None]]:
    for message in _items(export, "messages"):
        if at(message, "bot_id"):
            yield message, "message from a bot"
        else:
            yield message, None if string_at(message, "subtype") in _SLACK_TYPED else "notice"


def _slack_text(message: Json, _: Stripper) -> str:
    """A link is <address|label>, or <address> if that is what was typed."""
    return html.unescape(_SLACK_LINK.sub(r"\1", string_at(message, "text")))


def _slack_names(message: Json) -> list[str]:
    names = [string_at(message, "user_profile", key) for key in ("real_name", "display_name")]
    return [*names, string_at(message, "user")]


def _post(entry: Json) -> Json:
    return at(entry, "tweet") or entry  # older archives have no wrapper


def _is_x(export: Json) -> bool:
    post = _post(_first(export))
    return bool(string_at(post, "full_text") and string_at(post, "id_str"))


def _is_x_api(export: Json) -> bool:
    post = _first(_items(export, "data"))
    by_user = string_at(post, "id_str") and string_at(post, "user", "screen_name")
    return bool(_x_text(post) and (by_user or list_at(post, "edit_history_tweet_ids")))


def _x_entries(export: Json) -> Iterator[tuple[Json, str | None]]:
    for entry in _items(export, "data"):
        yield entry, "repost" if _x_text(entry).startswith("RT @") else None


def _x_text(entry: Json) -> str:
    post = at(entry, "extended_tweet") or _post(entry)
    return html.unescape(string_at(post, "full_text") or string_at(post, "text"))


def _x_names(post: Json) -> list[str]:
    names = [string_at(post, "user", key) for key in ("screen_name", "name")]
    return [*names, string_at(post, "author_id")]


def _items(export: Json, key: str) -> list[Json]:
    """From a list, from the list under `key`, or from one line of JSON Lines."""
    return export if isinstance(export, list) else list_at(export, key) or [export]


def _type_of(message: Json) -> str:
    return folded(string_at(message, "type"))


def _first(items: Json) -> Json:
    return items[0] if isinstance(items, list) and items else None


DISCORD = Export(
    "Discord chat",
    "message",
    ("content", "messages.content"),
    _is_discord,
    _discord_entries,
    _discord_text,
    lambda message: _discord_names(at(message, "author")),
)
TELEGRAM = Export(
    "Telegram chat",
    "message",
    ("text", "messages.text"),
    _is_telegram,
    _telegram_entries,
    _telegram_text,
    lambda message: [string_at(message, "from")],
)
X_POSTS = Export(
    "X posts",
    "post",
    ("full_text", "tweet.full_text"),
    _is_x,
    _x_entries,
    lambda entry, _: _x_text(entry),
    None,
)
X_API = X_POSTS._replace(text_fields=("text", "full_text"), holds=_is_x_api, speakers=_x_names)
SLACK = Export(
    "Slack chat",
    "message",
    ("text", "messages.text"),
    _is_slack,
    _slack_entries,
    _slack_text,
    _slack_names,
)
EXPORTS = (DISCORD, SLACK, TELEGRAM, X_API, X_POSTS)
