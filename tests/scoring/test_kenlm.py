import copy
import pickle

import pytest
from pytest import approx

import markovtext
import markovtext.kenlm

LINES = ["I need a ride.", "zebra I need", "", "a\xa0ride <unk> I", b"I need"]


@pytest.fixture(scope="module")
def arpa(tmp_path_factory):
    path = tmp_path_factory.mktemp("kenlm") / "m.arpa"
    markovtext.load("example:small-talk", tokenizer="whitespace", split="lines").save(path)
    return str(path)


def answers(kenlm, path):
    model = pickle.loads(pickle.dumps(kenlm.Model(path)))
    found = [model.order, *(word in model for word in ["need", "zebra", "<s>", "</s>", "<unk>"])]
    for line in LINES:
        found.append(model.perplexity(line))
        for edges in [(True, True), (True, False), (False, True), (False, False)]:
            found.append(model.score(line, *edges))
            found += [value for token in model.full_scores(line, *edges) for value in token]
    for write in (model.BeginSentenceWrite, model.NullContextWrite):
        state, after = kenlm.State(), kenlm.State()
        write(state)
        for word in ["I", "need", "zebra", "a", "</s>"]:
            full = model.BaseFullScore(state, word, after)
            found += [model.BaseScore(state, word, after), full.ngram_length, full.oov]
            state = copy.copy(after)
            found.append(len({state, after}))
    return [float(value) for value in found]


def test_it_answers_as_kenlm_does(arpa):
    expected = answers(pytest.importorskip("kenlm"), arpa)
    assert answers(markovtext.kenlm, arpa) == approx(expected, rel=1e-5)


def test_the_values_of_a_text_that_is_worked_by_hand(tmp_path):
    text = [line.split() for line in ("tea is hot", "tea is tea", "is tea hot")]
    markovtext.train(text, order=2).save(tmp_path / "m.markov")
    model = markovtext.kenlm.Model(tmp_path / "m.markov")
    assert (model.order, model.perplexity("tea is cold")) == (3, approx(4.996915))
    assert list(model.full_scores("tea is cold"))[1:3] == [
        (approx(-0.1941029), 3, False),
        (approx(-1.60206), 1, True),
    ]
