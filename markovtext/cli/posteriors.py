"""Readings and labels as the command line prints them."""

import math
from collections.abc import Sequence

from markovtext._support.printing import as_json, number, printable, table, width
from markovtext.decoding.readings import Reading


def readings_table(readings: Sequence[Reading], explain: bool) -> str:
    if not explain:
        rows = [[reading.text, number(reading.probability)] for reading in readings]
        return table(["reading", "probability"], rows, "<>")
    notes = "rules" if any(reading.rules for reading in readings) else ""
    notes = "scored as the unknown word" if any(reading.unknown for reading in readings) else notes
    rows = [
        [
            reading.text,
            *map(_power, [reading.log10_prior, reading.log10_likelihood, reading.log10_product]),
            number(reading.probability),
            "; ".join(reading.rules + reading.unknown),
        ]
        for reading in readings
    ]
    return table(["reading", "prior", "likelihood", "product", "posterior", notes], rows, "<>>>><")


def readings_json(readings: Sequence[Reading], explain: bool) -> str:
    names = ["text", "probability"]
    if explain:
        names += ["prior", "likelihood", "log10_prior", "log10_likelihood", "rules", "unknown"]
    return as_json([{name: getattr(reading, name) for name in names} for reading in readings])


def label_json(text: str, posteriors: dict[str, float]) -> str:
    return as_json({"text": text, "label": _winner(posteriors), "probabilities": posteriors})


class LabelTable:
    """A table whose rows can be printed as they come, since no width depends on the texts."""

    _NUMBER = len("0.0000")

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        names = [printable(label) for label in labels]
        self._widths = [max(width(name), self._NUMBER) for name in names]
        self._widest = max(map(width, ["label", *names]))
        self.header = self._line("label", names, "text")

    def row(self, text: str, posteriors: dict[str, float]) -> str:
        cells = [f"{posteriors[label]:.4f}" for label in self._labels]
        return self._line(printable(_winner(posteriors) or "-"), cells, printable(text))

    def _line(self, label: str, cells: list[str], text: str) -> str:
        padded = [" " * (room - width(c)) + c for c, room in zip(cells, self._widths, strict=True)]
        return "  ".join([label + " " * (self._widest - width(label)), *padded, text]).rstrip(" ")


def _winner(posteriors: dict[str, float]) -> str | None:
    label, probability = next(iter(posteriors.items()))
    return None if math.isnan(probability) else label


def _power(log10: float) -> str:
    """10 ** log10 to four digits, even where no float could hold it."""
    if abs(log10) < 300 or math.isinf(log10):
        return number(10**log10)
    digits, _, carry = f"{10 ** (log10 % 1):.3e}".partition("e")
    return f"{digits}e{math.floor(log10) + int(carry):+}"
