"""Saving, so that the file is either whole or untouched."""

import gzip
import os
from typing import BinaryIO, cast

from markovtext._support.writing import replacing
from markovtext.ngrams.backoff import Backoff
from markovtext.options import Options
from markovtext.parts import Statistics
from markovtext.storage.arpa_writing import write_arpa
from markovtext.storage.model_file import write_model
from markovtext.tokens.vocabulary import Vocabulary


def save_model(path: str | os.PathLike[str], statistics: Statistics, options: Options) -> None:
    with replacing(path) as file:
        write_model(file, statistics, options)


def save_arpa(path: str | os.PathLike[str], backoff: Backoff, vocabulary: Vocabulary) -> None:
    with replacing(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                write_arpa(cast(BinaryIO, packed), backoff, vocabulary)
        else:
            write_arpa(file, backoff, vocabulary)
