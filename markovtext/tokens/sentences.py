"""Where sentences end: decided from how one chunk ends and how the next begins."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from markovtext._support.arrays import Bools, Ints
from markovtext.tokens import abbreviations
from markovtext.tokens.chunks import Chunks
from markovtext.tokens.cleaning import CLOSERS, UNSPACED_STOPS
from markovtext.tokens.spelling import GLUE, SPACE
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import StringTable


class Ending(IntEnum):
    NONE = 0
    STOP = 1  # "home."
    EXCLAIMED = 2  # "home?" or "home!"
    QUOTED = 3  # 'home?"' or "home.)"
    ABBREVIATED = 4  # "etc.", "U.S." or "J."
    NUMBERED = 5  # "No." or "fig."
    TRAILING_OFF = 6  # "home..."
    CERTAIN = 7  # a mark with no other use, such as 。 or ।
    SHORT = 8  # "pct." or "day.", which may be an abbreviation that we do not know


class Opening(IntEnum):
    MARK = 0  # a chunk that carries on the sentence before it, such as ","
    LOWER = 1
    DIGIT = 2
    CAPITAL = 3
    CASELESS = 4  # a letter of a script that has no capitals
    STARTER = 5  # a capital on a word that is no name, such as "The"
    SPEAKING = 6  # "said", or the と that follows a Japanese quotation
    CLOSER = 7  # a closing quote or bracket that stands alone, or a smiley
    SYMBOL = 8  # such as a mention or an emoji
    DASH = 9  # one that stands alone


# Y: a sentence ends. c: only in text written without capitals. s: unless a speaker is named next.
_TABLE = """
                  MARK  LOWER  DIGIT  CAPITAL  CASELESS  STARTER  SPEAKING  CLOSER  SYMBOL  DASH
    NONE          -     -      -      -        -         -        -         -       -       -
    STOP          -     Y      Y      Y        Y         Y        Y         -       Y       Y
    EXCLAIMED     -     c      Y      Y        Y         Y        c         -       Y       Y
    QUOTED        -     c      Y      s        Y         s        -         -       Y       Y
    ABBREVIATED   -     -      -      -        -         Y        -         -       -       -
    NUMBERED      -     c      -      Y        Y         Y        c         -       Y       Y
    TRAILING_OFF  -     -      -      Y        -         Y        -         -       -       -
    CERTAIN       Y     Y      Y      Y        Y         Y        Y         -       Y       Y
    SHORT         -     c      Y      Y        Y         Y        c         -       Y       Y
