"""A model that release 0.1.0 saved from the model-written texts beside it. Never save it again."""

import json
import re
from pathlib import Path

import pytest

import markovtext
from tests import slow

FOLDER = Path(__file__).with_name("version-1-rich")
PINNED = json.loads((FOLDER / "pinned.json").read_text("utf-8"))
TEXTS = [FOLDER / f"{name}.txt" for name in ("english", "russian", "japanese", "hindi")]


@pytest.fixture(scope="module")
def model():
    return markovtext.load(FOLDER / "model.markov")


def test_its_scores_stay(model):
    lines, scores = zip(*PINNED["scores"].items(), strict=True)
    assert model.scores(lines) == pytest.approx(scores, abs=1e-12)
    assert [model.score(line).log10 for line in lines] == pytest.approx(scores, abs=1e-12)


def test_it_knows_every_word_of_its_text(model):
    for path in TEXTS:
        assert model.evaluate(path).unknown == 0


@pytest.mark.parametrize("text", PINNED["traces"])
def test_its_traces_stay(model, text):
    remix = model.remix(start=text, max_chars=len(text), raw=True, trace=True)
    assert [list(span) for span in remix.spans] == PINNED["traces"][text]


def test_its_remixes_are_new_and_copy_little(model):
    def words(text):
        return re.sub(r"[^\w ]", "", text.lower()).split()

    source = [words(line) for path in TEXTS for line in path.read_text("utf-8").splitlines()]
    assert not all(slow.obeys(words(r), source) for r in model.remixes(50, seed=0, raw=True))
    assert all(slow.obeys(words(r), source) for r in model.remixes(150, seed=0))


def test_it_keeps_its_sources(model):
    for remix in model.remixes(10, seed=0, weights=[0, 1, 0, 0]):
        assert re.fullmatch(r"[А-я ]+\.", remix)
