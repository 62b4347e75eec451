from fractions import Fraction

import pytest

from markovtext import MarkovTextError, posterior


def test_the_ni_table():
    priors = {"new": 0.001, "neat": 0.00013, "need": 0.00056, "knee": 0.000024, "the": 0.046}
    likelihoods = {"new": 0.36, "neat": 0.52, "need": 0.11, "knee": 1, "the": 0}
    products = {"new": 0.00036, "neat": 0.0000676, "need": 0.0000616, "knee": 0.000024, "the": 0}
    found = posterior(priors, likelihoods)
    assert list(found) == ["new", "neat", "need", "knee", "the"]
    assert found == pytest.approx({word: p / 0.0005132 for word, p in products.items()})


def test_bowls():
    # 1/3 * 2/6 : 1/6 * 1/3 : 1/2 * 5/9 is 2 : 1 : 5.
    priors = {"A": Fraction(1, 3), "B": Fraction(1, 6), "C": Fraction(1, 2)}
    found = posterior(priors, {"A": 2 / 6, "B": 1 / 3, "C": 5 / 9})
    assert found == pytest.approx({"A": 1 / 4, "B": 1 / 8, "C": 5 / 8})


def test_bolts_with_percentages_for_priors():
    # 35 * 2 + 25 * 1 + 40 * 3 = 215.
    assert posterior({1: 35, 2: 25, 3: 40}, {1: 0.02, 2: 0.01, 3: 0.03})[3] == pytest.approx(
        120 / 215
    )


def test_screening():
    # .05 * .9 / (.05 * .9 + .95 * .2)
    found = posterior({"ill": 0.05, "well": 0.95}, {"ill": 0.9, "well": 0.2})
    assert found["ill"] == pytest.approx(0.1915, abs=5e-5)


@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_products_beyond_the_range_of_floats(scale):
    found = posterior({"a": scale, "b": scale}, {"a": scale, "b": 3 * scale})
    assert found == pytest.approx({"a": 0.25, "b": 0.75})


@pytest.mark.parametrize(
    ("priors", "likelihoods", "message"),
    [
        ({"a": 1, "b": 1}, {"a": 1}, "'b' has no likelihood"),
        ({"a": 1}, {"a": 1, "b": 1}, "'b' has no prior"),
        ({"a": 1}, {"a": 0}, "probability 0"),
        ({}, {}, "probability 0"),
        ({"a": -1}, {"a": 1}, "prior of 'a'"),
        ({"a": 1}, {"a": float("nan")}, "likelihood of 'a'"),
        ({"a": "1"}, {"a": 1}, "prior of 'a'"),
        ([0.5, 0.5], {"a": 1}, "expected a dict"),
    ],
)
def test_bad_numbers(priors, likelihoods, message):
    with pytest.raises(MarkovTextError, match=message):
        posterior(priors, likelihoods)
