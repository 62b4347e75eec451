"""How likely typed text is, under one order and one smoothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

import numpy as np

from markovtext.arrays import Floats, Ints, in_threads
from markovtext.errors import UsageError, check_whole
from markovtext.ngrams.backoff import Backoff
from markovtext.ngrams.scores import Score, TokenScore, perplexity_of
from markovtext.ngrams.trie import ROOT, START
from markovtext.tokens import spelling
from markovtext.tokens.spelling import BOUNDARY_ID, UNKNOWN_ID
from markovtext.tokens.typed import Text, ids_of_lines, spellings_of
from markovtext.tokens.vocabulary import Vocabulary

_PIECE_CHARACTERS = 300_000  # few enough for the arrays to stay in the processor's cache
_LINES_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Scorer:
    vocabulary: Vocabulary
    order: int
    # The model for each order up to this one. A fragment's first tokens need the lower ones.
    at: Callable[[int], Backoff]

    def by_token(self, ids: Ints, fragment: bool = False) -> tuple[Floats, Ints]:
        """The log10 of each of ids[1:], and the row of the n-gram that gave it.

        `ids` has a boundary first, and one after each sequence. In fragments these score 0.
        """
        if not fragment:
            log10, rows = self.at(self.order).along(ids)
            return log10[1:], rows[1:]
        boundaries = ids == BOUNDARY_ID
        log10, rows = self.at(self.order).along(ids)
        # The tokens whose context would reach back to the start are scored again without it.
        places = boundaries[:-1].nonzero()[0] + 1
        runs = places[:, None]
        for depth in range(self.order):
            runs = runs[~boundaries[runs[:, -1]]]
            if len(runs):
                opening = self.at(depth).along(ids[runs.ravel()])
                log10[runs[:, -1]], rows[runs[:, -1]] = (a[depth :: depth + 1] for a in opening)
            runs = np.column_stack([runs, runs[:, -1] + 1])
        log10[boundaries] = 0
        return log10[1:], rows[1:]

    def score(self, text: Text, fragment: bool = False) -> Score:
        spellings = spellings_of(self.vocabulary, text)
        ids = np.zeros(len(spellings) + 2, np.int32)
        ids[1:-1] = self.vocabulary.find(spellings)
        log10, rows = self.by_token(ids, fragment)
        return self._score(text, ids[1:], log10, rows, fragment)

    def each_score(self, lines: Sequence[Text], fragment: bool = False) -> Iterator[Score]:
        """`score` for each line, at the speed of a batch."""
        for piece in pieces(lines):
            ids = ids_of_lines(self.vocabulary, piece)
            arrays = (ids[1:], *self.by_token(ids, fragment))
            cuts = pairwise((ids == BOUNDARY_ID).nonzero()[0].tolist())
            for line, (start, end) in zip(piece, cuts, strict=True):
                own_ids, log10, rows = (array[start:end] for array in arrays)
                yield self._score(line, own_ids, log10, rows, fragment)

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
            token = int(self.vocabulary.find(spellings)[0])
        return float(10 ** backoff.advance(np.array([state]), np.array([token]))[0][0])

    def next(self, context: Text, top: int | None, fragment: bool) -> list[tuple[str, float]]:
        backoff, state = self._context(context, fragment)
        log10 = backoff.distribution(state)
        ids = np.arange(len(log10))
        if top is not None:
            check_whole("--top", top, 1)
            if top < len(log10):
                # The best of a sample bounds the best of all, which spares a sort of the rest.
                sample = np.sort(log10[: max(top, 1024)])
                ids = ((log10 >= sample[-top]) & (log10 > -np.inf)).nonzero()[0]
        ids = ids[np.argsort(-log10[ids], kind="stable")[:top]]
        return list(zip(self.vocabulary.labels(ids), (10 ** log10[ids]).tolist(), strict=True))

    def prepare(self, fragment: bool) -> None:
        """Derive now what scoring will need, so that threads do not each derive it."""
        for order in range(0 if fragment else self.order, self.order + 1):
            self.at(order).trie.buckets  # noqa: B018

    def _context(self, context: Text, fragment: bool) -> tuple[Backoff, int]:
        """The model that predicts the token after `context`, and its state there."""
        ids = self.vocabulary.find(spellings_of(self.vocabulary, context, excerpt=True))
        backoff = self.at(min(self.order, len(ids)) if fragment else self.order)
        if backoff.order == 0 or len(ids) == 0:
            return backoff, START if backoff.order else ROOT
        _, rows = backoff.along(np.append(np.int32(BOUNDARY_ID), ids)[-backoff.order :])
        return backoff, int(rows[-1])

    def _score(self, text: Text, ids: Ints, log10: Floats, rows: Ints, fragment: bool) -> Score:
        count = len(ids) - fragment
        total = float(np.add.reduce(log10))
        orders = np.searchsorted(self.at(self.order).trie.levels, rows[:count], "right") - 2
        explain = partial(_explained, self.vocabulary, text, ids[:count], log10[:count], orders)
        shown = text if isinstance(text, str) else " ".join(text)
        return Score(shown, total, perplexity_of(total, count), explain)


def _explained(
    vocabulary: Vocabulary, text: Text, ids: Ints, log10: Floats, orders: Ints
) -> list[TokenScore]:
    labels, unknown = vocabulary.labels(ids), ids == UNKNOWN_ID
    if unknown.any():
        typed = spellings_of(vocabulary, text)
        for place in unknown.nonzero()[0]:
            labels[place] = spelling.surface(typed[place])
    return list(map(TokenScore, labels, log10.tolist(), orders.tolist(), unknown.tolist()))


def _string(word: object) -> str:
    if not isinstance(word, str):
        raise UsageError(f"the word must be a str, not {word!r:.60}.")
    return word


def batches(lines: Iterable[Text]) -> Iterator[list[Text]]:
    if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
        raise UsageError(
            f"expected a list of lines, not one {type(lines).__name__}. "
            "Pass [text] or text.splitlines()."
        )
    remaining = iter(lines)
    while batch := list(islice(remaining, _LINES_AT_ONCE)):
        yield batch


def pieces(lines: Sequence[Text]) -> list[Sequence[Text]]:
    sample = lines[:: len(lines) // 200 + 1]
    mean = sum(len(line) for line in sample if isinstance(line, str)) / max(len(sample), 1)
    size = int(_PIECE_CHARACTERS / (mean + 10)) + 1
    return [lines[start : start + size] for start in range(0, len(lines), size)]
