"""Names of files, columns and speakers: how they are compared, and how they are shown."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from markovtext._support.printing import printable

MOST_LISTED = 20
LONGEST_LISTED = 80


@lru_cache(maxsize=4096)  # a chat repeats the same few speakers
def folded(name: str) -> str:
    """The name without what a person who types it cannot see: case, spacing, invisible marks."""
    spaced = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return "".join(c for c in spaced if unicodedata.category(c) not in ("Cc", "Cf")).strip()


def listed(names: Iterable[str]) -> str:
    """'a, b, c', or for a long list 'a, b and 40 more'."""
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(printable(name[:LONGEST_LISTED]) for name in distinct[:MOST_LISTED])
    rest = len(distinct) - MOST_LISTED
    return f"{shown} and {rest:,} more" if rest > 0 else shown
