"""Taking links, mentions, e-mail addresses and phone numbers out of text.

Each pattern can start only at the start of a run, and gives nothing back once it has matched,
so that time stays in proportion to the text.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NamedTuple

from markovtext.sources.files import tidy

# A letter of a script that puts spaces between words, so that an address cannot swallow the
# Chinese or Japanese sentence that touches it.
_LETTER = r"[^\W\u2e80-\ua4cf]"
_ACCENT = r"\u0300-\u036f"
_NOT_IN_URL = r'\s<>"“”«»\u3000-\u303f\uff01-\uff0f'
_COMMON_DOMAINS = r"(?:com|org|net|edu|gov|io|co\.uk|org\.uk)"
# "yes.no/maybe" is a sentence that lacks a space, though .no is also Norway's.
_WORD_OR_WORD = (
    r"(?:yes|no|and|or|so|it|is|in|to|at|on|up|am|do|my|us|we|he|she|him|his|her)"
    r"/[a-z]++(?![\w/=#-]|[.?]\w)"
)
_AT = r"[@\uff20]"
_DASH = r"[\u2010-\u2015\u2212\u30fc\uff0d-]"
_OPEN, _CLOSE = r"[(\uff08]", r"[)\uff09]"
_WIDE_GAP = rf"(?:[ ]{{1,3}}+{_DASH}[ ]{{0,3}}+|{_DASH}[ ]{{1,3}}+|[ ]{{2,3}}+)"

_URL = rf"""(?ix)
    (?:https?|ftp)://[^{_NOT_IN_URL}]++
  | (?<![a-z0-9@\uff20./-]) (?:
        www\.[a-z0-9][^{_NOT_IN_URL}]*+
      | (?:[a-z0-9-]++\.){{1,8}} (?:
            (?-i:(?!{_WORD_OR_WORD})[a-z]{{2,12}})/[^{_NOT_IN_URL}]++
          | (?-i:{_COMMON_DOMAINS})(?![a-z0-9_@à-ž]|\.[a-z0-9])/?
        )
    )"""
_EMAIL = rf"""(?x)
    (?<!{_LETTER}|[.%+{_ACCENT}-]) [.%+-]*+
    (?P<found>
        (?:mailto:|@)? (?:{_LETTER}|[.%+{_ACCENT}-])++ (?:'{_LETTER}++)?
        {_AT} (?:{_LETTER}|[{_ACCENT}-])++ (?:\.(?:{_LETTER}|[{_ACCENT}-])++)++
    )"""
_MENTION = rf"""(?x)
    <@[!&]?\w{{1,40}}(?:\|[^<>\n]{{0,80}})?> | <!(?:everyone|here|channel)>
  | @\u2068[^\u2069\n]{{0,100}}\u2069  # WhatsApp puts a whole name between these marks
  | (?<!{_LETTER}|{_AT}) {_AT}++
    [\w{_ACCENT}]++ (?:[.@-][\w{_ACCENT}]++)*+ (?:\#\d{{4}})? (?:['’]s\b)?
  | (?<!@) @++ (?:everyone|here)  # Discord notifies even inside a word"""
# A number may touch a word, so a short group is judged by its neighbours: the "15" of "9:15" and
# the "5" of "5pm" belong to something else.
_PHONE = rf"""(?x)
    (?<![\d$€£¥₹]) (?! (?<=\d[.:/])\d\d?\b | (?<=[A-Za-z])\d\d?\b )
    (?<!<t:) (?! \#?\d{{17,20}}> )  # Discord's codes for times, emoji and channels
    [\u202a\#]? (?:{_OPEN}?[+\uff0b])? (?:{_OPEN}?\d{{1,5}}{_CLOSE} (?:{_WIDE_GAP}|{_DASH}|[ .])?)?
    \d++
    (?:
        (?: {_WIDE_GAP} | {_DASH} | [ ./_\t\u2009\u3000\uff0e\u30fb]
          | \ ?{_OPEN}\d{{1,5}}{_CLOSE}[ -]? )
        (?! \d\d?(?::\d\d|,\d{{3}}\b|(?!x\d)[A-Za-z]) | \d{{3}},\d\d(?![ .-]?\d) ) \d++
    )*+
    (?:x\d++)?+ \u202c?"""
_OTHER_NUMBER = re.compile(
    r"""(?x)
    (?: (?:1[5-9]|20)\d\d (?:[./-]\d\d?){2} | (?:\d\d?[./-]){2} (?:\d\d){1,2} ) (?:\ \d\d?)?  # date
  | (?:1\d|20)\d\d (?:[ /–-](?:1\d|20)\d\d)++  # years
  | \d{1,2}\.(?!(?<!0\.)0\d{9,10}$)\d++ | \d++\.\d{1,2}  # decimal, but not a number in a list
  | [1-9]\d{0,2} (?:[ .]\d{3})? [ .]000 | [1-9]\d{0,2}0{6,} | [1-9](?:[ .]\d{3}){2}  # amount
  | [1-9]\d{0,3}00 [ –-] [1-9]\d{0,3}00  # range
  | \d(?:[ -]\d\b){3,}+ (?:[ -]\d\d)*+  # counting"""
)
_FEWEST_PHONE_DIGITS = 7
_BRACKETS = {"(": ")", "[": "]", "<": ">", '"': '"', "“": "”"}

Span = tuple[int, int]
Marks = list[tuple[str, Span]]  # what an export itself marks as a link, a mention and so on


def _url_span(match: re.Match[str]) -> Span:
    """Without the punctuation of the sentence round it. A bracket that it opened is its own."""
    url = match[0]
    bare = url.rstrip(".,;:!?'’…*)]")
    unclosed = bare.count("(") > bare.count(")") and url.startswith(")", len(bare))
    return match.start(), match.start() + len(bare) + unclosed


def _phone_span(match: re.Match[str]) -> Span | None:
    """A wide gap may lie within a phone number, but also between two dates or prices."""
    if len(match[0]) < _FEWEST_PHONE_DIGITS:
        return None
    parts = re.split(_WIDE_GAP, unicodedata.normalize("NFKC", match[0]))
    unexplained = "".join(part for part in parts if not _OTHER_NUMBER.fullmatch(part))
    enough = sum(map(str.isdigit, unexplained)) >= _FEWEST_PHONE_DIGITS
    return match.span() if enough and not _OTHER_NUMBER.fullmatch(" ".join(parts)) else None


class _Kind(NamedTuple):
    noun: str
    clue: str  # a quick search that any text with one of these passes
    pattern: str
    span: Callable[[re.Match[str]], Span | None]


# In this order, because a link may hold an address, and an address an @ and digits.
_KINDS = {
    "urls": _Kind("link", r"://|\.\w\w", _URL, _url_span),
    "emails": _Kind("e-mail address", _AT, _EMAIL, lambda match: match.span("found")),
    "mentions": _Kind("mention", f"{_AT}|<!", _MENTION, lambda match: match.span()),
    "phones": _Kind("phone number", r"\d\d", _PHONE, _phone_span),
}


class Stripper:
    """Strips some kinds from texts, and counts them in `left_out` under their nouns."""

    def __init__(self, kinds: Collection[str], left_out: Counter[str]) -> None:
        self._kinds, self._left_out = kinds, left_out
        self._steps = [
            (re.compile(kind.clue).search, re.compile(kind.pattern), kind)
            for name, kind in _KINDS.items()
            if name in kinds
        ]

    def __call__(self, text: str) -> str:
        if self._steps:
            text = tidy(text)
        for has_clue, pattern, kind in self._steps:
            if has_clue(text):
                spans = [span for match in pattern.finditer(text) if (span := kind.span(match))]
                self._left_out.update([kind.noun] * len(spans))
                text = _without(text, spans)
        return text

    def marked(self, text: str, marks: Marks) -> str:
        """Strip the spans, in order, that an export itself marks with a kind that is to go."""
        marks = [(kind, span) for kind, span in marks if kind in self._kinds]
        self._left_out.update(_KINDS[kind].noun for kind, _ in marks)
        return _without(text, [span for _, span in marks])


def _without(text: str, spans: list[Span]) -> str:
    """The text as if the spans were never typed: no double space or empty brackets remain."""
    if not spans:
        return text
    kept = [text[: spans[0][0]]]
    opens_line = True
    for (_, start), (end, _) in pairwise([*spans, (len(text), len(text))]):
        before, after = kept.pop(), text[start:end]
        if before and after and _BRACKETS.get(before[-1]) == after[0]:
            before, after = before[:-1], after[1:]
        opens_line = before[-1] == "\n" if before else opens_line
        if opens_line:
            after = after.lstrip(" ,:")
        elif after[:1] in " \n.,;:!?)":
            before = before.rstrip(" ")
        kept += [before, after]
    return "".join(kept)
