"""Steering against brute force on text with capitals and punctuation, where a token is not always
a word, a word has several spellings, and not every token has a space before it."""

import re
from collections import Counter

import pytest

import markovtext
from markovtext import NoRemixError
from tests import slow
from tests.remix import test_steering

method = test_steering.method

# No token can come twice in a walk, so every remix can be listed.
LINES = [
    *["Oh, we like tea!"] * 4,
    "Oh we like (hot) soup; yes.",
    "Oh, We hate soup.",
    "We hate soup; no!",
    "We like tea; no.",
    "we hate (hot) tea.",
]
ABSENT = [f"absent{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]

REQUESTS = [
    {"max_chars": 16},
    {"min_chars": 21, "max_chars": 23},
    {"min_words": 4, "max_words": 4},
    {"end": "tea"},
    {"start": "oh, WE", "contains": ["soup"]},
    {"start": "oh, WE", "min_chars": 22, "max_chars": 27},
    {"start": "oh, WE", "max_copy": 2},
    {"contains": ["soup"], "temperature": 0.5},
    {"end": "no", "temperature": 3},
    {"avoid": [*ABSENT, "like tea", "hate soup", "yes"]},
]


def tokens_of(text):
    return re.findall(r"\w+|\S", text)


def words_of(text):
    return re.findall(r"\w+", text.lower())


def written(tokens):
    return re.sub(r" (?=[,;.!)])|(?<=\() ", "", " ".join(tokens))


def every_remix(start, temperature):
    """A prompt goes on from each spelling of its last word, as often as the text has that."""
    text, prompt = list(map(tokens_of, LINES)), tokens_of(start)
    rows, found = slow.followers_of([text], 1), Counter()
    spellings = [
        [token] for line in text for token in line if [token.lower()] == words_of(start)[-1:]
    ]
    for last in spellings or [[]]:
        for tokens, chance in slow.every_sentence(rows, 1, 20, temperature, last).items():
            found[written([*prompt, *tokens[len(last) :]])] += chance
    return found


def brute_force(start="", temperature=1, min_chars=0, max_chars=100, **rules):
    text, typed = list(map(words_of, LINES)), " ".join(words_of(start))
    return {
        remix: chance
        for remix, chance in every_remix(start, temperature).items()
        if min_chars <= len(remix) <= max_chars
        and slow.obeys(words_of(remix), text, start=typed, **rules)
    }


@pytest.fixture(scope="module")
def model():
    return markovtext.train("\n".join(LINES), order=1, split="lines")


@pytest.mark.parametrize("rules", REQUESTS, ids="-".join)
def test_draws_have_the_conditional_distribution(model, rules, method):
    drawn = model.remixes(4000, seed=0, order=1, raw=True, **rules)
    slow.assert_drawn_from(drawn, brute_force(raw=True, **rules))


@pytest.mark.parametrize("rules", REQUESTS, ids="-".join)
def test_the_default_rules_leave_just_the_remixes_that_are_new(model, rules):
    with pytest.raises(NoRemixError) as caught:
        model.remixes(1000, seed=0, order=1, **rules)
    assert set(caught.value.found) == set(brute_force(**rules))


@pytest.mark.parametrize("temperature", [1e-4, 1e4])
def test_what_is_possible_stays_possible_at_any_temperature(model, temperature):
    assert "hate (hot) soup; yes" in model.remix(
        seed=0,
        order=1,
        raw=True,
        start="we hate (",
        end="yes",
        contains="soup",
        temperature=temperature,
    )


@pytest.mark.parametrize(
    ("small", "capitals"), [("straße", "STRASSE"), ("ﬁn", "FIN"), ("οδοσ", "ΟΔΟΣ"), ("чай", "ЧАЙ")]
)
def test_case_is_ignored_where_lowering_is_not_enough(small, capitals):
    model = markovtext.train([["a", "b", small], ["c", "b", capitals]], order=1)
    with pytest.raises(NoRemixError, match="no new remix"):
        model.remix(order=1)
    drawn = model.remixes(100, seed=0, order=1, raw=True, contains=capitals)
    assert {remix.split()[-1] for remix in drawn} == {small, capitals}
    with pytest.raises(NoRemixError):
        model.remix(order=1, raw=True, avoid=capitals)


def test_a_trace_prefers_the_line_that_has_the_very_same_spelling():
    lines = ["We like tea", "WE LIKE TEA", "we like tea", "we like Tea"]
    model = markovtext.train("\n".join(lines), order=3, split="lines")
    remixes = model.remixes(60, seed=0, order=3, raw=True, trace=True)
    found = {(span.text, span.line) for remix in remixes for span in remix.spans}
    assert found == {(line, number) for number, line in enumerate(lines, 1)}
