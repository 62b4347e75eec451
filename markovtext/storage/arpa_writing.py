"""Writing ARPA, the text format that n-gram tools share."""

import gzip
import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from markovtext._support.paths import StrPath
from markovtext._support.progress import tracked
from markovtext._support.writing import replacing
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.trie import START
from markovtext.tokens.spelling import BOUNDARY_ID, OPEN_BOX, RESERVED
from markovtext.tokens.tokenizer import Tokenizer
from markovtext.tokens.vocabulary import Vocabulary

BEGIN, FINISH, UNKNOWNS = "<s>", "</s>", ("<unk>", "<UNK>")
# A comment before the data, which other tools skip. It lets the file be read back exactly.
HEADER = "# markovtext "

_BLOCK = 1 << 16


def save_arpa(path: StrPath, backoff: Backoff, vocabulary: Vocabulary, split: str) -> None:
    pieces = map(str.encode, _pieces(backoff, vocabulary, split))
    with replacing(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)


def _pieces(backoff: Backoff, vocabulary: Vocabulary, split: str) -> Iterator[str]:
    trie, lengths = backoff.trie, range(1, backoff.order + 2)
    names, spellings = _names(vocabulary)
    head = ["\\data\\"]
    if (
        spellings
        or vocabulary.tokenizer != Tokenizer("whitespace")
        or split in ("sentences", "none")
    ):
        about = {"tokenizer": asdict(vocabulary.tokenizer), "split": split, "spellings": spellings}
        head.insert(0, HEADER + json.dumps(about))
    # The boundary is two unigrams there: <s> and </s>.
    head += [f"ngram {n}={trie.levels[n + 1] - trie.levels[n] + (n == 1)}" for n in lengths]
    yield "\n".join([*head, ""])
    for length in lengths:
        yield f"\n\\{length}-grams:\n"
        rows = trie.level(length)
        starts = range(rows.start, rows.stop, _BLOCK)
        for start in tracked(starts, f"Writing {length}-grams", "blocks"):
            block = slice(start, min(start + _BLOCK, rows.stop))
            yield "".join(_lines(backoff, names, block, length))
    yield "\n\\end\\\n"


def _lines(backoff: Backoff, names: list[str], rows: slice, length: int) -> Iterator[str]:
    ngrams = backoff.trie.ngrams(np.arange(rows.start, rows.stop), length)
    words = [list(map(names.__getitem__, column)) for column in ngrams.T.tolist()]
    if length > 1:
        for place in (ngrams[:, 0] == BOUNDARY_ID).nonzero()[0].tolist():
            words[0][place] = BEGIN
    # Enough digits to give back the very same number.
    number = "%.9g" if backoff.log10.dtype == np.float32 else "%.17g"
    layout = number + "\t" + " ".join(["%s"] * length)
    columns: list[list[Any]] = [backoff.log10[rows].tolist(), *words]
    if length <= backoff.order:
        layout += "\t" + number
        columns.append(backoff.backoffs[rows].tolist())
    layout += "\n"
    if rows.start == START:  # the start takes the back-off, and the end the probability
        yield layout % (0, BEGIN, *(column[0] for column in columns[2:]))
        for column in columns[2:]:
            column[0] = 0
    yield from map(layout.__mod__, zip(*columns, strict=True))


def _names(vocabulary: Vocabulary) -> tuple[list[str], dict[str, str]]:
    """A word for each token, and the spelling of each word that is not its own spelling."""
    first = len(RESERVED)
    labels, spellings = vocabulary.labels()[first:], vocabulary.table.strings()[first:]
    special = {BEGIN, FINISH, *UNKNOWNS}
    taken = special.union(labels)
    for place, label in enumerate(labels):
        if " " in label or label in special:
            stand_in = label.replace(" ", OPEN_BOX)
            while stand_in in taken:
                stand_in = "\\" + stand_in
            labels[place] = stand_in
            taken.add(stand_in)
    changed = {name: own for name, own in zip(labels, spellings, strict=True) if name != own}
    return [FINISH, UNKNOWNS[0], *labels], changed
