"""Under the default rules, a call draws without replacement from the remixes that obey them.

A request is made hard by drowning its text in a line that is never new. Free walks then find
nothing, and the search has to list the remixes or to steer.
"""

from itertools import product

import numpy as np
import pytest

import markovtext
from markovtext import NoRemixError
from tests import slow

# Every walk is short, and those that are new are far from equally likely.
FINITE = [line.split() for line in ["a m x"] * 6 + ["b m y"] * 2 + ["b m x", "c m z", "c m y"]]
LOOPING = [line.split() for line in ["a bb a c", "bb c", "a a bb", "c a bb c", "a c"]]
NOISE = [["never", "new"]]
DROWNED = {"weights": [1, 1e9]}


def allowed(text, order, longest, temperature=1, **rules):
    rows, prompt = slow.followers_of([text], order), rules.get("start", "").split()
    sentences = slow.every_sentence(rows, order, longest, temperature, prompt)
    return {" ".join(s): p for s, p in sentences.items() if slow.obeys(s, text, **rules)}


def calls(text, times, count, **rules):
    model, rng = markovtext.train(text, order=2).add(NOISE), np.random.default_rng(0)
    rules = {"weights": [1, 0], "order": 1, **rules}
    return [tuple(model.remixes(count, seed=rng, **rules)) for _ in range(times)]


@pytest.mark.parametrize(
    "rules",
    [{}, {"order": 0}, {"max_copy": 2}, {"contains": ["c a"]}, {"start": "c", "temperature": 0.5}],
    ids=str,
)
def test_the_first_remix_is_a_draw_from_those_that_are_new(rules):
    rules = {"order": 1, "max_words": 4, **rules}
    drawn = [first for (first,) in calls(LOOPING, 400, 1, **rules)]
    slow.assert_drawn_from(drawn, allowed(LOOPING, longest=4, **rules))


@pytest.mark.parametrize(("hardship", "times"), [({}, 800), (DROWNED, 200)], ids=["easy", "hard"])
def test_several_come_in_the_order_of_draws_without_replacement(hardship, times):
    weights = allowed(FINITE, 1, 3)
    drawn = calls(FINITE, times, 2, **hardship)
    slow.assert_drawn_from(drawn, slow.without_replacement(weights, 2))
    slow.assert_drawn_from([first for first, _ in drawn], weights)


def test_forty_rare_remixes_come_as_often_as_one_that_is_forty_times_as_likely():
    text = [["a", "m", "x"], *(["b", "m", f"y{number}"] for number in range(40))]
    drawn = [first == "b m x" for (first,) in calls(text, 100, 1, **DROWNED)]
    slow.assert_drawn_from(drawn, {True: 1, False: 1})


def test_a_steered_remix_is_a_draw_from_those_that_are_new():
    drawn = [first for (first,) in calls(LOOPING, 100, 1, avoid="never", **DROWNED)]
    short = [remix for remix in drawn if len(remix.split()) <= 4]
    slow.assert_drawn_from(short, allowed(LOOPING, 1, 4))


@pytest.mark.parametrize("raw", [True, False])
def test_a_prompt_goes_on_from_each_of_its_spellings_as_often_as_the_text_has_it(raw):
    text = [["old", "Tom", "sang"]] * 6 + [["a", "tom", "howled"]] * 2 + [["O", "TOM", "stop"]]
    drawn = [first for (first,) in calls(text, 300, 1, start="a old tom", raw=raw)]
    slow.assert_drawn_from(drawn, {"a old tom sang": 6, "a old tom howled": 2, "a old tom stop": 1})


def test_the_spellings_of_a_prompt_count_as_their_sources_are_weighted():
    model = markovtext.train([["Tom", "sang"]] * 9, order=1).add([["tom", "howled"]])
    drawn = model.remixes(1000, seed=0, order=1, raw=True, start="TOM", weights=[1, 3])
    slow.assert_drawn_from(drawn, {"TOM sang": 1, "TOM howled": 3})


@pytest.mark.parametrize("max_copy", [None, 3])
def test_the_copy_rules_are_exact_where_every_pair_of_words_is_common(max_copy):
    # Each pair stands in hundreds of places, and the runs that matter come after them all.
    common = [list(pair) for pair in product("abc", repeat=2)] * 300
    rare = [line.split() for line in ["a b c a b", "c c b a a", "b b a c"]]
    model = markovtext.train(common + rare, order=1)
    with pytest.raises(NoRemixError) as caught:
        model.remixes(5000, seed=0, order=1, max_words=5, max_copy=max_copy)
    every = (words for length in range(1, 6) for words in product("abc", repeat=length))
    expected = {" ".join(w) for w in every if slow.obeys(w, common[:9] + rare, max_copy=max_copy)}
    assert set(caught.value.found) == expected
