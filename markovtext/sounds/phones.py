"""ARPAbet, the phone alphabet of CMUdict."""

import re

from markovtext._support.printing import underlined
from markovtext.errors import MarkovTextError, UsageError

MOST_PHONES = 10_000

# CMUdict has 39 phones. The others, such as the flap DX, are for finer transcriptions.
VOWELS = "AA AE AH AO AW AX AXR AY EH ER EY IH IX IY OW OY UH UW UX".split()  # noqa: SIM905
CONSONANTS = (  # noqa: SIM905
    "B CH D DH DX EL EM EN F G HH JH K L M N NG NX P Q R S SH T TH V W WH Y Z ZH"
).split()
STRESSES = "012"

# Every way to write a phone, and that phone without its stress mark.
PLAIN = {phone: phone for phone in VOWELS + CONSONANTS} | {
    vowel + stress: vowel for vowel in VOWELS for stress in STRESSES
}

ALPHABET = "Phones are ARPAbet with spaces between, as in AY N IY D."

_SYMBOL = re.compile(r"[^\s,/\[\]]+")  # "[ay n iy]" and "/ay, n, iy/" are written too


def parse_phones(text: str) -> list[str]:
    """The phones in upper case and without stress marks."""
    if not isinstance(text, str):
        raise UsageError(f'the phones must be a str such as "AY N IY", not {text!r:.60}.')
    symbols = _SYMBOL.findall(text)
    if not symbols:
        raise MarkovTextError(f"there are no phones to hear. {ALPHABET}")
    if len(symbols) > MOST_PHONES:
        raise MarkovTextError(
            f"there are {len(symbols):,} phones, and the limit is {MOST_PHONES:,}. "
            "Hear them a sentence at a time."
        )
    for place, symbol in enumerate(symbols):
        if symbol.upper() not in PLAIN:
            problem = (
                f'"{symbol:.40}" (phone {place + 1:,}) is not an ARPAbet phone. The vowels are '
                f"{' '.join(VOWELS)}, and the consonants {' '.join(CONSONANTS)}."
            )
            raise error_at_phones(text, place, place + 1, problem)
    return [PLAIN[symbol.upper()] for symbol in symbols]


def error_at_phones(text: str, first: int, end: int, message: str) -> MarkovTextError:
    """An error that points at the phones first:end."""
    symbols = list(_SYMBOL.finditer(text))
    return MarkovTextError(
        message + underlined(text, symbols[first].start(), symbols[end - 1].end())
    )
