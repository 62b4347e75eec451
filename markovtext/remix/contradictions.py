"""Requests that can be seen to be impossible with no search at all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from markovtext.errors import NoRemixError
from markovtext.ngrams.trie import MISSING, ROOT, Trie
from markovtext.remix.plan import Brief
from markovtext.remix.request import contradiction
from markovtext.remix.rules import Rule
from markovtext.sampling.drafts import Drafts
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.traits import UNSPACED


def check_rules(brief: Brief, text_rules: Sequence[Rule] = ()) -> None:
    """Refuse a brief if something that a remix must hold already breaks one of its rules."""
    request, vocabulary, prompted = brief.request, brief.vocabulary, len(brief.prompt.ids)
    if prompted:
        _check_part(brief, brief.prompt.name, brief.opening, brief.typed_rules)
    for phrase in brief.required:
        ids = [
            choices[vocabulary.widths[choices].argmin() if request.chars else 0]
            for choices in phrase.choices
        ]
        alone = replace(brief, prompt=replace(brief.prompt, spellings=[]))
        may_copy = prompted or len(ids) == 1
        rules = [*alone.typed_rules, *([] if may_copy else text_rules)]
        _check_part(brief, phrase.name, Drafts.of(np.array([*ids, BOUNDARY_ID], np.int32)), rules)
    least, most = request.words.least, request.chars.most
    if least and most and 2 * least - 1 > most:
        needs_spaces = not (vocabulary.traits & UNSPACED).any()
        if least > most or (needs_spaces and vocabulary.tokenizer.name == "default"):
            raise contradiction(f"--min-words {least}", f"--max-chars {most}")


def check_text(brief: Brief, trie: Trie, order: int, search: Callable[[], CaselessIndex]) -> None:
    """Refuse a brief that this text cannot meet, for a reason that is plain."""
    request, vocabulary = brief.request, brief.vocabulary
    if request.words.most == 1 and not request.raw and vocabulary.tokenizer.unit == "word":
        raise NoRemixError(
            "impossible: a single word is never new. Raise --max-words, or use --raw.",
            impossible=True,
        )
    if not order or request.length or len(brief.prompt.ids):
        return  # then a word may follow one that it never follows in the text
    for phrase in brief.required:
        for one, other in pairwise(phrase.choices):
            rows = (one + np.int64(ROOT + 1)).repeat(len(other))
            if (trie.children(rows, np.tile(other, len(one))) == MISSING).all():
                first, second = vocabulary.labels(np.array([one[0], other[0]]))
                compound = vocabulary.labels(search().variants(f"{first}-{second}")[:1])
                advice = f'Did you mean "{compound[0]}"?' if compound else "Ask for each by itself."
                raise NoRemixError(
                    f'impossible: "{second}" never follows "{first}" in the text, so there is no '
                    f"path with {phrase.name}. {advice}",
                    impossible=True,
                )


def _check_part(brief: Brief, name: str, part: Drafts, rules: Sequence[Rule]) -> None:
    if brief.request.length and part.lengths[0] > brief.request.length:
        raise contradiction(name, f"--length {brief.request.length}")
    for rule in rules:
        if rule.may_hold and not rule.may_hold(part)[0]:
            raise contradiction(name, rule.name)
