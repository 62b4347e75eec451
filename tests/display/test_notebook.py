from xml.etree import ElementTree

from markovtext import END, load, train
from markovtext._support.printing import label
from tests.chains.samples import HOSTILE, ring


def rows(shown):
    page = ElementTree.fromstring(f"<div>{shown._repr_html_()}</div>")
    return [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


def test_a_chain_is_a_table():
    assert rows(load("example:ae")) == [
        ["from \\ to", "(initial)", "A", "E"],
        ["A", "0.5", "0.6", "0.4"],
        ["E", "0.5", "0.7", "0.3"],
    ]
    assert rows(load("example:clothes"))[-1] == ["rainy", "0.05", "0.2", "0.75"]


def test_a_large_chain_says_what_it_leaves_out():
    assert len(rows(ring(range(40)))) == 1 + 10
    assert "the 10 most frequent of 40 states" in ring(range(40))._repr_html_()


def test_a_score_is_a_table():
    assert rows(load("example:ae").score("A E"))[2] == ["E", "0.4", "-0.3979", "1"]
    score = train("a b", order=1).score("a c")
    assert [row[0] for row in rows(score)] == ["token", "a", "c (unknown)", END]
    assert rows(load("example:tomato").score("m"))[1] == ["m", "0", "-inf", "0"]


def test_hostile_tokens_stay_text():
    chain = ring(HOSTILE)
    for shown in (chain, chain.score(HOSTILE)):
        assert [row[0] for row in rows(shown)[1:]] == [label(name) for name in HOSTILE]
        assert "$x$" not in shown._repr_html_()
