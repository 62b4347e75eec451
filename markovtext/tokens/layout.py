"""What one sequence is in each passage: a sentence, a line, or all of it."""

from enum import IntEnum

import numpy as np

from markovtext.arrays import Bools, Floats, Ints
from markovtext.tokens.chunks import Chunks
from markovtext.tokens.sentences import Opening, openings, sentence_ends


class Layout(IntEnum):
    WHOLE = 0
    LINES = 1
    PARAGRAPH_LINES = 2  # sentences, none of which runs over the end of a line
    WRAPPED = 3  # sentences, which only a blank line cuts short
    UNDECIDED = 4


def sequence_ends(chunks: Chunks, layouts: Ints) -> tuple[Bools, Ints]:
    """Whether each chunk ends a sequence, and each passage's Layout with none left undecided."""
    ends = np.zeros(len(chunks.ids), np.bool_)
    if layouts.max() > Layout.LINES:
        stops = sentence_ends(chunks)
        stop_lines = chunks.line_starts.searchsorted(stops, "right") - 1
        if layouts.max() == Layout.UNDECIDED:
            guessed = _guess(chunks, stops, stop_lines, len(layouts))
            layouts = np.where(layouts == Layout.UNDECIDED, guessed, layouts)
        ends[stops[layouts[chunks.passages[stop_lines]] > Layout.LINES]] = True
    by_line = layouts[chunks.passages]
    breaks = np.select(
        [by_line == Layout.WHOLE, by_line == Layout.WRAPPED],
        [chunks.ends_passage, chunks.ends_paragraph],
        True,
    )
    ends[chunks.line_lasts[breaks]] = True
    return ends, layouts


def _guess(chunks: Chunks, stops: Ints, stop_lines: Ints, passages: int) -> Ints:
    """The Layout that each passage seems to have, judged from that passage alone."""

    def total(by_line: Floats) -> Floats:
        return np.bincount(chunks.passages, by_line, passages)

    def mean(by_line: Floats, among: Floats) -> Floats:
        means: Floats = total(by_line * among) / np.maximum(total(among), 1)
        return means

    lines = len(chunks.passages)
    stopped = np.zeros(lines, np.bool_)
    stopped[stop_lines[stops == chunks.line_lasts[stop_lines]]] = True
    all_stops = total(np.bincount(stop_lines, minlength=lines))
    inner_stops, line_count = all_stops - total(stopped), total(np.ones(lines))

    # A line that breaks off in mid-sentence was either wrapped or meant to stand alone.
    broken = ~stopped & ~chunks.ends_paragraph
    carries_on = np.append(False, broken[:-1])
    opening = openings(chunks, chunks.line_starts[:-1])
    capital = (opening == Opening.CAPITAL) | (opening == Opening.STARTER)
    widths = _line_widths(chunks)
    margin = mean(widths, broken * widths)  # by character, so that short lines count for little
    at_margin = np.abs(widths - margin[chunks.passages]) <= 0.25 * margin[chunks.passages]

    # Verse and chat give every line a capital or none. Prose gives one only to a new sentence,
    # and where it has none to give, its lines at least end near one margin.
    prose_case = (mean(capital, ~carries_on) > 0.5) | (mean(at_margin, broken) >= 0.8)
    punctuated = 12 * np.where(margin < 50, inner_stops, all_stops) >= total(broken)
    wraps_often = (total(broken) > 0) & (20 * total(broken) >= line_count)
    wrapped = wraps_often & punctuated & prose_case & (mean(capital, carries_on) <= 0.5)

    full_lines = (2 * total(stopped) >= line_count) | (line_count == 1)
    long_lines = total(widths) > 300 * line_count
    paragraphs = (4 * inner_stops >= line_count) & (full_lines | long_lines)
    return np.select([wrapped, paragraphs], [Layout.WRAPPED, Layout.PARAGRAPH_LINES], Layout.LINES)


def _line_widths(chunks: Chunks) -> Ints:
    """The characters on each line, counting a space after each chunk."""
    table = chunks.table
    begins_character = table.data[: table.offsets[-1]] & 0xC0 != 0x80
    widths = np.add.reduceat(begins_character, table.offsets[:-1], dtype=np.int32)
    by_line: Ints = np.add.reduceat(widths.take(chunks.ids), chunks.line_starts[:-1])
    return by_line.astype(np.float64)
