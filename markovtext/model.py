"""The Model: the library's front door. It checks what it is asked, and delegates."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

from markovtext._support.arrays import Floats
from markovtext.choices import MOST_ORDER
from markovtext.errors import MarkovTextError, UsageError, check_whole
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.counting import count
from markovtext.ngrams.smoothing import Smoothing
from markovtext.options import Options
from markovtext.parts import Statistics
from markovtext.storage.kinds import output_kind
from markovtext.tokens.corpus import Corpus, concatenated
from markovtext.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:  # each feature is imported by its first use, which keeps start-up short
    from markovtext.chains.chain import Chain
    from markovtext.options import ScoringOptions
    from markovtext.remix.remixer import TextRemixer
    from markovtext.remix.request import RemixOptions
    from markovtext.sampling.sampler import Seed
    from markovtext.scoring.results import Evaluation, Score
    from markovtext.scoring.scorer import Scorer
    from markovtext.tokens.queries import Text
    from markovtext.training import Source, Training


class Model:
    """An n-gram model, from `train` or `load`. It never changes, so threads may share it."""

    def __init__(
        self, options: Options, vocabulary: Vocabulary, numbers: Statistics | Backoff
    ) -> None:
        self._options, self._vocabulary, self._numbers = options, vocabulary, numbers
        self._smoothing = Smoothing().changed(options.smoothing, options.k)
        self._order = (
            options.order if options.order is not None else self._statistics.counts.trie.order
        )

    @classmethod
    def of(cls, corpus: Corpus, options: Options) -> "Model":
        from markovtext.training import check_trainable

        check_trainable(corpus)
        order = options.order_for(len(corpus.tokens) - 1 - corpus.sequences)
        counts = count(corpus.tokens, len(corpus.vocabulary), order)
        return cls(options, corpus.vocabulary, Statistics(corpus, counts))

    @property
    def order(self) -> int:
        """The most tokens of context that it can use."""
        return self._order

    @property
    def smoothing(self) -> str | None:
        """The smoothing that scores use by default. An ARPA model does not name its own."""
        return self._smoothing.name if isinstance(self._numbers, Statistics) else None

    @property
    def options(self) -> Options:
        return self._options

    @property
    def corpus(self) -> Corpus:
        return self._statistics.corpus

    def info(self) -> dict[str, Any]:
        """Its sizes, its options, and how each document was read."""
        from markovtext.summary import summary

        return summary(self._options, self._order, self._numbers)

    def add(self, text: "Training | Model") -> "Model":
        """A new model, equal to one trained on this model's text and then on `text`."""
        from markovtext.training import corpus_in_memory, documents_in

        corpus = self.corpus
        if not isinstance(text, Model):
            more = corpus_in_memory(*documents_in(text), self._options)
        elif (more := text.corpus).vocabulary.tokenizer != corpus.vocabulary.tokenizer:
            raise MarkovTextError("only models with the same unit, tokenizer and lowercase add up.")
        return Model.of(concatenated([corpus, more]), self._options)

    def save(self, path: "Source", *, smoothing: str | None = None, k: float | None = None) -> None:
        """Write a .markov file, which holds the source text too, or an .arpa or .arpa.gz file."""
        from markovtext.storage.saving import save_arpa, save_model

        chosen = self._smoothing.changed(smoothing, k)
        if output_kind(path, chosen.name) == "arpa":
            save_arpa(path, self.scorer(None, smoothing, k).backoff(self._order), self._vocabulary)
            return
        statistics = self._statistics
        if statistics.counts.trie.order > self._order:
            statistics = Model.of(statistics.corpus, self._options)._statistics
        save_model(path, statistics, replace(self._options, smoothing=chosen.name, k=chosen.k))

    def remix(
        self, *, seed: "Seed" = None, order: int | None = None, **rules: "Unpack[RemixOptions]"
    ) -> str:
        """One remix. If there is none, NoRemixError says why."""
        return self.remixes(1, seed=seed, order=order, **rules)[0]

    def remixes(
        self,
        count: int = 1,
        *,
        seed: "Seed" = None,
        order: int | None = None,
        **rules: "Unpack[RemixOptions]",
    ) -> list[str]:
        """`count` remixes, which are new, distinct and balanced unless `raw=True`."""
        return self._remixer.remixes(count, self._served(order), seed, rules)

    def matrix(self, order: int | None = None) -> "Chain":
        """The transition matrix, at the order that the model was given, or else at order 1."""
        from markovtext.chains.from_counts import chain_of

        order = 1 if order is None and self._options.order is None else order
        return chain_of(self._statistics.counts, self._vocabulary, self._served(order))

    def probability(
        self,
        word: str,
        after: "Text" = "",
        *,
        fragment: bool = False,
        **how: "Unpack[ScoringOptions]",
    ) -> float:
        """The probability of one token, in a sequence that starts with `after`."""
        return self.scorer(**how).probability(word, after, fragment)

    def next(
        self,
        context: "Text" = "",
        top: int | None = 10,
        *,
        fragment: bool = False,
        **how: "Unpack[ScoringOptions]",
    ) -> list[tuple[str, float]]:
        """The likeliest tokens to follow, with their probabilities. `top=None` gives them all."""
        return self.scorer(**how).next(context, top, fragment)

    def score(
        self, text: "Text", *, fragment: bool = False, **how: "Unpack[ScoringOptions]"
    ) -> "Score":
        """How likely the text is as one whole sequence, or as a `fragment` of one."""
        return self.scorer(**how).score(text, fragment)

    def scores(
        self, lines: "Iterable[Text]", *, fragment: bool = False, **how: "Unpack[ScoringOptions]"
    ) -> Floats:
        """The log10 probability of each line."""
        return self.scorer(**how).scores(lines, fragment)

    def perplexity(
        self,
        lines: "Iterable[Text] | os.PathLike[str]",
        *,
        fragment: bool = False,
        **how: "Unpack[ScoringOptions]",
    ) -> float:
        """The perplexity of some lines, or of a Path that is read as the model's text was."""
        return self.evaluate(lines, fragment=fragment, **how).perplexity

    def evaluate(
        self,
        lines: "Iterable[Text] | os.PathLike[str]",
        *,
        fragment: bool = False,
        **how: "Unpack[ScoringOptions]",
    ) -> "Evaluation":
        """`perplexity`, with the numbers of tokens, of unknown ones and of impossible ones."""
        from markovtext.scoring.perplexity import evaluate_corpus, evaluate_lines
        from markovtext.training import corpus_of_source

        if isinstance(lines, os.PathLike):
            test = corpus_of_source(lines, self._options, None, among_others=True)
            return evaluate_corpus(self.scorer(**how), test, fragment)
        return evaluate_lines(self.scorer(**how), lines, fragment)

    def choose(
        self,
        pattern: str,
        top: int | None = 10,
        *,
        fragment: bool = False,
        whole: bool = False,
        explain: bool = False,
        **how: "Unpack[ScoringOptions]",
    ) -> list[Any]:
        """The readings of a pattern such as "I {need|new}", as (text, posterior), likeliest first.

        With `explain`, each is a Reading, which has the prior and the likelihood too.
        """
        from markovtext.decoding.choosing import choose

        readings = choose(self.scorer(**how), pattern, top, fragment, whole)
        return readings if explain else [(r.text, r.probability) for r in readings]

    def hear(
        self,
        phones: str,
        top: int | None = 10,
        *,
        lexicon: "Source | None" = None,
        rules: "Source | None" = None,
        fragment: bool = False,
        whole: bool = False,
        explain: bool = False,
        **how: "Unpack[ScoringOptions]",
    ) -> list[Any]:
        """The words that ARPAbet phones such as "AY N IY" may be, as `choose` gives them."""
        from markovtext.decoding.hearing import hear

        readings = hear(self.scorer(**how), phones, lexicon, rules, top, fragment, whole)
        return readings if explain else [(r.text, r.probability) for r in readings]

    def scorer(
        self, order: int | None = None, smoothing: str | None = None, k: float | None = None
    ) -> "Scorer":
        """What every scoring method works with."""
        if order is None and smoothing is None and k is None:
            return self._usual_scorer
        return self._scorer(self._served(order), smoothing, k)

    def __repr__(self) -> str:
        return f"<markovtext.Model of order {self._order}>"

    def __reduce__(self) -> tuple[type["Model"], tuple[object, ...]]:
        return Model, (self._options, self._vocabulary, self._numbers)

    @property
    def _statistics(self) -> Statistics:
        if isinstance(self._numbers, Backoff):
            raise MarkovTextError(
                "an ARPA model has no counts, so it is only for scoring: score, perplexity, next, "
                "choose and hear. For anything else, use the text or a .markov file."
            )
        return self._numbers

    @cached_property
    def _remixer(self) -> "TextRemixer":
        from markovtext.remix.remixer import TextRemixer

        statistics = self._statistics
        return TextRemixer(statistics.corpus, statistics.counts, lambda: statistics.copies)

    @cached_property
    def _usual_scorer(self) -> "Scorer":
        return self._scorer(self._order, None, None)

    def _scorer(self, order: int, smoothing: str | None, k: float | None) -> "Scorer":
        from markovtext.scoring.scorer import Scorer

        if isinstance(self._numbers, Statistics):
            chosen = self._smoothing.changed(smoothing, k)
            return Scorer(self._vocabulary, order, partial(self._numbers.backoff, chosen))
        if smoothing is not None or k is not None:
            raise UsageError("an ARPA model is already smoothed. Leave out --smoothing and --k.")
        return Scorer(self._vocabulary, order, self._numbers.lowered)

    def _served(self, order: int | None) -> int:
        if order is None:
            return self._order
        check_whole("--order", order, 0, MOST_ORDER)
        if order > self._order:
            raise MarkovTextError(
                f"this model has order {self._order}, so it serves orders 0 to {self._order}. "
                f"Train it with --order {order}."
            )
        return int(order)
