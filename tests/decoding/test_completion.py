import pytest

import markovtext

TEXT = "We go. We Go on, we give; we get Gold, we grüßen, we don’t. We égalent 42 g-men."


@pytest.mark.parametrize(
    ("prefix", "words"),
    [
        ("g", {"go", "Go", "give", "get", "Gold", "grüßen", "g-men"}),
        ("GO", {"go", "Go", "Gold"}),
        ("GRÜSS", {"grüßen"}),
        ("don't", {"don’t"}),
        ("E\u0301", {"égalent"}),
        ("golden" * 9, set()),
        (",", set()),
    ],
)
def test_completions_are_the_words_of_the_whole_list_that_start_so(prefix, words):
    model = markovtext.train(TEXT)
    expected = [pair for pair in model.next("We", None) if pair[0] in words]
    assert len(expected) == len(words)
    assert model.next("We", None, prefix=prefix) == expected
    assert model.next("We", 2, prefix=prefix) == expected[:2]


def test_an_empty_prefix_gives_words_only():
    model = markovtext.train(TEXT)
    every, words = ({w for w, _ in model.next("We go", None, prefix=p)} for p in (None, ""))
    assert every - words == {".", ",", ";", markovtext.END, markovtext.UNKNOWN}


def test_a_prefix_is_part_of_one_word(small_talk):
    for prefix in ("to g", 3):
        with pytest.raises(markovtext.UsageError, match="start of one word"):
            small_talk.next("I need", prefix=prefix)
    with pytest.raises(markovtext.MarkovTextError, match="model of words"):
        markovtext.train(TEXT, unit="char").next("W", prefix="e")
