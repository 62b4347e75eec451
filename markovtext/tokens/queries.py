"""Text that is typed at a trained model, into the ids that the model has for it."""

from collections.abc import Sequence
from itertools import chain
from typing import cast

from markovtext._support.arrays import Ints
from markovtext.errors import UsageError
from markovtext.tokens.cleaning import clean, clean_lines
from markovtext.tokens.expanding import expanded
from markovtext.tokens.spelling import BOUNDARY_ID, RESERVED, UNKNOWN_ID
from markovtext.tokens.strings.spans import Spans
from markovtext.tokens.strings.table import ABSENT, StringTable, TableBuilder
from markovtext.tokens.vocabulary import Vocabulary

Text = str | Sequence[str]  # running text, or tokens that the user has cut

_BOUNDARY = RESERVED[BOUNDARY_ID].encode()


def spellings_of(vocabulary: Vocabulary, text: Text, excerpt: bool = False) -> list[str]:
    if isinstance(text, str):
        return vocabulary.tokenizer.spell(text, excerpt)
    if not isinstance(text, list | tuple) or not all(isinstance(token, str) for token in text):
        raise UsageError(f"expected a str or a list of str tokens, not {text!r:.60}.")
    return [spelling for spelling in map(vocabulary.tokenizer.given, text) if spelling]


def ids_of_lines(vocabulary: Vocabulary, lines: Sequence[Text]) -> Ints:
    """A boundary, then each line's ids and a boundary. A line is one sequence, even if blank."""
    tokenizer = vocabulary.tokenizer
    texts = cast(Sequence[str], lines)
    try:
        data, newlines = clean_lines(texts, tokenizer.verbatim)
    except TypeError:  # not all are str
        cut = [[*spellings_of(vocabulary, line), RESERVED[BOUNDARY_ID]] for line in lines]
        return vocabulary.find([RESERVED[BOUNDARY_ID], *chain.from_iterable(cut)])
    if newlines.any():
        data = b"\n".join(clean(text, tokenizer.verbatim).replace(b"\n", b" ") for text in texts)
    # The boundary has a spelling, so it can be looked up like any chunk.
    spans = Spans.split(b" ".join([_BOUNDARY, data.replace(b"\n", b" %s " % _BOUNDARY), _BOUNDARY]))
    if tokenizer.keeps_chunks:
        ids = vocabulary.table.find(spans)
        ids[ids == ABSENT] = UNKNOWN_ID
        return ids
    builder = TableBuilder.starting_with(StringTable.of(RESERVED))
    chunks = builder.add(spans)
    return expanded(builder.table(), chunks, tokenizer, vocabulary.find)[0]
