"""What `info` tells of a model."""

from dataclasses import asdict
from typing import Any

import numpy as np

from markovtext.ngrams.backoff import Backoff
from markovtext.options import Options
from markovtext.parts import Statistics
from markovtext.tokens.spelling import RESERVED


def summary(options: Options, order: int, numbers: Statistics | Backoff) -> dict[str, Any]:
    """The sizes leave out starts and ends. Those that an ARPA model does not know are None."""
    trie = numbers.trie if isinstance(numbers, Backoff) else numbers.counts.trie
    sizes = {"order": order, "sequences": None, "tokens": None, "words": None}
    facts = sizes | {"vocabulary": trie.vocabulary_size - len(RESERVED)} | asdict(options)
    facts |= {"order": order, "ngrams": np.diff(trie.levels)[2 : order + 2].tolist()}
    if isinstance(numbers, Backoff):
        return facts | {"smoothing": None, "k": None, "sources": None, "documents": []}
    corpus = numbers.corpus
    if options.unit == "char":
        words = corpus.vocabulary.word_starts(corpus.tokens).sum()
    else:
        words = numbers.counts.of(trie.level(1))[corpus.vocabulary.is_word].sum()
    splits = {origin.split for origin in corpus.origins if origin.sequences}
    return facts | {
        "sequences": corpus.sequences,
        "tokens": len(corpus.tokens) - 1 - corpus.sequences,
        "words": int(words),
        "split": splits.pop() if len(splits) == 1 else "mixed",
        "sources": len(corpus.source_starts),
        "documents": [
            {
                "name": origin.name or "text",
                "kind": origin.kind,
                "split": origin.split,
                "sequences": origin.sequences,
                "notes": list(origin.notes),
            }
            for origin in corpus.origins
        ],
    }
