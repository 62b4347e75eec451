import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from markovtext import END, Chain, MarkovTextError, load

AE = {"A": {"A": 0.6, "E": 0.4}, "E": {"A": 0.7, "E": 0.3}}
GRID = [[0.6, 0.4], [0.7, 0.3]]


@pytest.mark.parametrize("kind", [list, np.array, sparse.csr_array, sparse.coo_matrix])
def test_a_matrix_gives_the_same_chain_as_dicts_and_a_file(kind):
    chain = Chain(kind(GRID), [0.5, 0.5], states="AE")
    assert chain.to_dict() == Chain(AE).to_dict() == load("example:ae").to_dict()
    assert chain.to_dict()["transitions"] == AE


def test_numbers_name_states():
    assert Chain(GRID).states == ["0", "1"]
    assert Chain({0: {1: 1}, 1: {0: Fraction(1, 4), 1: "3/4"}})[1, 0] == 0.25


def test_an_empty_row_is_an_end_and_a_row_may_end_in_part():
    assert Chain([[0, 1], [0, 0]])[1, END] == 1
    chain = Chain({"a": {"a": 0.75, END: 0.25}})
    assert (chain["a", "a"], chain["a", END], chain.can_end) == (1, 0.25, True)


def test_can_end_minds_only_what_a_walk_can_reach():
    rows = {"a": {"end": 1}, "b": {"end": 0.5, "trap": 0.5}, "trap": {"trap": 1}, "end": {}}
    assert Chain(rows, {"a": 1}).can_end
    assert not Chain(rows, {"b": 1}).can_end
    assert not Chain(AE).can_end


def test_a_row_that_is_off_by_rounding_is_scaled():
    chain = Chain(np.full((3, 3), 1 / 3, np.float32))
    assert chain.to_numpy().sum(axis=1) == approx(1, abs=1e-15)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_a_chain_never_changes(kind):
    given = kind(GRID)
    chain = Chain(given)
    given *= 0
    chain.to_scipy().data[:] = 0
    chain.states.clear()
    chain.initial.clear()
    with pytest.raises(AttributeError):
        chain.states = None
    assert chain.to_dict() == pickle.loads(pickle.dumps(chain)).to_dict() == Chain(GRID).to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"a": {"a": 0.5, "b": 0.4}, "b": {}},), 'row "a" sums to 0.9, not 1'),
        (({"a": {}, "b": {"a": 0}},), 'row "b" sums to 0'),
        (({"a": {"a": 0.33, "b": 0.66}, "b": {}},), 'fractions such as "1/3"'),
        (({"a": {}, "b": {"a": -0.5, "b": 1.5}},), 'row "b" gives "a" -0.5'),
        (({"a": {"a": float("nan")}},), 'row "a" gives "a" nan'),
        (({"a": {"a": 10**400}},), 'row "a" gives "a" inf'),
        (({"a": {"a": True}},), "not a probability"),
        (({"a": {"a": "1/0"}},), "not a probability"),
        (({"rain": {"rian": 1}},), 'row "rain" names "rian".* Did you mean "rain"'),
        (({"a": [1]},), r'row "a" is \[1\]'),
        (({},), "no states"),
        (({"": {}},), "cannot be called"),
        (({END: {}},), "cannot be called"),
        (({1: {}, "1": {}},), "read the same"),
        (({(1, 2): {}},), "a str or an int"),
        (([[0.5, 0.5]],), "must be square"),
        (([[1], [0.5, 0.5]],), "square matrix of numbers"),
        (([[0, 1], [0.5, 0.6]],), 'row "1" sums to 1.1'),
        (("weather.toml",), "markovtext.load"),
        ((AE, {"A": 0.5}), "initial sums to 0.5"),
        ((AE, {"I": 1}), 'initial names "I"'),
        ((AE, {}), "initial must"),
        ((AE, [1]), "initial must"),
        ((AE, [[1], 0]), "initial gives"),
        ((AE, None, {"A": {"x": 1}}), 'emissions has nothing for "E"'),
        ((AE, None, {"A": {"x": 1}, "E": {"x": 0.5}}), 'emissions row "E" sums to 0.5'),
        ((AE, None, {"I": {"x": 1}}), 'emissions names "I"'),
    ],
)
def test_a_bad_chain_is_refused(arguments, message):
    with pytest.raises(MarkovTextError, match=message):
        Chain(*arguments)


def test_states_must_fit_the_matrix():
    with pytest.raises(MarkovTextError, match="3 names, but the matrix has 2 rows"):
        Chain(GRID, states="abc")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[transitions]\nA = { A = .5 }", "not valid TOML.*line 2"),
        ("[transition]\nA = {}", 'Did you mean "transitions"'),
        ("A = { A = 1 }", r"has a \[transitions\] table"),
        ("", "has no transitions"),
        ("[transitions]\nA = { A = 0.5 }", r'in .*bad.toml, row "A" sums to 0.5'),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(MarkovTextError, match=message):
        load(tmp_path / "bad.toml")


def test_a_file_from_windows(tmp_path):
    text = '[transitions]\r\n"très bien" = { "très bien" = "1/3", ok = "2/3" }\r\nok = {}\r\n'
    (tmp_path / "mood.toml").write_bytes(text.encode("utf-8-sig"))
    assert load(tmp_path / "mood.toml")["très bien", "ok"] == 2 / 3


def test_a_chain_shows_only_what_the_manual_names():
    manual = (Path(__file__).parents[2] / "docs" / "chains.md").read_text("utf-8")
    shown = [name for name in dir(Chain({"A": {"A": 1}})) if not name.startswith("_")]
    assert [name for name in shown if f"`{name}`" not in manual and f"`{name}(" not in manual] == []
