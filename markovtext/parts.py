"""Everything that is derived from a text. Each part is made when it is first needed."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.counting import Counts
from markovtext.ngrams.smoothing import Smoothing, smooth
from markovtext.remix.copies import CopyIndex
from markovtext.tokens.corpus import Corpus

_MOST_SMOOTHED = 32  # kept at once, so that a search for the best k does not fill the memory
_lock = threading.Lock()


@dataclass(frozen=True)
class Statistics:
    corpus: Corpus
    counts: Counts
    smoothed: dict[tuple[int, Smoothing], Backoff] = field(default_factory=dict)

    @cached_property
    def copies(self) -> CopyIndex:
        return CopyIndex.of(self.corpus.tokens, self.corpus.vocabulary.folded)

    def backoff(self, smoothing: Smoothing, order: int) -> Backoff:
        if (backoff := self.smoothed.get((order, smoothing))) is None:
            backoff = smooth(self.counts, order, smoothing)
            with _lock:
                if len(self.smoothed) >= _MOST_SMOOTHED:
                    self.smoothed.popitem()
                self.smoothed[order, smoothing] = backoff
        return backoff
