"""What correcting gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from markovtext.decoding.bayes import Reading


@dataclass(frozen=True)
class Change:
    """`typed`, which is [start:end] of the typed text, became `text`."""

    start: int
    end: int
    typed: str
    text: str
    probability: float
    _rows: tuple[tuple[str, float, float, float], ...] = field(repr=False, compare=False)

    @property
    def readings(self) -> list[Reading]:
        """All that were weighed here, likeliest first."""
        return [Reading(*row) for row in self._rows]


class Corrected(str):
    """A corrected text, which also has the text as it was typed, and the changes in order."""

    typed: str
    changes: tuple[Change, ...]

    @classmethod
    def of(cls, typed: str, changes: Sequence[Change]) -> "Corrected":
        parts, place = [], 0
        for change in changes:
            parts += [typed[place : change.start], change.text]
            place = change.end
        corrected = cls("".join(parts) + typed[place:])
        corrected.typed, corrected.changes = typed, tuple(changes)
        return corrected
