"""The rules. Each says which of a batch of drafts obey it, and that is its whole definition."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise

import numpy as np

from markovtext._support.arrays import Bools, Ints, run_starts
from markovtext.remix.copies import CopyIndex
from markovtext.remix.phrases import Phrase
from markovtext.remix.request import Bounds
from markovtext.sampling.drafts import Drafts
from markovtext.tokens import brackets
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.traits import BLANK, HAS_BRACKET, WORD
from markovtext.tokens.vocabulary import Vocabulary
from markovtext.tokens.words import word_tokens

Check = Callable[[Drafts], Bools]


@dataclass(frozen=True, eq=False)
class Rule:
    name: str  # as in "every candidate breaks ..."
    advice: str  # as a sentence with no full stop
    holds: Check
    may_hold: Check | None = None  # for unfinished drafts: false if no ending can mend them


def not_empty(vocabulary: Vocabulary) -> Rule:
    def holds(drafts: Drafts) -> Bools:
        if vocabulary.tokenizer.unit == "word":
            return drafts.lengths > 0
        return drafts.totals(vocabulary.traits.take(drafts.tokens) & BLANK == 0) > 0

    return Rule("the rule that a remix is not empty", "Add text", holds)


def ends_within(longest: int) -> Rule:
    return Rule(
        f"the limit of {longest:,} tokens without an end",
        "Raise --temperature, or use --length",
        lambda drafts: drafts.lengths < longest,
    )


def goes_on(prompt_words: int, vocabulary: Vocabulary) -> Rule:
    return Rule(
        "the rule that a remix adds a word to --start",
        "Allow a longer remix",
        lambda drafts: drafts.totals(vocabulary.is_word.take(drafts.tokens)) > prompt_words,
    )


def contains(phrase: Phrase) -> Rule:
    return Rule(
        phrase.name,
        "Choose commoner words for --contains, or drop another rule",
        lambda drafts: drafts.having(phrase.starts(drafts.tokens)),
    )


def avoids(phrase: Phrase) -> Rule:
    def holds(drafts: Drafts) -> Bools:
        return ~drafts.having(phrase.starts(drafts.tokens))

    return Rule(phrase.name, f"Drop {phrase.name}, or add text", holds, holds)


def ends_with(phrase: Phrase, vocabulary: Vocabulary) -> Rule:
    def holds(drafts: Drafts) -> Bools:
        starts = phrase.starts(drafts.tokens)
        words_so_far = vocabulary.is_word.take(drafts.tokens).cumsum()
        at_end = words_so_far.take(drafts.offsets[1:].take(drafts.owners_of(starts)) - 1)
        return drafts.having(starts[words_so_far.take(starts + len(phrase.choices) - 1) == at_end])

    return Rule(phrase.name, "Give --end a word that ends a sentence of the text", holds)


def within(bounds: Bounds, measure: Callable[[Drafts], Ints]) -> list[Rule]:
    least, most = bounds.least or 0, bounds.most or 0

    def short_enough(drafts: Drafts) -> Bools:
        return measure(drafts) <= most

    def long_enough(drafts: Drafts) -> Bools:
        return measure(drafts) >= least

    upper, lower = f"--max-{bounds.noun}", f"--min-{bounds.noun}"
    rules = [Rule(f"{upper} {most}", f"Raise {upper}", short_enough, short_enough)] if most else []
    return rules + ([Rule(f"{lower} {least}", f"Lower {lower}", long_enough)] if least else [])


def balanced(vocabulary: Vocabulary) -> Rule:
    # Where the text was cut at spaces alone, a word may have quotes and brackets on it.
    verbatim = vocabulary.tokenizer.verbatim
    mask = HAS_BRACKET if verbatim else HAS_BRACKET | WORD

    @cache
    def brackets_in(token: int) -> list[brackets.Bracket]:
        spelling = vocabulary.table[token]
        pieces = word_tokens(spelling) if verbatim and spelling.isprintable() else [spelling]
        return list(filter(None, map(brackets.bracket, pieces)))

    @cache
    def left_open(tokens: tuple[int, ...]) -> int:
        still_open = brackets.left_open(chain.from_iterable(map(brackets_in, tokens)))
        return -1 if still_open is None else still_open

    def depths(drafts: Drafts) -> Ints:
        places = (vocabulary.traits.take(drafts.tokens) & mask == HAS_BRACKET).nonzero()[0]
        owner, tokens = drafts.owners_of(places), tuple(drafts.tokens.take(places).tolist())
        firsts = run_starts(owner).nonzero()[0]
        cuts = pairwise([*firsts.tolist(), len(tokens)])
        found = np.zeros(drafts.size, np.int64)
        found[owner.take(firsts)] = [left_open(tokens[start:end]) for start, end in cuts]
        return found

    return Rule(
        "the rule that quotes and brackets are balanced",
        "Add text, or use --raw",
        lambda drafts: depths(drafts) == 0,
        lambda drafts: depths(drafts) >= 0,
    )


def new(copies: CopyIndex, vocabulary: Vocabulary, advice: str) -> Rule:
    # A name must only differ from each whole sequence, so its boundaries are compared too.
    edge = int(vocabulary.tokenizer.unit == "char")

    def holds(drafts: Drafts) -> Bools:
        folded = vocabulary.folded.take(np.append(np.int32(BOUNDARY_ID), drafts.tokens))
        run = folded[folded >= 0]
        boundaries = (run == BOUNDARY_ID).nonzero()[0]
        starts, ends = boundaries[:-1] + 1 - edge, boundaries[1:] + edge
        fresh: Bools = ends - starts >= 2 + edge  # one word is always a run of the text
        fresh[fresh] = ~copies.has(run, starts[fresh], ends[fresh])
        return fresh

    return Rule("the rule that a remix is new, and not already in the text", advice, holds)


def copies_at_most(most: int, copies: CopyIndex, vocabulary: Vocabulary, skipped: int) -> Rule:
    """The first `skipped` words of a draft are the prompt's, and do not count."""

    def holds(drafts: Drafts) -> Bools:
        folded = vocabulary.folded.take(drafts.tokens)
        kept = (folded >= 0).nonzero()[0]
        run = folded.take(kept)
        # Each word, and each boundary, by where it begins in the run.
        marks = (vocabulary.word_starts(drafts.tokens).take(kept) | (run == 0)).nonzero()[0]
        ended = np.append(0, (run.take(marks) == BOUNDARY_ID).cumsum())
        span = skipped + most + 1
        whole = (ended[span:-1] == ended[: max(len(marks) - span, 0)]).nonzero()[0]
        copied = copies.has(run, marks.take(whole + skipped), marks.take(whole + span))
        original = np.ones(drafts.size, np.bool_)
        original[ended.take(whole[copied])] = False
        return original

    return Rule(f"--max-copy {most}", "Raise --max-copy, lower --order or add text", holds, holds)
