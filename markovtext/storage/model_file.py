"""The .markov file. docs/model-file.md describes it."""

import json
import os
from dataclasses import asdict
from typing import Any, BinaryIO

from markovtext._support.arrays import Ints
from markovtext._support.threads import side_by_side
from markovtext.errors import MarkovTextError
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.counting import Counts
from markovtext.ngrams.smoothing import Smoothing
from markovtext.ngrams.trie import Trie
from markovtext.options import Options
from markovtext.parts import Statistics
from markovtext.remix.copies import CopyIndex
from markovtext.storage.container import (
    DamagedFileError,
    ForeignFileError,
    MappedFile,
    write_arrays,
)
from markovtext.tokens.corpus import Corpus, Origin
from markovtext.tokens.strings.table import StringTable
from markovtext.tokens.vocabulary import Vocabulary

FORMAT, VERSION = "markovtext", 1

_ALWAYS_VERIFIED = 32 << 20  # bytes; to read a larger file through would undo the mapping

# The arrays of each part, which are saved as "part.array".
_TABLE = ("data", "offsets", "keys", "slots")
_VOCABULARY = ("traits", "folded")
_CORPUS = ("tokens", "line_starts", "line_numbers", "source_starts")
_TRIE = ("starts", "tokens", "suffixes")
_COPIES = ("words", "positions", "buckets")
_BACKOFF = ("log10", "backoffs")


def write_model(file: BinaryIO, statistics: Statistics, options: Options) -> None:
    corpus, trie = statistics.corpus, statistics.counts.trie
    smoothing = Smoothing(options.smoothing, options.k)
    # The index and the smoothing need nothing from each other.
    side_by_side(
        lambda: statistics.backoff(smoothing, trie.order).trie.buckets, lambda: statistics.copies
    )
    parts = [
        ("table", corpus.vocabulary.table, _TABLE),
        ("vocabulary", corpus.vocabulary, _VOCABULARY),
        ("corpus", corpus, _CORPUS),
        ("copies", statistics.copies, _COPIES),
        ("backoff", statistics.backoff(smoothing, trie.order), _BACKOFF),
        ("trie", trie, (*_TRIE, "buckets")),
        ("counts", statistics.counts, ("cumulative",)),
    ]
    arrays = {
        f"{part}.{name}": getattr(owner, name) for part, owner, names in parts for name in names
    }
    about = {
        "options": asdict(options),
        "levels": trie.levels,
        "origins": [vars(origin) for origin in corpus.origins],
    }
    write_arrays(
        file, arrays, {"format": FORMAT, "version": str(VERSION), "about": json.dumps(about)}
    )


def read_model(path: str | os.PathLike[str], verify: bool = False) -> tuple[Statistics, Options]:
    try:
        file = MappedFile(path)
        if file.metadata.get("format") != FORMAT:
            raise ForeignFileError
        if (version := int(file.metadata["version"])) > VERSION:
            raise MarkovTextError(
                f"{path} has format version {version}, which is newer than this markovtext reads "
                f"({VERSION}). Upgrade markovtext, or train the model again."
            )
        arrays = file.arrays(verify or len(file) <= _ALWAYS_VERIFIED)
        return _assembled(arrays, json.loads(file.metadata["about"]))
    except ForeignFileError:
        raise MarkovTextError(
            f"{path} is not a markovtext model. Make one with `markovtext train TEXT -o "
            "NAME.markov`; if this file is text, give it another ending."
        ) from None
    except (DamagedFileError, ValueError, TypeError, LookupError) as error:
        raise MarkovTextError(
            f"{path} is truncated or damaged. Copy it again, or train the model again."
        ) from error
    except OSError as error:
        raise MarkovTextError(
            f"cannot read {path}: {error.strerror}. Check the path, or make the model with "
            "`markovtext train`."
        ) from error


def _assembled(arrays: dict[str, Ints], about: dict[str, Any]) -> tuple[Statistics, Options]:
    def part(name: str, fields: tuple[str, ...]) -> dict[str, Any]:
        return {field: arrays[f"{name}.{field}"] for field in fields}

    options = Options(**about["options"])
    vocabulary = Vocabulary(StringTable(**part("table", _TABLE)), options.tokenizing)
    origins = tuple(Origin(**origin) for origin in about["origins"])
    corpus = Corpus(vocabulary, origins=origins, **part("corpus", _CORPUS))
    trie = Trie(tuple(about["levels"]), **part("trie", _TRIE))
    backoff = Backoff(trie, trie.order, **part("backoff", _BACKOFF))
    smoothed = {(trie.order, Smoothing(options.smoothing, options.k)): backoff}
    statistics = Statistics(corpus, Counts(trie, arrays["counts.cumulative"]), smoothed)
    # What is in an object's dictionary is what its cached properties give, so none is derived.
    vars(vocabulary).update(part("vocabulary", _VOCABULARY))
    vars(trie).update(part("trie", ("buckets",)))
    vars(statistics)["copies"] = CopyIndex(vocabulary.folded, **part("copies", _COPIES))
    return statistics, options
