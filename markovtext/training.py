"""From what the user gives, in memory or as a source, to a Corpus."""

import io
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from markovtext._support.progress import tracked
from markovtext.errors import MarkovTextError, UsageError, plural
from markovtext.options import Options
from markovtext.sources.documents import Document
from markovtext.sources.reader import read, stripped
from markovtext.tokens.corpus import Corpus, Origin
from markovtext.tokens.spelling import RESERVED
from markovtext.tokens.tokenizing import number_tokens, tokenize, tokenize_texts

logger = logging.getLogger("markovtext")

Source = str | os.PathLike[str]
Training = str | Iterable[str] | Iterable[Sequence[str]]

_MOST_NOTES = 5  # documents of one source that each get a note
_SEQUENCE_NOUNS = {"sentences": "sentence", "lines": "line", "records": "record"}


def corpus_of_source(
    source: Source, options: Options, encoding: str | None, among_others: bool = False
) -> Corpus:
    documents = read(
        source,
        options.reading(encoding),
        pretokenized=options.tokenizing.verbatim,
        among_others=among_others,
    )
    corpus = tokenize(map(_with_progress, documents), options.tokenizing, options.split)
    _note(corpus.origins, os.fspath(source))
    return corpus


def documents_in(text: Training) -> tuple[Iterator[Any], bool]:
    """The documents or token lists of a text in memory, and whether they are token lists."""
    if isinstance(text, io.IOBase):  # an open file is one document, not one for each line
        text = text.read()
    if isinstance(text, bytes | bytearray) or not isinstance(text, Iterable | os.PathLike):
        raise UsageError(
            f"expected a str, a list of str or a list of token lists, not {type(text).__name__}."
        )
    items = iter([text] if isinstance(text, str | os.PathLike) else text)
    first = list(islice(items, 3))
    if first and all(map(_names_a_source, first)):
        raise MarkovTextError(
            f"{os.fspath(first[0])!r} names a file, but this takes the text itself. "  # type: ignore[call-overload]
            "To read a file, use markovtext.load."
        )
    are_lists = bool(first) and not isinstance(first[0], str)
    return (_checked(item, are_lists) for item in chain(first, items)), are_lists


def corpus_in_memory(documents: Iterator[Any], are_lists: bool, options: Options) -> Corpus:
    if are_lists:
        return number_tokens(documents, options.tokenizing)
    reading = options.reading(None)
    return tokenize_texts(
        (stripped(text, reading) for text in documents), options.tokenizing, options.split
    )


def check_trainable(corpus: Corpus) -> None:
    names = list(dict.fromkeys(origin.name for origin in corpus.origins if origin.name))
    name = names[0] if len(names) == 1 else "the text"
    if not corpus.sequences:
        notes = [note for origin in corpus.origins for note in origin.notes]
        why = f" ({'; '.join(notes[:3])})" if notes else ""
        raise MarkovTextError(f"{name} is empty{why}. Give some text to train on.")
    if corpus.origins[0].kind == "token lists":
        return
    vocabulary = corpus.vocabulary
    if len(vocabulary) > 1000 + len(RESERVED) and vocabulary.table[len(RESERVED)].isalnum():
        return  # spares the look at every token, below
    words = np.count_nonzero(vocabulary.is_word[corpus.tokens])
    if not words:
        raise MarkovTextError(
            f"{name} has only punctuation and symbols, and no words. Give some text to train on."
        )
    if words == 1 and vocabulary.tokenizer.unit == "word":
        raise MarkovTextError(
            f"{name} has only one word, so there is no chain of words. Add text, or use "
            "--unit char for a chain of its letters."
        )


def describe(origin: Origin) -> str:
    """Such as "plain text, read as 2 sentences; left out the licence"."""
    noun = _SEQUENCE_NOUNS.get(origin.split, "sequence")
    read_as = f", read as {plural(origin.sequences, noun)}"
    return "; ".join(
        [origin.kind + read_as * bool(origin.sequences or not origin.notes), *origin.notes]
    )


def _note(origins: Sequence[Origin], source: str) -> None:
    """Say how a source was read. It is a warning if something was left out or chosen."""
    if len(origins) > _MOST_NOTES:
        filled = [origin for origin in origins if origin.sequences]
        ways = Counter(f"{origin.kind} as {origin.split}" for origin in filled)
        notes = Counter(note for origin in origins for note in origin.notes)
        clauses = [", ".join(f"{count:,} × {way}" for way, count in ways.most_common())]
        clauses += [
            note + f" ({n:,} files)" * (n > 1) for note, n in notes.most_common(_MOST_NOTES)
        ]
        level = logging.WARNING if notes else logging.INFO
        logger.log(level, "%s: %s. `info` lists each file.", source, "; ".join(clauses))
        return
    for origin in origins:
        level = logging.WARNING if origin.notes or not origin.sequences else logging.INFO
        logger.log(level, "%s: %s.", origin.name, describe(origin))


def _with_progress(document: Document) -> Document:
    doing = f"Reading {Path(document.name).name}"
    records = tracked(iter(document.records), doing, "characters", lambda record: len(record.text))
    return replace(document, records=records)


def _names_a_source(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if len(item) > 1000 or "\n" in item:
        return False
    named = re.fullmatch(r"(example|nltk):\S+|\S+\.(txt|csv|jsonl?|markov|arpa)", item)
    return bool(named) or os.path.isfile(item)  # noqa: PTH113 (Path.is_file raises on a long text)


def _checked(item: Any, is_list: bool) -> Any:
    if (
        isinstance(item, str) == is_list
        or isinstance(item, bytes)
        or not isinstance(item, Iterable)
    ):
        raise UsageError(
            f"the text must be all str or all lists of str tokens, but it holds {item!r:.60}."
        )
    return item
