"""Each figure that the manual gives as a default or a limit, tried on both of its sides."""

import pytest

import markovtext
from markovtext import MarkovTextError, NoRemixError


def words(letter, count):
    return [letter + chr(ord("a") + number) for number in range(count)]


def crossing(run):
    """Two lines that share one word. Each of the two new remixes copies `run` words in a row."""
    return "\n".join(" ".join([*words(letter, run - 1), "and", letter * 3]) for letter in "xy")


def test_a_remix_copies_twelve_words_in_a_row_and_no_more(run):
    assert len(markovtext.train(crossing(12)).remixes(2, order=1)) == 2
    with pytest.raises(NoRemixError, match=r"max.copy.12"):
        markovtext.train(crossing(13)).remix(order=1)
    assert run("remix", "-", "--order", 1, stdin=crossing(12)).exit_code == 0
    assert run("remix", "-", "--order", 1, stdin=crossing(13)).exit_code == 1


def test_ten_results_are_listed():
    model = markovtext.train([words("x", 15)])
    assert len(model.next()) == 10
    assert len(model.choose("{" + "|".join(words("x", 15)) + "}")) == 10


def test_add_k_adds_one():
    model = markovtext.train("a b", order=1)  # four tokens, with the end and the unknown word
    assert model.probability("b", "a", smoothing="add-k") == pytest.approx((1 + 1) / (1 + 4))


@pytest.mark.parametrize(
    ("name", "most"),
    [("count", 1_000_000), ("length", 10_000_000), ("min_words", 10_000), ("min_chars", 10_000)],
)
def test_a_request_past_a_limit_is_told_the_limit(name, most):
    with pytest.raises(MarkovTextError, match=f"to {most:,}[,. ]"):
        markovtext.train("a b").remixes(**{name: most + 1})


@pytest.mark.parametrize(("length", "is_cut"), [(990, False), (1010, True)])
def test_sequences_of_over_a_thousand_tokens_are_cut(length, is_cut):
    line = [
        first + second for first in words("x", 26) for second in words("y", 26) + words("z", 26)
    ]
    remix = markovtext.train([line[:length]], order=1).remix(seed=0, order=1, raw=True)
    assert len(remix.split()) <= 41 if is_cut else remix.split() == line[:length]