"""
_DECISIONS = np.array([row.split()[1:] for row in _TABLE.strip().splitlines()[1:]])
_CERTAIN_STOPS = UNSPACED_STOPS + "।॥؟۔።։"
_STARTERS = frozenset(
    """
    The A An This That These Those There Then They He She It We You I His Her Its Our Their My
    But And Or So Yet If When While As In On At For With From By To After Before Since Although
    However What Who Why How Where Some All Each Both Such No Not Now Here One Mr Mrs Thus
    """.split()  # noqa: SIM905
)
_SPEAKING = frozenset(
    """
    said says asked asks cried replied answered shouted exclaimed demanded whispered called
    inquired muttered murmured yelled added repeated snapped screamed
    """.split()  # noqa: SIM905
)


def sentence_ends(chunks: Chunks) -> Ints:
    """The positions of the chunks that end a sentence with a mark, ascending."""
    table, ids = chunks.table, chunks.ids
    endings_of = _endings(table)
    places = (endings_of > 0).take(ids).nonzero()[0]
    endings = endings_of[ids[places]]
    paragraph_ends = chunks.line_lasts[chunks.ends_paragraph]
    limits = paragraph_ends[paragraph_ends.searchsorted(places)]

    after = openings(chunks, places + 1)
    closed = ((after == Opening.CLOSER) & (places < limits)).nonzero()[0]  # as in « Oui ! »
    places[closed] += 1
    endings[closed] = Ending.QUOTED
    after[closed] = openings(chunks, places[closed] + 1)

    dashed = (after == Opening.DASH).nonzero()[0]  # as in «Иди!» — сказал он
    after[dashed] = openings(chunks, places[dashed] + 2)

    decisions = _DECISIONS[endings, after]
    ends = (decisions == "Y") | (places == limits)
    unsure = (decisions == "s").nonzero()[0]
    ends[unsure] |= openings(chunks, places[unsure] + 2) != Opening.SPEAKING
    unsure = (decisions == "c").nonzero()[0]
    ends[unsure] |= _began_in_lower_case(chunks, places[unsure], [places[ends], paragraph_ends])
    return places.compress(ends)


def openings(chunks: Chunks, places: Ints) -> Ints:
    """The Opening of the chunk at each place."""
    ids = chunks.ids.take(places, mode="clip")
    wanted = np.zeros(len(chunks.table), np.bool_)
    wanted[ids] = True
    # Most start with a small letter, which settles it unless the word is one of a few.
    table, first = chunks.table, chunks.table.data[chunks.table.offsets[:-1]]
    small = (first >= ord("a")) & (first <= ord("z"))
    small[table.find(Spans.of(word + stop for word in _SPEAKING for stop in ("", *",.;:")))] = False
    classes = _classified(table, wanted & ~small, _opening)
    classes[small] = Opening.LOWER
    return classes.take(ids)


def _began_in_lower_case(chunks: Chunks, places: Ints, ends: list[Ints]) -> Bools:
    starts = np.sort(np.concatenate([[0], *(places + 1 for places in ends)]))
    began = openings(chunks, starts[starts.searchsorted(places, "right") - 1])
    lower: Bools = began == Opening.LOWER
    return lower


def _endings(table: StringTable) -> Ints:
    """The Ending of each distinct chunk. Its last byte rules out most without a closer look."""
    marks = ".!?…" + _CERTAIN_STOPS + CLOSERS + GLUE + SPACE
    possible = np.zeros(256, np.bool_)
    possible[[mark.encode()[-1] for mark in marks]] = True
    return _classified(table, possible[table.data[table.offsets[1:] - 2]], _ending)


def _classified(table: StringTable, wanted: Bools, classify: Callable[[str], int]) -> Ints:
    classes = np.zeros(len(table), np.int8)
    ids = wanted.nonzero()[0]
    classes[ids] = np.frombuffer(bytes(map(classify, table.strings(ids))), np.int8)
    return classes


def _ending(chunk: str) -> Ending:
    text = chunk.rstrip(GLUE + SPACE)
    bare = text.rstrip(CLOSERS)
    quoted = len(bare) < len(text)
    if bare.endswith(("..", "…")):
        return Ending.TRAILING_OFF
    if bare.endswith("."):
        word = bare[:-1].rpartition("--")[2].lstrip("\"'“‘([_")
        if word in abbreviations.LEADING:
            return Ending.NONE
        if quoted:
            return Ending.QUOTED
        if abbreviations.keeps_its_stop(word):
            return Ending.ABBREVIATED
        if word.lower() in abbreviations.NUMBERED:
            return Ending.NUMBERED
        return Ending.SHORT if len(word) <= 3 else Ending.STOP
    if bare.endswith(("!", "?")):
        return Ending.QUOTED if quoted else Ending.EXCLAIMED
    if bare and bare[-1] in _CERTAIN_STOPS:
        return Ending.QUOTED if quoted else Ending.CERTAIN
    return Ending.NONE


def _opening(chunk: str) -> Opening:
    if chunk in ("»", "”", "’", ")", "]", "''", ":)", ":-)", ":(", ":-(", ";)", ";-)"):
        return Opening.CLOSER
    if chunk in ("—", "–", "-", "--"):
        return Opening.DASH
    word = chunk.lstrip("\"'`“‘„«»([{_*¿¡$£€-—–").rstrip(",.;:")
    first = word[:1]
    if first.isupper():
        return Opening.STARTER if word in _STARTERS else Opening.CAPITAL
    if word in _SPEAKING or word.startswith(("と", "っ")):
        return Opening.SPEAKING
    if first.islower():
        return Opening.LOWER
    if first.isdigit():
        return Opening.DIGIT
    if first.isalpha():
        return Opening.CASELESS
    return Opening.MARK if chunk[0] in ",.;:!?)]" else Opening.SYMBOL
