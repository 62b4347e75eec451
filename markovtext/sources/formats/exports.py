"""The JSON that apps export, each described by an `Export`. Fields are named by dotted paths."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

from markovtext.sources.formats.json_values import Json, list_at, string_at, value_at
from markovtext.sources.stripping import Marks


class Export(NamedTuple):
    kind: str
    signs: tuple[str, ...]  # a file is one if it has all the fields that any of these names
    lists: tuple[str, ...]  # where the messages are; "" is the top, if the others are missing
    texts: tuple[str, ...]  # the first of these that is filled
    speakers: tuple[str, ...]  # the names that the sender goes by
    skips: dict[str, Callable[[Json, Json], object]]  # by reason; given a message and its chat
    typed: Callable[[Json, Json], tuple[str, Marks]]  # given the text's field and its message
    unit: str = "message"


def _discord_text(text: Json, message: Json) -> tuple[str, Marks]:
    """The export spells a mention as @ and a name, which may have spaces in it."""
    people = list_at(message, "mentions")
    roles = [role for who in (message.get("author"), *people) for role in list_at(who, "roles")]
    names = {string_at(who, key) for who in people + roles for key in ("nickname", "name")}
    present = [name for name in names if name and f"@{name}" in str(text)]
    if not present:
        return str(text), []
    longest_first = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
    mentions = re.finditer(rf"(?<!\w)@(?:{longest_first})(?:['’]s)?(?!\w)", str(text))
    return str(text), [("mentions", mention.span()) for mention in mentions]


def _telegram_text(parts: Json, _: Json) -> tuple[str, Marks]:
    """The text is a string, or a list of strings and of parts marked as bold, a link and so on."""
    text, marks = "", []
    for part in parts if isinstance(parts, list) else [parts]:
        start = len(text)
        text += part if isinstance(part, str) else string_at(part, "text")
        if kind := _TELEGRAM_MARKS.get(string_at(part, "type").removesuffix("_name")):
            marks.append((kind, (start, len(text))))
    return text, marks


def _slack_text(text: Json, _: Json) -> tuple[str, Marks]:
    """A link is <address|label>, or <address> if that is what was typed."""
    return html.unescape(re.sub(r"<(?![@!])(?:[^<>|]*+\|)?([^<>]*+)>", r"\1", str(text))), []


def text_field(export: Export, message: Json) -> Json:
    fields = (value_at(message, path) for path in export.texts)
    return next((field for field in fields if field and isinstance(field, str | list)), "")


_TELEGRAM_MARKS = {"link": "urls", "email": "emails", "mention": "mentions", "phone": "phones"}
_TELEGRAM_LOGIN_CHAT = 777000  # the id of Telegram's own account, which sends login codes
_SLACK_TYPED = ("", "thread_broadcast", "file_share", "me_message")

DISCORD = Export(
    "Discord chat",
    signs=("guild messages", "messages.author.isBot"),
    lists=("messages",),
    texts=("content",),
    speakers=("author.nickname", "author.name"),
    skips={
        "notice": lambda message, _: string_at(message, "type").lower() not in ("default", "reply"),
        "message from a bot": lambda message, _: value_at(message, "author.isBot"),
    },
    typed=_discord_text,
)
SLACK = Export(
    "Slack chat",
    signs=("type=message ts text", "messages.type=message messages.ts messages.text"),
    lists=("messages", ""),
    texts=("text",),
    speakers=("user_profile.real_name", "user_profile.display_name", "user"),
    skips={
        "message from a bot": lambda message, _: message.get("bot_id"),
        "notice": lambda message, _: string_at(message, "subtype") not in _SLACK_TYPED,
    },
    typed=_slack_text,
)
TELEGRAM = Export(
    "Telegram chat",
    signs=(
        *(f"{chats}.list.messages" for chats in ("chats", "left_chats")),
        *(f"messages.type={kind} messages.date" for kind in ("message", "service")),
        "messages.type=message type",
    ),
    lists=("chats.list.messages", "left_chats.list.messages", "messages"),
    texts=("text",),
    speakers=("from",),
    skips={
        "verification code": lambda _, chat: (
            chat.get("type") == "verification_codes" or chat.get("id") == _TELEGRAM_LOGIN_CHAT
        ),
        "notice": lambda message, _: message.get("type") == "service",
        # The key is there, but null, when the first sender's account is gone.
        "forwarded message": lambda message, _: "forwarded_from" in message,
    },
    typed=_telegram_text,
)
X_API: Export = Export(
    "X posts",
    signs=tuple(
        sign.format(within)
        for sign in ("{0}id_str {0}user.screen_name", "{0}edit_history_tweet_ids")
        for within in ("", "data.")
    ),
    lists=("data", ""),
    texts=("extended_tweet.full_text", "tweet.full_text", "full_text", "text"),
    speakers=("user.screen_name", "user.name", "author_id"),
    skips={"repost": lambda post, _: str(text_field(X_API, post)).startswith("RT @")},
    typed=lambda text, _: (html.unescape(str(text)), []),
    unit="post",
)
X_ARCHIVE = X_API._replace(signs=("tweet.full_text tweet.id_str", "full_text id_str"), speakers=())
EXPORTS = (DISCORD, SLACK, TELEGRAM, X_API, X_ARCHIVE)
