"""What a saved model does when it is asked for something other than what was saved."""

from itertools import product

import pytest

import markovtext
from tests import slow

TEXT = "we like tea\nthey like rain\nwe like rain"
SMOOTHINGS = [("kneser-ney", None), ("witten-bell", None), ("add-k", 1), ("add-k", 0.25)]


@pytest.mark.parametrize(("smoothing", "k"), SMOOTHINGS)
def test_the_saved_probabilities_answer_only_for_their_own_smoothing(tmp_path, smoothing, k):
    model, lines = markovtext.train(TEXT, order=2), ["they like tea", "rain we"]
    model.save(tmp_path / "model.markov", smoothing=smoothing, k=k)
    opened = markovtext.load(tmp_path / "model.markov")
    assert opened.scores(lines) == pytest.approx(model.scores(lines, smoothing=smoothing, k=k))
    for (name, added), order in product(SMOOTHINGS, range(3)):
        how = {"smoothing": name, "k": added, "order": order}
        assert opened.scores(lines, **how) == pytest.approx(model.scores(lines, **how))


def test_it_keeps_its_sources_alone_and_is_one_source_among_others(tmp_path):
    saved, other = tmp_path / "model.markov", tmp_path / "other.txt"
    markovtext.train(["a b", "c d"]).save(saved)
    other.write_text("e f")

    def drawn(*sources, weights):
        return markovtext.load(*sources).remixes(1000, seed=0, order=1, raw=True, weights=weights)

    slow.assert_drawn_from(drawn(saved, weights=[1, 3]), {"a b": 1, "c d": 3})
    slow.assert_drawn_from(drawn(saved, other, weights=[1, 3]), {"a b": 1, "c d": 1, "e f": 6})
    slow.assert_drawn_from(drawn(other, saved, weights=[1, 3]), {"a b": 3, "c d": 3, "e f": 2})
