"""Taking out of text what --drop and --strip name, at next to no cost where there is none."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise, tee

import numpy as np

from markovtext._support.arrays import Bools, Ints
from markovtext.errors import plural
from markovtext.sources.private import INVISIBLE, KINDS, Span, revealed, wrapped_phones

Marks = list[tuple[str, Span]]  # what an export itself marks as a link, a mention and so on

BATCH_CHARACTERS = 1 << 18

_PHONE_WIDTH = 40  # characters within which any phone number has seven digits
_BRACKETS = {"(": ")", "[": "]", "<": ">", '"': '"', "“": "”"}


class Stripper:
    """Strips some kinds and patterns from texts, and counts them in `left_out` by their nouns."""

    def __init__(
        self, kinds: Collection[str], left_out: Counter[str], drop: Sequence[str] = ()
    ) -> None:
        self._kinds, self._left_out = kinds, left_out
        self._drop = [re.compile(pattern, re.MULTILINE) for pattern in drop]

    def each(self, texts: Iterable[str]) -> Iterator[str]:
        """The texts in order, stripped. Each keeps its line ends, so that traces stay true."""
        for pattern in self._drop:
            texts = self._dropped(pattern, texts)
        if not self._kinds:
            return iter(texts)
        return (text for batch in _batches(texts) for text in self._stripped(batch))

    def each_list(self, token_lists: Iterable[Iterable[str]]) -> Iterator[list[str]]:
        """A number may be several tokens, so each list is searched whole, with tabs between."""
        lists, again = tee(map(list, token_lists))
        joined, copies = tee("\t".join(map(str, tokens)) for tokens in again)
        for tokens, whole, left in zip(lists, joined, self.each(copies), strict=True):
            yield tokens if left == whole else [token.strip() for token in left.split("\t")]

    def marked(self, text: str, marks: Marks) -> str:
        """Strip those of the spans, which are in order, that have a kind that is to go."""
        marks = [(kind, span) for kind, span in marks if kind in self._kinds]
        self._left_out.update(KINDS[kind].noun for kind, _ in marks)
        return without(text, [span for _, span in marks])

    def _dropped(self, pattern: re.Pattern[str], texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            spans = [match.span() for match in pattern.finditer(text) if match[0]]
            self._left_out.update(["match of --drop"] * len(spans))
            yield without(text, spans)

    def _stripped(self, texts: list[str]) -> list[str]:
        """Narrows the search from the batch to its texts, and from those to their lines."""
        clues = _clues("\n".join(texts))
        if len(clues):
            ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
            for index in np.bincount(ends.searchsorted(clues, "right")).nonzero()[0].tolist():
                text = texts[index]
                if "\n" in text:
                    text = self.marked(text, [("phones", span) for span in wrapped_phones(text)])
                if len(text) > 1000 and "\n" in text:
                    texts[index] = "\n".join(self._stripped(text.split("\n")))
                else:
                    texts[index] = self._searched(text)
        return texts

    def _searched(self, text: str) -> str:
        left = bare = revealed(text)
        for name, kind in KINDS.items():
            if name in self._kinds and re.search(kind.clue, left):
                spans = [span for m in re.finditer(kind.pattern, left) if (span := kind.span(m))]
                self._left_out.update([kind.noun] * len(spans))
                left = without(left, spans)
        return text if left == bare else left


def left_out_notes(left_out: Counter[str]) -> list[str]:
    """["left out 2 e-mail addresses, 3 rows without text"], or no note."""
    counts = []
    for phrase, count in left_out.items():
        noun, *rest = re.split("(?= (?:from|without|of|to|in) )", phrase)
        nouns = noun + "es" if noun.endswith(("s", "ch")) else ""
        counts.append(plural(count, noun, nouns) + "".join(rest))
    return [f"left out {', '.join(counts)}"] if counts else []


def without(text: str, spans: list[Span]) -> str:
    """The text as if the spans were never typed: no double space or empty brackets remain."""
    if not spans:
        return text
    kept = [text[: spans[0][0]]]
    opens_line = True
    for (cut, start), (end, _) in pairwise([*spans, (len(text), len(text))]):
        before, after = kept.pop(), "\n" * text.count("\n", cut, start) + text[start:end]
        if before and after and _BRACKETS.get(before[-1]) == after[0]:
            before, after = before[:-1], after[1:]
        opens_line = before[-1] == "\n" if before else opens_line
        if opens_line:
            after = after.lstrip(" ,:")
        elif after[:1] in " \n.,;:!?)":
            before = before.rstrip(" ")
        kept += [before, after]
    return "".join(kept)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _clues(text: str) -> Ints:
    """Positions in the text, among which is one on each line that has anything to strip."""
    found = [np.zeros(0, np.int64)]
    for start in range(0, len(text), BATCH_CHARACTERS):
        codes = _as_ascii(text[start : start + BATCH_CHARACTERS + _PHONE_WIDTH] + "  ")
        # From "." to "@" lie the digits and every sign that matters; the rest are controls.
        places = ((codes - ord(".") < 19) | (codes - ord(" ") > 94)).nonzero()[0]
        sign, second, third = codes[places], codes[1:][places], codes[2:][places]
        digits = places[sign - ord("0") < 10]
        numbers = digits[:-6][digits[6:] - digits[:-6] < _PHONE_WIDTH]
        telling = (sign == ord(".")) & _is_letter(second) & _is_letter(third)
        telling |= (sign == ord("/")) & (second == ord("/"))
        telling |= (sign == ord("<")) & (second == ord("!"))
        telling |= (sign == ord("@")) | (sign < ord("\t")) | (sign - 14 < 18) | (sign == 127)
        found += [numbers + start, places[telling] + start]
    return np.concatenate(found)


def _is_letter(codes: Ints) -> Bools:
    letters: Bools = (codes | 32) - ord("a") < 26  # bytes wrap round, so one test has both bounds
    return letters


def _as_ascii(text: str) -> Ints:
    """A byte for each character: "0" for a digit of any script, and "@" for what could hide one."""
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    codes: Ints = points.astype(np.uint8)
    places = (points > ord("~")).nonzero()[0]
    counts = np.bincount(points[places])
    distinct = "".join(map(chr, counts.nonzero()[0].tolist()))
    stand_ins = np.full(len(counts), ord("~"), np.uint8)
    for stand_in, pattern in (("0", r"\d"), ("@", f"[\uff20{INVISIBLE}]")):
        stand_ins[list(map(ord, re.findall(pattern, distinct)))] = ord(stand_in)
    codes[places] = stand_ins[points[places]]
    return codes
