"""One model for each label, over one vocabulary, and how likely each finds a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from markovtext._support.arrays import Floats, Ints
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.counting import count
from markovtext.ngrams.smoothing import Smoothing, smooth
from markovtext.ngrams.trie import ROOT
from markovtext.tokens.corpus import Corpus, concatenated
from markovtext.tokens.queries import Text, ids_of_lines
from markovtext.tokens.spelling import BOUNDARY_ID, RESERVED, UNKNOWN_ID
from markovtext.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Labels:
    vocabulary: Vocabulary  # shared, so that the label with the least text gets no word cheaply
    models: list[list["_Model"]]  # for each label, one for each order

    @classmethod
    def of(cls, corpora: Sequence[Corpus], orders: Sequence[int], smoothing: Smoothing) -> "Labels":
        whole = concatenated(corpora)
        # One boundary both ends a corpus and starts the next.
        cuts = np.cumsum([0, *(len(corpus.tokens) - 1 for corpus in corpora)])
        models = []
        for start, end in pairwise(cuts):
            counts = count(whole.tokens[start : end + 1], len(whole.vocabulary), max(orders))
            models.append([_Model(smooth(counts, order, smoothing)) for order in orders])
        return cls(whole.vocabulary, models)

    def log10_likelihoods(self, texts: Sequence[Text]) -> Floats:
        """(texts, labels), as the mean over the orders.

        The end is not scored, and tokens that no label has are skipped.
        """
        ids = ids_of_lines(self.vocabulary, texts)
        ids = ids[ids != UNKNOWN_ID]
        boundaries = ids == BOUNDARY_ID
        columns = []
        for models in self.models:
            log10 = np.where(boundaries, 0, np.mean([model.score_many(ids) for model in models], 0))
            columns.append(np.add.reduceat(log10, boundaries.nonzero()[0][:-1]))
        return np.column_stack(columns)


class _Model:
    """At order 0 a text is a bag of words, so the end and the unknown word give up their share.

    That makes add-k exactly multinomial naive Bayes.
    """

    def __init__(self, backoff: Backoff) -> None:
        self._backoff, self._log10_share = backoff, 0.0
        if backoff.order == 0:
            self._log10_share = np.log10(np.sum(10 ** backoff.distribution(ROOT)[len(RESERVED) :]))

    def score_many(self, ids: Ints) -> Floats:
        return self._backoff.score_many(ids)[0] - self._log10_share
