"""Requests that can be seen to be impossible with no search at all."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from markovtext.errors import NoRemixError
from markovtext.ngrams.trie import Trie
from markovtext.remix.length_rules import Chars
from markovtext.remix.phrase_rules import Phrase
from markovtext.remix.plan import Plan, contradiction
from markovtext.remix.rule import Rule
from markovtext.sampling.drafts import Drafts
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.traits import GLUED_LEFT, GLUED_RIGHT, UNSPACED
from markovtext.tokens.vocabulary import Vocabulary


def check_rules(plan: Plan, text_rules: Sequence[Rule]) -> None:
    """Refuse a plan if something that a remix must hold already breaks one of its rules."""
    vocabulary, most_chars = plan.vocabulary, plan.request.get("max_chars")
    if plan.prompt:
        _check_part(plan, plan.prompt.name, plan.prompt.draft, plan.asked)
    for rule in plan.required:
        if most_chars and _fewest_characters(rule.phrase, vocabulary) > most_chars:
            raise contradiction(rule.name, f"--max-chars {most_chars}")
        ids = [own[0] for own in rule.phrase]
        rules = [other for other in plan.asked if not isinstance(other, Chars)]
        if len(ids) > 1 and not plan.prompt:  # a prompt may copy, and may hold the phrase
            rules += text_rules
        _check_part(plan, rule.name, Drafts.of(np.array([*ids, BOUNDARY_ID], np.int32)), rules)
    least = plan.request.get("min_words", 0)
    if most_chars and 2 * least - 1 > most_chars:
        needs_spaces = not (vocabulary.traits & UNSPACED).any()
        if least > most_chars or (needs_spaces and vocabulary.tokenizer.name == "default"):
            raise contradiction(f"--min-words {least}", f"--max-chars {most_chars}")


def check_text(plan: Plan, trie: Trie, index: CaselessIndex) -> None:
    """Refuse a plan that this text cannot meet, for a reason that is plain."""
    vocabulary = plan.vocabulary
    if plan.request.get("max_words") == 1 and not plan.raw and vocabulary.tokenizer.unit == "word":
        raise NoRemixError(
            "impossible: a single word is never new. Raise --max-words, or use --raw.",
            impossible=True,
        )
    if not plan.request["order"] or plan.length or plan.prompt:
        return  # then a word may follow one that it never follows in the text
    for rule in plan.required:
        for pair in pairwise(rule.phrase):
            if not len(trie.rows_of(pair)):
                first, second = vocabulary.labels(np.array([ids[0] for ids in pair]))
                compound = vocabulary.labels(index.variants(f"{first}-{second}")[:1])
                advice = f'Did you mean "{compound[0]}"?' if compound else "Ask for each by itself."
                raise NoRemixError(
                    f'impossible: "{second}" never follows "{first}" in the text, so there is no '
                    f"path with {rule.name}. {advice}",
                    impossible=True,
                )


def _check_part(plan: Plan, name: str, part: Drafts, rules: Sequence[Rule]) -> None:
    if plan.length and part.lengths[0] > plan.length:
        raise contradiction(name, f"--length {plan.length}")
    for rule in rules:
        if not rule.may_hold(part)[0]:
            raise contradiction(name, rule.name)


def _fewest_characters(phrase: Phrase, vocabulary: Vocabulary) -> int:
    """A space is only counted where no form of either neighbour is glued."""
    traits = [np.bitwise_or.reduce(vocabulary.traits[ids]) for ids in phrase]
    spaces = sum(not (one & GLUED_RIGHT or other & GLUED_LEFT) for one, other in pairwise(traits))
    return spaces + sum(int(vocabulary.widths[ids].min()) for ids in phrase)
