"""How likely typed text is, under one order and one smoothing."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

import numpy as np

from markovtext._support.arrays import Floats, Ints
from markovtext._support.threads import in_threads
from markovtext.errors import UsageError, check_whole
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.trie import ROOT
from markovtext.scoring.results import Score, TokenScore, perplexity_of
from markovtext.tokens import spelling
from markovtext.tokens.queries import Text, ids_of_lines, spellings_of
from markovtext.tokens.spelling import BOUNDARY_ID, UNKNOWN_ID
from markovtext.tokens.vocabulary import Vocabulary

_PIECE_CHARACTERS = 450_000  # few enough for the arrays to stay in the processor's cache
_LINES_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Scorer:
    vocabulary: Vocabulary
    order: int
    # The model for each order up to this one. A fragment's first tokens need the lower ones.
    backoff: Callable[[int], Backoff]

    def by_token(self, ids: Ints, fragment: bool = False) -> tuple[Floats, Ints]:
        """The log10 of each of ids[1:], and the row of the n-gram that gave it.

        `ids` has a boundary first, and one after each sequence. In fragments these score 0.
        """
        log10, rows = self.backoff(self.order).score_many(ids)
        if not fragment:
            return log10[1:], rows[1:]
        boundaries = ids == BOUNDARY_ID
        # The tokens whose context would reach back to the start are scored again without it.
        places = boundaries[:-1].nonzero()[0] + 1
        runs = places[:, None]
        for depth in range(self.order):
            runs = runs[~boundaries[runs[:, -1]]]
            if len(runs):
                opening = self.backoff(depth).score_many(ids[runs.ravel()])
                log10[runs[:, -1]], rows[runs[:, -1]] = (a[depth :: depth + 1] for a in opening)
            runs = np.column_stack([runs, runs[:, -1] + 1])
        log10[boundaries] = 0
        return log10[1:], rows[1:]

    def score(self, text: Text, fragment: bool = False) -> Score:
        ids = self.vocabulary.find_few(spellings_of(self.vocabulary, text))
        backoff = self.backoff(self.order)
        if not fragment:
            ids.append(BOUNDARY_ID)
        log10s, rows, _ = backoff.score_few(ids, ROOT if fragment else backoff.start)
        for depth in range(min(self.order, len(ids)) if fragment else 0):
            (*_, log10s[depth]), (*_, rows[depth]), _ = self.backoff(depth).score_few(
                ids[: depth + 1], ROOT
            )
        return self._score(text, ids, log10s, rows)

    def each_score(self, lines: Sequence[Text], fragment: bool = False) -> Iterator[Score]:
        """`score` for each line, at the speed of a batch."""
        for piece in pieces(lines):
            ids = ids_of_lines(self.vocabulary, piece)
            lists = [array.tolist() for array in (ids[1:], *self.by_token(ids, fragment))]
            cuts = pairwise((ids == BOUNDARY_ID).nonzero()[0].tolist())
            for line, (start, end) in zip(piece, cuts, strict=True):
                yield self._score(line, *[values[start : end - fragment] for values in lists])

    def scores(self, lines: Iterable[Text], fragment: bool = False) -> Floats:
        def totals(piece: Sequence[Text]) -> Floats:
            ids = ids_of_lines(self.vocabulary, piece)
            starts = (ids[:-1] == BOUNDARY_ID).nonzero()[0]
            return np.add.reduceat(self.by_token(ids, fragment)[0], starts)

        self.prepare(fragment)
        parts = [np.zeros(0)]
        for batch in batches(lines):
            parts += in_threads(totals, pieces(batch))
        return np.concatenate(parts)

    def probability(self, word: str, after: Text = "", fragment: bool = False) -> float:
        backoff, state = self._context(after, fragment)
        token = self.vocabulary.find_label(_string(word))
        if token is None:
            spellings = self.vocabulary.tokenizer.spell(word)
            if len(spellings) != 1:
                raise UsageError(
                    f"probability takes one token, and {word!r} has {len(spellings)}. "
                    "For a phrase, use score(phrase, fragment=True)."
                )
            (token,) = self.vocabulary.find_few(spellings)
        return 10 ** backoff.score_few([token], state)[0][0]

    def next(self, context: Text, top: int | None, fragment: bool) -> list[tuple[str, float]]:
        backoff, state = self._context(context, fragment)
        log10 = backoff.distribution(state)
        if top is None:
            ids = np.arange(len(log10))
        else:
            check_whole("--top", top, 1)
            # The best of a sample bound the best of all, which spares a sort of the rest.
            least = np.sort(log10[: max(top, 1024)])[-top:][0]
            ids = ((log10 >= least) & (log10 > -np.inf)).nonzero()[0]
        ids = ids[np.argsort(-log10[ids], kind="stable")[:top]]
        return list(
            zip(
                self.vocabulary.labels_of_few(ids.tolist()),
                (10 ** log10[ids]).tolist(),
                strict=True,
            )
        )

    def prepare(self, fragment: bool) -> None:
        """Derive now what scoring will need, so that threads do not each derive it."""
        for order in range(0 if fragment else self.order, self.order + 1):
            self.backoff(order).trie.buckets  # noqa: B018

    def _context(self, context: Text, fragment: bool) -> tuple[Backoff, int]:
        """The model that predicts the token after `context`, and its state there."""
        ids = self.vocabulary.find_few(spellings_of(self.vocabulary, context, excerpt=True))
        backoff = self.backoff(min(self.order, len(ids)) if fragment else self.order)
        return backoff, backoff.score_few(ids, ROOT if fragment else backoff.start)[2]

    def _score(self, text: Text, ids: list[int], log10s: list[float], rows: list[int]) -> Score:
        total, shown = sum(log10s, 0.0), text if isinstance(text, str) else " ".join(text)
        explain = partial(self._explained, text, ids, log10s, rows)
        return Score(shown, total, perplexity_of(total, len(ids)), explain)

    def _explained(
        self, text: Text, ids: list[int], log10s: list[float], rows: list[int]
    ) -> list[TokenScore]:
        levels, labels = self.backoff(self.order).trie.levels, self.vocabulary.labels_of_few(ids)
        unknown = [id_ == UNKNOWN_ID for id_ in ids]
        if any(unknown):
            for place, typed in enumerate(spellings_of(self.vocabulary, text)):
                labels[place] = spelling.surface(typed) if unknown[place] else labels[place]
        orders = [bisect_right(levels, row) - 2 for row in rows]
        return list(map(TokenScore, labels, log10s, orders, unknown))


def _string(word: object) -> str:
    if not isinstance(word, str):
        raise UsageError(f"the word must be a str, not {word!r:.60}.")
    return word


def batches(lines: Iterable[Text]) -> Iterator[list[Text]]:
    if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
        raise UsageError(
            f"expected a list of lines, not one {type(lines).__name__}. "
            "Pass [text] or text.splitlines(); perplexity also takes a file as a pathlib.Path."
        )
    remaining = iter(lines)
    while batch := list(islice(remaining, _LINES_AT_ONCE)):
        yield batch


def pieces(lines: Sequence[Text]) -> list[Sequence[Text]]:
    sample = lines[:: len(lines) // 200 + 1]
    mean = sum(len(line) for line in sample if isinstance(line, str)) / max(len(sample), 1)
    count = math.ceil(len(lines) * (mean + 10) / _PIECE_CHARACTERS)
    count += count % 2 * (count > 1)  # two cores then finish together
    size = math.ceil(len(lines) / max(count, 1)) or 1
    return [lines[start : start + size] for start in range(0, len(lines), size)]
