import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from markovtext import END, MarkovTextError, load, train
from tests.chains.samples import texts


def test_letters():
    model = load("example:letters")  # A E E A A A E A A A
    assert model.matrix(0).to_dict()["transitions"] == {"": {"A": 7 / 10, "E": 3 / 10}}
    chain = model.matrix(1)  # AA four times, AE twice, EA twice, EE once, and one end
    assert chain.to_numpy().tolist() == [[4 / 6, 2 / 6], [2 / 3, 1 / 3]]
    assert chain.to_dict(boundaries=True)["transitions"]["A"] == {
        "A": 4 / 7,
        "E": 2 / 7,
        END: 1 / 7,
    }
    assert (chain["A", "A"], chain["A", END], chain["E", END]) == (4 / 6, 1 / 7, 0)


def test_red_flower():
    model = load("example:red-flower")
    assert model.matrix(0).steady_state() == {"red": 4 / 8, "flower": 2 / 8, "car": 2 / 8}
    assert model.matrix(0)["", "car"] == model.matrix(0)[(), "car"] == 2 / 8
    assert model.matrix(0).to_numpy().tolist() == [[4 / 8, 2 / 8, 2 / 8]]
    assert model.matrix(1).to_dict() == {
        "order": 1,
        "initial": {"red": 1},
        "transitions": {
            "red": {"flower": 2 / 4, "car": 2 / 4},
            "flower": {"red": 1},
            "car": {"red": 1},
        },
    }


def test_humpty_dumpty():
    chain = load("example:humpty-dumpty").matrix(1)
    rows = chain.to_dict()["transitions"]
    assert chain.states[:4] == ["Humpty", "Dumpty", "sat", "on"]
    assert chain.initial == {"Humpty": 2 / 4, "All": 1 / 4, "couldn’t": 1 / 4}
    assert rows["Humpty"] == {"Dumpty": 2 / 3, "together": 1 / 3}
    assert rows["Dumpty"] == {"sat": 1 / 2, "had": 1 / 2}
    assert rows["a"] == {"wall": 1 / 2, "great": 1 / 2}
    assert rows["king’s"] == {"horses": 1 / 2, "men": 1 / 2}
    assert [state for state in rows if not rows[state]] == ["wall", "fall", "men", "again"]
    line = "Humpty Dumpty sat on a great fall"
    assert chain.probability(line) == approx(1 / 2 * 2 / 3 * 1 / 2 * 1 / 2)
    assert chain.probability([*line.split(), END]) == approx(1 / 12)


@given(texts, st.integers(1, 5))
def test_counts_equal_a_plain_count(sequences, order):
    initial, rows = Counter(), defaultdict(Counter)
    for tokens in sequences:
        initial[" ".join(tokens[:order])] += 1
        for place in range(max(1, len(tokens) - order + 1)):
            following = tokens[place + order :] or [END]
            rows[" ".join(tokens[place : place + order])][following[0]] += 1
    found = train(sequences, order=5).matrix(order).to_dict(counts=True, boundaries=True)
    assert found == {"order": order, "initial": initial, "transitions": rows}


@given(texts, st.integers(0, 5))
def test_the_initial_distribution_and_each_row_with_its_end_sum_to_one(sequences, order):
    chain = train(sequences, order=order).matrix()
    assert sum(chain.initial.values()) == approx(1)
    for state, row in chain.to_dict(boundaries=True)["transitions"].items():
        assert sum(row.values()) == approx(1)
        assert chain[state, END] == row.get(END, 0)
    for state, row in chain.to_dict()["transitions"].items():
        assert sum(row.values()) == approx(1 if row else 0)
        assert all(chain[state, token] == share for token, share in row.items())
    assert np.array_equal(chain.to_scipy().toarray(), chain.to_numpy())


def test_a_state_of_several_tokens_may_be_given_in_several_ways():
    chain = load("example:humpty-dumpty", order=2).matrix()
    assert chain["the king's", "men"] == chain[("the", "king’s"), "men"] == 1 / 2
    assert chain["the king's", "king's men"] == 1 / 2
    assert chain["the king's", "on a"] == chain["the king's", "wall"] == 0
    with pytest.raises(MarkovTextError, match="at order 2 a state is 2 tokens, and this is 1"):
        chain["Humpty", "Dumpty"]
    with pytest.raises(MarkovTextError, match='Did you mean "Humpty Dumpty"'):
        chain["Dumpty Dumpty", "sat"]


def test_typed_names_are_found_leniently():
    chain = load("example:humpty-dumpty", lowercase=True).matrix(1)
    assert chain["KING'S", "Men"] == 1 / 2
    with pytest.raises(MarkovTextError, match=r'is not in the text\. Did you mean "humpty"'):
        chain.forecast("Humty")
    assert train("Well, yes. Well, no.", order=2).matrix()["Well,", "no"] == 1 / 2


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ('"A b," he said - a-b (x). $5 or 5$!', "word"),
        ('a b "c" d', "char"),
        ([["a b", "c", "a", "b c", END, "a b c"], ["a b"], ["a", "b"]], "word"),
    ],
)
def test_every_state_has_a_name_of_its_own_that_finds_it(text, unit, order):
    chain = train(text, unit=unit, order=order).matrix()
    assert len(set(chain.states)) == len(chain.states)
    assert all(chain.forecast(state, 0)[state] == 1 for state in chain.states)


def test_a_chain_survives_pickling_and_saving(tmp_path):
    model = load("example:humpty-dumpty", order=2)
    model.save(tmp_path / "rhyme.markov")
    for chain in (model.matrix(), load(tmp_path / "rhyme.markov").matrix()):
        walk = chain.sample(30, seed=1)
        copy = pickle.loads(pickle.dumps(chain))
        assert copy.to_dict() == model.matrix().to_dict()
        assert copy.sample(30, seed=1) == walk


def test_top_keeps_the_most_frequent_states():
    chain = load("example:humpty-dumpty").matrix(1)
    assert list(chain.to_dict(top=3)["transitions"]) == ["Humpty", "Dumpty", "a"]


def test_a_dense_matrix_has_a_limit():
    chain = train([[f"w{n}" for n in range(10_001)]], order=1).matrix()
    with pytest.raises(MarkovTextError, match="to_scipy"):
        chain.to_numpy()
