"""--like: the form of a poem, heard from its words."""

import re
import unicodedata

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError
from markovtext.sounds.lexicon import Lexicon
from markovtext.sounds.prosody import BEAT, EASE, SLACK, Saying, sayings
from markovtext.sources.datafiles import parsed_file, text_of
from markovtext.sources.examples import located
from markovtext.sources.streams import shown_name
from markovtext.tokens.spelling import caseless
from markovtext.verse.forms import MOST_CHARACTERS, MOST_SYLLABLES, Form, form_of

_EARSHOT = 4  # lines; a rhyme from further back is taken for chance
_STUMBLE = 0.01  # the ease of two beats in a row, or of three syllables without one


def form_like(poem: StrPath, lexicon: Lexicon) -> Form:
    text = parsed_file("--like", located(poem), _text)
    name, beats, scheme, rhymes = shown_name(poem), [], list[str](), list[set[str]]()
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := re.findall(r"[^\W_]+(?:'[^\W_]+)*", line)):
            continue
        ways = [_ways(word, lexicon, f"{name}, line {number:,}") for word in words]
        stresses = "".join(own[0].stresses for own in ways)
        if len(stresses) > MOST_SYLLABLES:
            raise MarkovTextError(
                f"{name}, line {number:,} has {len(stresses):,} syllables, and the limit is "
                f"{MOST_SYLLABLES}. Give --like a poem, with each of its lines on a line."
            )
        tail = ways[-1][0].tail  # the last stress is a beat, and none comes after it
        beats.append(_scanned(stresses[: -tail - 1] + "1") + SLACK * tail)
        own = {way.rhyme for way in ways[-1] if way.rhyme and way.tail == tail}
        near = zip(scheme[-_EARSHOT:], rhymes[-_EARSHOT:], strict=True)
        scheme.append(next((letter for letter, other in near if own & other), str(number)))
        rhymes.append(own)
    return form_of(name, beats, scheme)


def _text(path: StrPath) -> str:
    return caseless(unicodedata.normalize("NFC", text_of(path, MOST_CHARACTERS)))


def _ways(word: str, lexicon: Lexicon, place: str) -> list[Saying]:
    if ways := sayings(word, lexicon) or sayings(word.replace("'d", "ed"), lexicon):
        return ways
    raise MarkovTextError(
        f'{place}: "{word:.40}" is not in {lexicon.name}, so its beats are unknown. '
        f"Put a word that sounds like it in its place. {lexicon.advice}"
    )


def _scanned(stresses: str) -> str:
    """The beats on which these syllables sit most easily, by Viterbi's algorithm."""
    best = {"": (1.0, "")}  # by the last two syllables
    for kind in stresses:
        longer = [
            (ease * own * _flow(beats + beat), beats + beat)
            for ease, beats in best.values()
            for beat, own in EASE[kind].items()
        ]
        best = {beats[-2:]: (ease, beats) for ease, beats in sorted(longer)}
    return max(best.values())[1]


def _flow(beats: str) -> float:
    """The ease of the last syllable. A foot that repeats the one before it is the easiest."""
    if beats.endswith((2 * BEAT, 3 * SLACK)):
        return _STUMBLE
    return 0.1 if beats.endswith(("/x/xx/", "/xx/x/")) else 1.0
