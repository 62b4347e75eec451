import math
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from markovtext import END, Chain, MarkovTextError, load, train
from tests.chains.samples import chains, random_rows, texts

USUAL = "start t1 ah m ey dx ow2 end"
BRITISH = "start t1 ah m aa t2 ow2 end"


def test_a_path_includes_its_initial_probability():
    chain = load("example:ae")
    assert chain.probability(["A", "E", "E"]) == approx(0.5 * 0.4 * 0.3)
    assert chain.probability("A E E") == chain.probability(("A", "E", "E"))
    assert chain.probability([]) == 1
    assert chain.probability(["A", END]) == 0


def test_tomato():
    tomato = load("example:tomato")
    paths = tomato.paths(top=100)
    assert len(paths) == 2 * 2 * 2
    assert paths[0] == (USUAL.split(), approx(0.8 * 0.7 * 0.9))
    assert paths[1] == (BRITISH.split(), approx(0.8 * 0.3 * 0.8))
    assert sum(chance for _, chance in paths) == approx(1)
    assert tomato.probability("start t1 m") == 0


@given(st.integers(2, 7), st.integers(0, 999))
def test_the_paths_of_an_acceptor_sum_to_one(size, seed):
    rng, moves = np.random.default_rng(seed), np.zeros((size, size))
    for state in range(size - 1):
        moves[state, state + 1 :] = random_rows(rng, 1, size - state - 1, 0.6)
    chain = Chain(moves)
    paths = chain.paths(top=1000)
    assert sum(chance for _, chance in paths) == approx(1)
    assert all(chain.probability(path) == approx(chance) for path, chance in paths)


@given(chains().filter(lambda chain: chain.can_end))
def test_no_short_path_is_likelier_than_those_listed(chain):
    found = chain.paths(top=5)
    chances = [chance for _, chance in found]
    assert chances == approx(sorted(chances, reverse=True))
    moves, initial, listed = chain.to_numpy(), chain.initial, [path for path, _ in found]
    for length in range(1, 5):
        for path in product(range(len(moves)), repeat=length):
            chance = initial.get(str(path[0]), 0) * math.prod(
                moves[step] for step in pairwise(path)
            )
            if not moves[path[-1]].any() and [*map(str, path)] not in listed:
                assert chance <= (chances[-1] + 1e-12 if len(found) == 5 else 0)


def test_a_chain_with_no_way_out_has_no_paths():
    for chain in (load("example:ae"), Chain({"a": {"a": 1}, "b": {}}, {"a": 1})):
        with pytest.raises(MarkovTextError, match="no walk on this chain ends"):
            chain.paths()


def test_the_score_of_a_path():
    chain = load("example:ae")
    score = chain.score("A E E")
    assert score.log10 == approx(math.log10(0.5 * 0.4 * 0.3))
    assert score.perplexity == approx((0.5 * 0.4 * 0.3) ** (-1 / 3))
    assert [(step.token, step.order) for step in score.tokens] == [("A", 0), ("E", 1), ("E", 1)]
    fragment = chain.score(["A", "E", "E"], fragment=True)
    assert [10**step.log10 for step in fragment.tokens] == approx([1, 0.4, 0.3])
    assert fragment.perplexity == approx((0.4 * 0.3) ** (-1 / 2))
    assert chain.score(["A"] * 5000).log10 == approx(math.log10(0.5) + 4999 * math.log10(0.6))
    with pytest.raises(MarkovTextError, match=r'"a" is not a state.*mean "A"'):
        chain.score("E a")


def test_an_acceptor_scores_only_whole_paths():
    tomato = load("example:tomato")
    assert tomato.score(USUAL).log10 == approx(math.log10(0.504))
    assert tomato.score(USUAL).tokens[-1].token == END
    assert tomato.score("start t1 ah").log10 == -math.inf
    assert tomato.score("m ey dx", fragment=True).log10 == approx(math.log10(0.7 * 0.9))


def test_a_fragment_starts_with_a_whole_state():
    pairs = load("example:humpty-dumpty", order=2).matrix()
    assert 10 ** pairs.score("the king's men", fragment=True).log10 == approx(1 / 2)
    with pytest.raises(MarkovTextError, match='"wall wall" is not a state'):
        pairs.score("wall wall", fragment=True)


def test_only_the_impossible_step_of_a_score_is_impossible():
    steps = load("example:tomato").score("start t1 m ey dx ow2 end").tokens
    assert [10**step.log10 for step in steps] == approx([1, 1, 0, 0.7, 0.9, 1, 1, 1])


@given(texts, st.integers(0, 4))
def test_a_texts_chain_scores_as_its_unsmoothed_model_does(sequences, order):
    model = train(sequences, order=order)
    for tokens in sequences:
        expected = model.score(tokens, smoothing="none").log10
        assert model.matrix().score(tokens).log10 == approx(expected, abs=1e-5)


def test_sampled_frequencies_converge_to_the_matrix():
    weather = load("example:weather")
    walk = weather.sample(60_000, seed=1)
    days, pairs = Counter(walk[:-1]), Counter(pairwise(walk))
    assert len(walk) == 60_000
    assert all(pairs[a, b] / days[a] == approx(weather[a, b], abs=0.015) for a, b in pairs)
    assert weather.sample(50, seed=1) == walk[:50] != weather.sample(50, seed=2)


def test_a_sample_runs_to_the_end_or_starts_anew_there():
    tomato = load("example:tomato")
    assert tomato.sample(seed=1) in [path for path, _ in tomato.paths()]
    assert tomato.sample(17, seed=1)[::8] == ["start"] * 3
    assert tomato.sample(0) == []
    with pytest.raises(MarkovTextError, match="Give sample"):
        load("example:ae").sample()
    with pytest.raises(MarkovTextError, match="length must be"):
        tomato.sample(10**9)


def test_remixes():
    tomato = load("example:tomato")
    assert set(tomato.remixes(8, seed=1)) == {" ".join(path) for path, _ in tomato.paths()}
    assert len(load("example:ae").remix(length=10, seed=1).split()) == 10
    with pytest.raises(MarkovTextError, match="length="):
        load("example:ae").remix()


def test_names_that_are_run_together_need_spaces():
    for typed in ("AE", "A,E"):
        with pytest.raises(MarkovTextError, match='put spaces between them: "A E"'):
            load("example:ae").score(typed)
    with pytest.raises(MarkovTextError, match='spaces between them: "jacket jacket"'):
        load("example:clothes").score("jacket,jacket")


def test_names_may_have_spaces_in_them():
    row = {"rain": 0.25, "light rain": 0.5, "light": 0.25}
    moves, text = dict.fromkeys(row, row), "light light  rain rain"
    for chain in (Chain(moves), Chain({"x": {"x": 1}}, emissions={"x": row})):
        assert [step.token for step in chain.score(text).tokens] == ["light", "light rain", "rain"]


def test_a_chain_holds_its_states():
    weather, pairs = load("example:weather"), load("example:humpty-dumpty", order=2).matrix()
    assert (list(weather), len(weather)) == (["cloudy", "rain", "sunny"], 3)
    assert [state in weather for state in ("rain", "snow", "rain rain", END)] == [True] + [
        False
    ] * 3
    assert all(state in pairs for state in [*pairs, ("a", "wall")])
    assert "wall a" not in pairs
    assert 0 in Chain([[1]])
