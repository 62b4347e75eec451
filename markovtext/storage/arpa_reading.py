"""Reading ARPA, as the tools that write it really do."""

import json
import logging
import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO, get_args

import numpy as np

from markovtext._support.arrays import Bools, Floats, Ints
from markovtext._support.paths import StrPath
from markovtext._support.progress import tracked
from markovtext.errors import MarkovTextError, checked
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.listing import ListedLevel, backoff_of
from markovtext.options import MOST_ORDER, Split, TokenOptions
from markovtext.sources.files import open_text
from markovtext.sources.streams import shown_name
from markovtext.storage.arpa_writing import BEGIN, FINISH, HEADER, UNKNOWNS
from markovtext.tokens.cleaning import controls_escaped
from markovtext.tokens.spelling import BOUNDARY_ID, GLUE, RESERVED, SPACE, UNKNOWN_ID
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import ABSENT, StringTable, TableBuilder
from markovtext.tokens.tokenizer import Tokenizer

logger = logging.getLogger("markovtext")

_PIECE = 1 << 20
_NO_UNKNOWN = -100.0  # as KenLM has it
_LEAST = -1e20  # anything lower stands for a probability of 0, and a sum of such would overflow
_HEADING = re.compile(r"^[ \t]*(\\.*?)[ \t]*$", re.MULTILINE)


class Arpa(NamedTuple):
    table: StringTable
    tokenizer: Tokenizer | None  # only if markovtext wrote the file
    split: str
    backoff: Backoff


class _MalformedError(Exception):
    """Its arguments are a line number and what is wrong there."""


def read_arpa(path: StrPath, encoding: str | None) -> Arpa:
    try:
        with open_text(path, encoding) as file:
            line, tokenizer, split, spellings = _preamble(file)
            words, levels = _sections(file, line)
    except _MalformedError as error:
        line, fault = error.args
        raise MarkovTextError(
            f"{shown_name(path)}, line {line}: {fault}. "
            "Mend the ARPA file there, or write it again."
        ) from None
    names = words.strings()
    unknown = next((name for name in UNKNOWNS if name in names), None)
    if unknown is None:
        logger.warning("%s has no <unk>, so unknown words get log10 p = %d.", path, _NO_UNKNOWN)
    reserved = {
        BEGIN: RESERVED[BOUNDARY_ID],
        FINISH: RESERVED[BOUNDARY_ID],
        unknown: RESERVED[UNKNOWN_ID],
    }
    builder = TableBuilder.starting_with(StringTable.of(RESERVED))
    ids = builder.add(Spans.of(reserved.get(name) or spellings.get(name, name) for name in names))
    begin, finish = words.find(Spans.of([BEGIN, FINISH]))
    size = len(builder.table())
    log10, backoffs = np.full(size, _NO_UNKNOWN), np.zeros(size)
    own = levels[0].tokens[:, 0]
    log10[ids[own[own != begin]]] = levels[0].log10[own != begin]
    backoffs[ids[own[own != finish]]] = levels[0].backoffs[own != finish]
    if finish == ABSENT:
        logger.warning("%s has no </s>, so an end is scored as an unknown word.", path)
        log10[BOUNDARY_ID] = log10[UNKNOWN_ID]
    longer = []
    for tokens, *numbers in levels[1:]:
        # No text has a start after a word, or a word after an end.
        usable = (tokens[:, 1:] != begin).all(axis=1) & (tokens[:, :-1] != finish).all(axis=1)
        longer.append(ListedLevel(ids[tokens[usable]], *(column[usable] for column in numbers)))
    return Arpa(builder.table(), tokenizer, split, backoff_of(log10, backoffs, longer))


def _preamble(file: TextIO) -> tuple[int, Tokenizer | None, str, dict[str, str]]:
    """Read through the \\data\\ line. Gives its number, and what a header says of the tokens."""
    tokenizer, split, spellings, number = None, "lines", dict[str, str](), 0
    for number, line in enumerate(file, 1):
        if line.strip() == "\\data\\":
            return number, tokenizer, split, spellings
        if number == 1 and line.startswith(("iARPA", "qARPA")):
            raise MarkovTextError(
                f"this is IRSTLM's {line[:5]}, whose numbers are not those of ARPA. Give the "
                "ARPA file of the model, which `compile-lm --text=yes` makes from iARPA."
            )
        if line.startswith(HEADER + "{"):
            try:
                about = json.loads(line.removeprefix(HEADER))
                given, spellings = about["tokenizer"], dict(about["spellings"])
                tokenizer, split = Tokenizer(**given), about.get("split", split)
                if split not in (*get_args(Split), "records"):
                    raise ValueError(split)
                checked("ARPA", TokenOptions, {"tokenizer": tokenizer.name, "unit": tokenizer.unit})
                for spelling in spellings.values():
                    plain = spelling.replace(GLUE, "").replace(SPACE, "_")
                    if not plain or tokenizer.given(plain).lower() != plain.lower() or " " in plain:
                        raise ValueError(spelling)
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
                raise _MalformedError(number, "the markovtext header is damaged") from None
    raise _MalformedError(max(number, 1), "the file ends with no \\data\\ line, so it is not ARPA")


