"""A request made concrete for one text: its tokens, and the rules that follow from it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from markovtext._support.arrays import Ints
from markovtext.choices import DEFAULT_MAX_COPY
from markovtext.remix import phrases, rules
from markovtext.remix.copies import CopyIndex
from markovtext.remix.phrases import Phrase, Prompt
from markovtext.remix.request import Request
from markovtext.remix.rules import Rule
from markovtext.sampling.drafts import Drafts
from markovtext.tokens import spelling
from markovtext.tokens.caseless import CaselessIndex
from markovtext.tokens.spelling import BOUNDARY_ID
from markovtext.tokens.vocabulary import Vocabulary

logger = logging.getLogger("markovtext")

_LONGEST = 2_000  # tokens, unless the text or the request calls for more


@dataclass(frozen=True)
class Brief:
    request: Request
    prompt: Prompt
    contains: tuple[Phrase, ...] = ()
    end: Phrase | None = None
    avoid: tuple[Phrase, ...] = ()

    @property
    def vocabulary(self) -> Vocabulary:
        return self.prompt.vocabulary

    @property
    def required(self) -> tuple[Phrase, ...]:
        return (*self.contains, self.end) if self.end else self.contains

    @cached_property
    def opening(self) -> Drafts:
        """The prompt, as one draft."""
        return Drafts.of(np.append(self.prompt.ids, np.int32(BOUNDARY_ID)))

    def with_prompt(self, drafts: Drafts) -> Drafts:
        ids = self.prompt.ids
        if not len(ids):
            return drafts
        return drafts.after(np.tile(ids, drafts.size), np.full(drafts.size, len(ids)))

    def texts(self, drafts: Drafts) -> list[str]:
        texts = self.vocabulary.texts(drafts.tokens)
        if not self.prompt.spellings:
            return texts
        typed = spelling.joined(" ".join(self.prompt.spellings), self.vocabulary.tokenizer.unit)
        (checked,) = self.vocabulary.texts(self.opening.tokens)
        return texts if typed == checked else [typed + text[len(checked) :] for text in texts]

    def words(self, drafts: Drafts) -> Ints:
        return drafts.totals(self.vocabulary.word_starts(drafts.tokens))

    def chars(self, drafts: Drafts) -> Ints:
        if self.vocabulary.tokenizer.unit == "char":
            return drafts.lengths
        return np.fromiter(map(len, self.texts(drafts)), np.int64, drafts.size)

    @cached_property
    def typed_rules(self) -> list[Rule]:
        """Those that the user asked for, and that the steering can aim at."""
        return [
            *map(rules.contains, self.contains),
            *([rules.ends_with(self.end, self.vocabulary)] if self.end else []),
            *map(rules.avoids, self.avoid),
            *rules.within(self.request.words, self.words),
            *rules.within(self.request.chars, self.chars),
        ]

    def own_rules(self, longest: int) -> list[Rule]:
        """All that need no text to compare with, in the order in which they are checked."""
        vocabulary, prompt = self.vocabulary, self.prompt
        found = [rules.not_empty(vocabulary)]
        if not self.request.length:
            found.append(rules.ends_within(longest + len(prompt.ids)))
        if self.request.raw:
            return found + self.typed_rules
        if prompt.variants and not len(prompt.variants[-1]) and self._leaves_room():
            found.append(rules.goes_on(int(vocabulary.is_word[prompt.ids].sum()), vocabulary))
        balanced = rules.balanced(vocabulary)
        if len(prompt.ids) and not balanced.holds(self.opening)[0]:
            balanced = replace(balanced, advice="Pair up the marks of --start, or use --raw")
        return [*found, *self.typed_rules, balanced]

    def text_rules(self, copies: Callable[[], CopyIndex], advice: str) -> list[Rule]:
        """Those that compare a remix with the text. `advice` is what gives more new ones."""
        request, vocabulary = self.request, self.vocabulary
        found = [] if request.raw else [rules.new(copies(), vocabulary, advice)]
        if most := request.max_copy or (0 if request.raw else DEFAULT_MAX_COPY):
            skipped = int(self.words(self.opening)[0]) if len(self.prompt.ids) else 0
            found.append(rules.copies_at_most(most, copies(), vocabulary, skipped))
        return found

    def longest(self, usual: int) -> int:
        """How many tokens a walk may add to the prompt, on a chain that rarely passes `usual`."""
        request = self.request
        if request.length:
            return request.length - len(self.prompt.ids)
        per_word = 20 if self.vocabulary.tokenizer.unit == "char" else 4
        asked = max(per_word * (request.words.least or 0), 2 * (request.chars.least or 0))
        return max(_LONGEST, usual) + asked

    def _leaves_room(self) -> bool:
        """Whether the typed rules plainly allow more words after the prompt."""
        words, chars = self.request.words.most, self.request.chars.most
        short = words and words < self.words(self.opening)[0] + 3
        return not (self.end or short or (chars and chars < self.chars(self.opening)[0] + 20))


def brief_of(
    request: Request, vocabulary: Vocabulary, search: Callable[[], CaselessIndex]
) -> Brief:
    """`search` is only called if the request has words to look for."""
    prompt = Prompt("", [], np.zeros(0, np.int32), [], vocabulary)
    if not (request.start or request.contains or request.end or request.avoid):
        return Brief(request, prompt)
    finder = search()
    if request.start:
        prompt = phrases.prompt_of(request.start, vocabulary, finder)
        if prompt.variants and not len(prompt.variants[-1]):
            last = prompt.spellings[-1]
            logger.warning(
                '"%s" is not in the text, so the remix goes on from plain frequencies.%s',
                spelling.surface(last),
                finder.suggestion(last),
            )
        if prompt.vocabulary is not vocabulary:
            vocabulary, finder = prompt.vocabulary, CaselessIndex(prompt.vocabulary)
    return Brief(
        request,
        prompt,
        tuple(
            phrases.required("--contains", text, vocabulary, finder) for text in request.contains
        ),
        phrases.required("--end", request.end, vocabulary, finder) if request.end else None,
        tuple(phrases.avoided(request.avoid, vocabulary, finder)),
    )
