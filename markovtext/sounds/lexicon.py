"""Pronouncing dictionaries in the layouts of CMUdict:

READ(1)  R EH1 D          upstream, to version 0.7b
read(2) R EH1 D # past    upstream since
READ 2 R EH1 D            NLTK
"""

import logging
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError
from markovtext.sounds.phones import ALPHABET, PLAIN
from markovtext.sources.datafiles import parsed_file, text_of
from markovtext.sources.examples import corpora_folder
from markovtext.sources.streams import read_errors, shown_name
from markovtext.tokens.spelling import caseless

BUNDLED = "small-talk.dict"
MOST_CHARACTERS = 50_000_000  # CMUdict has under 4 million
MOST_PHONES = 100  # in one word

Pronunciation = tuple[str, ...]  # with stress marks, where the lexicon has them

# Comments, of which the word #SHARP-SIGN is not one, and the numbers of a word's pronunciations.
_SKIPPED = re.compile(r";;.*|#(?![A-Z]+-[A-Z]+[ \t]).*|\(\d+\)(?=\s)|(?<=\S)[ \t]+\d+(?=\s)")
_SYMBOLS = frozenset(PLAIN)


@dataclass(frozen=True, eq=False)
class Lexicon:
    name: str
    entries: dict[str, list[str]]  # for each word as `caseless` gives it, phones with spaces

    def pronunciations(self, word: str) -> list[Pronunciation]:
        return [tuple(phones.split()) for phones in dict.fromkeys(self.entries[word])]


def load_lexicon(path: StrPath | None) -> Lexicon:
    """Without a path, NLTK's cmudict if it is installed, and otherwise the bundled lexicon."""
    if path is not None:
        return parsed_file("--lexicon", path, _read)
    import nltk.data

    if installed := _from_nltk(tuple(nltk.data.path)):
        return installed
    _from_nltk.cache_clear()  # look again next time, since the note asks for a download
    logging.getLogger("markovtext").info(
        "using the small bundled lexicon, which has only the words of example:small-talk. For all "
        "of CMUdict, run: python -m nltk.downloader cmudict"
    )
    return _bundled()


@lru_cache(maxsize=1)
def _from_nltk(folders: tuple[str, ...]) -> Lexicon | None:
    import nltk.data

    name = "NLTK's cmudict"
    with read_errors(name):
        try:
            pointer = nltk.data.find("corpora/cmudict/cmudict", list(folders))
        except LookupError:
            return None
        with pointer.open() as file:
            return _parse(file.read().decode(), name)


@lru_cache(maxsize=1)
def _bundled() -> Lexicon:
    return _parse(text_of(corpora_folder() / BUNDLED, MOST_CHARACTERS), "the bundled lexicon")


def _read(path: StrPath) -> Lexicon:
    try:
        text = text_of(path, MOST_CHARACTERS)
    except MarkovTextError as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        text = text_of(path, MOST_CHARACTERS, "latin-1")  # as CMUdict 0.7b is
    return _parse(unicodedata.normalize("NFC", text), shown_name(path))


def _parse(text: str, name: str) -> Lexicon:
    entries: dict[str, list[str]] = {}
    for number, line in enumerate(caseless(_SKIPPED.sub("", text)).split("\n"), 1):
        if not (fields := line.split(None, 1)):
            continue
        word, phones = fields[0], "".join(fields[1:]).upper().split()
        if not (0 < len(phones) <= MOST_PHONES and _SYMBOLS.issuperset(phones)):
            raise MarkovTextError(f"{name}, line {number:,}: {_problem(word, phones)}")
        entries.setdefault(word, []).append(" ".join(phones))
    if not entries:
        raise MarkovTextError(f"{name} has no words. Give it lines such as: NEED N IY1 D")
    return Lexicon(name, entries)


def _problem(word: str, phones: list[str]) -> str:
    if not phones:
        return f'"{word:.40}" has no phones. Write them after it, as in: NEED N IY1 D'
    if len(phones) > MOST_PHONES:
        return f'"{word:.40}" has more than {MOST_PHONES} phones. Give each word its own line.'
    wrong = next(phone for phone in phones if phone not in PLAIN)
    return f'"{wrong:.40}" is not a phone. {ALPHABET}'
