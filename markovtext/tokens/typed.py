"""Text that is typed at a trained model, into the ids that the model has for it."""

from collections.abc import Sequence

import numpy as np

from markovtext.arrays import Ints
from markovtext.errors import UsageError
from markovtext.tokens.cleaning import clean_lines
from markovtext.tokens.expanding import expanded, with_boundaries
from markovtext.tokens.spans import Spans
from markovtext.tokens.spelling import RESERVED, UNKNOWN_ID
from markovtext.tokens.table import ABSENT, StringTable, TableBuilder
from markovtext.tokens.vocabulary import Vocabulary

Text = str | Sequence[str]  # running text, or tokens that the user has cut


def spellings_of(vocabulary: Vocabulary, text: Text, excerpt: bool = False) -> list[str]:
    if isinstance(text, str):
        return vocabulary.tokenizer.spell(text, excerpt)
    if not isinstance(text, list | tuple) or not all(isinstance(token, str) for token in text):
        raise UsageError(f"expected a str or a list of str tokens, not {text!r:.60}.")
    return [spelling for spelling in map(vocabulary.tokenizer.given, text) if spelling]


def ids_of_lines(vocabulary: Vocabulary, lines: Sequence[Text]) -> Ints:
    """A boundary, then each line's ids and a boundary. A line is one sequence, even if blank."""
    tokenizer = vocabulary.tokenizer
    try:
        data, newlines = clean_lines(lines, tokenizer.verbatim)  # type: ignore[arg-type]
    except TypeError:  # not all are str
        cut = [spellings_of(vocabulary, line) for line in lines]
        ids = vocabulary.find([spelling for line in cut for spelling in line])
        return with_boundaries(ids, np.cumsum([len(line) for line in cut]))
    spans = Spans.split(data)
    after = spans.line_starts()[(newlines + 1).cumsum()]
    if tokenizer.keeps_chunks:
        ids = vocabulary.table.find(spans)
        ids[ids == ABSENT] = UNKNOWN_ID
        return with_boundaries(ids, after)
    builder = TableBuilder.starting_with(StringTable.of(RESERVED))
    chunks = with_boundaries(builder.add(spans), after)
    return expanded(builder.table(), chunks, tokenizer, vocabulary.find)[0]