def _sections(file: TextIO, data_line: int) -> tuple[StringTable, list[ListedLevel]]:
    """The words, and the n-grams of each length as ids among those words."""
    promised: list[tuple[int, int]] = []  # for each length, its count and the line that gives it
    words, levels, parts = TableBuilder(), list[ListedLevel](), list[ListedLevel]()
    length, line = 0, data_line
    for line, text, is_heading in tracked(_parts(file, data_line + 1), "Reading", "pieces"):
        if not is_heading:
            if length:
                parts.append(_rows(text, line, length, words))
            else:
                promised += _counts(text, line, len(promised))
            continue
        if length:
            levels.append(ListedLevel(*map(np.concatenate, zip(*parts, strict=True))))
            count, where = promised[length - 1]
            if count != len(levels[-1].log10):
                raise _MalformedError(
                    where,
                    f"the count of {length}-grams is {count:,}, but {len(levels[-1].log10):,} are "
                    f"listed before line {line}",
                )
        length, parts = length + 1, []
        expected = "\\end\\" if length > max(len(promised), 1) else f"\\{length}-grams:"
        if text != expected or not promised:
            wanted = expected if promised else "a count such as ngram 1=5"
            raise _MalformedError(line, f"expected {wanted}, not {text:.40}")
        if length > len(promised):
            return words.table(), levels
    raise _MalformedError(line, "the file stops here with no \\end\\, so it may be truncated")


def _parts(file: TextIO, line: int) -> Iterator[tuple[int, str, bool]]:
    """Headings, and the runs of lines between them, each with its line number."""
    while piece := file.read(_PIECE) + file.readline():
        piece = controls_escaped(piece)
        for place, text in enumerate(_HEADING.split(piece) if "\\" in piece else [piece]):
            yield line, text, place % 2 == 1
            line += text.count("\n")
    yield line, "", False


def _counts(text: str, first_line: int, known: int) -> Iterator[tuple[int, int]]:
    for line, content in enumerate(text.split("\n"), first_line):
        if content.strip():
            known += 1
            count = re.fullmatch(rf"\s*ngram\s+{known}\s*=\s*([0-9]{{1,18}})\s*", content)
            if not count:
                raise _MalformedError(line, f"expected ngram {known}=COUNT, not {content:.40}")
            if known > MOST_ORDER + 1:
                raise _MalformedError(line, f"the limit is {MOST_ORDER + 1}-grams")
            yield int(count[1]), line


def _rows(text: str, first_line: int, length: int, words: TableBuilder) -> ListedLevel:
    fields = Spans.split(text.encode())
    firsts = fields.line_starts()
    lines = np.diff(firsts).nonzero()[0]
    firsts, counts, lines = firsts[lines], np.diff(firsts)[lines], lines + first_line

    def refuse(wrong: Bools, fault: str) -> None:
        if wrong.any():
            raise _MalformedError(int(lines[wrong.argmax()]), fault)

    # The fields are counted, since a word can look like a number.
    has_backoff = counts == length + 2
    refuse(
        ~has_backoff & (counts != length + 1),
        f"a {length}-gram needs a log10 probability, {length} word(s) and perhaps a back-off",
    )
    log10, backoffs = _floats(fields.pick(firsts)), np.zeros(len(firsts))
    backoffs[has_backoff] = _floats(fields.pick(firsts[has_backoff] + length + 1))
    refuse(~(log10 <= 1e-6), "the log10 probability is not a number of 0 or less")
    refuse(~(backoffs < 1000), "the back-off is not a number")
    log10[log10 < _LEAST], backoffs[backoffs < _LEAST] = -np.inf, -np.inf
    spans = fields.pick((firsts[:, None] + np.arange(1, length + 1)).ravel())
    if length == 1:
        known = len(words.table())
        tokens: Ints = words.add(spans)
        refuse(tokens != known + np.arange(len(tokens)), "this word is listed twice")
    else:
        tokens = words.table().find(spans)
        if (absent := tokens == ABSENT).any():
            word = spans.pick(absent.nonzero()[0][:1]).spaced().tobytes().decode().strip()
            refuse(absent.reshape(-1, length).any(axis=1), f'"{word}" is missing from the unigrams')
    return ListedLevel(tokens.reshape(-1, length), log10, backoffs)


def _floats(spans: Spans) -> Floats:
    """NaN for whatever is not a number."""
    fields = spans.spaced().tobytes().split()
    try:
        return np.fromiter(map(float, fields), np.float64, len(fields))
    except ValueError:
        return np.array(list(map(_float_or_nan, fields)))


def _float_or_nan(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan
