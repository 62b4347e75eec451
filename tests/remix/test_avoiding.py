import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import markovtext
from markovtext import MarkovTextError

GENES = {"AA": {"AA": 1}, "Aa": {"AA": 0.25, "Aa": 0.5, "aa": 0.25}, "aa": {"aa": 1}}


def kept(lines, avoid, **options):
    model = markovtext.train("\n".join(lines), order=12, split="lines", **options)
    return set(model.remixes(200, seed=0, raw=True, avoid=avoid))


@pytest.mark.parametrize(
    ("avoid", "written"),
    [
        ("turnip", "tur\u200bnip"),
        ("turnip", "tur\xadnip"),
        ("turnip", "ＴＵＲＮＩＰ"),
        ("sperm whale", "Sperm-Whale"),
        ("sperm-whale", "sperm whale's"),
        ("Mr. Knightley", "Mr Knightley"),
        ("Mr Knightley", "Mr. Knightley"),
        ("❤", "❤️"),
        ("❤️", "❤"),
        ("bad", "b a d"),
        ("bad", "b.a.d."),
        ("猫", "黒猫が"),
        ("किताब", "किताब-घर"),
        ("?", "what?"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"tokenizer": "whitespace"}, {"unit": "char"}], ids=str)
def test_no_disguise_gets_a_phrase_through(avoid, written, options):
    if avoid == "猫" and options.get("tokenizer"):
        written = "黒 猫 が"  # tokenized text says where its words end
    assert kept([f"we saw {written} there", "you saw it"], avoid, **options) == {"you saw it"}


@pytest.mark.parametrize(
    ("avoid", "written"),
    [("hell", "he'll"), ("can", "can't"), ("ass", "passes"), ("tea?", "tea"), ("a b", "a c b")],
)
def test_other_words_stay(avoid, written):
    assert len(kept([f"we saw {written} there", "you saw it"], avoid)) == 2


@given(
    st.lists(
        st.sampled_from(["", "", "-", "\u200b", "\xad", "\u2060", " "]), min_size=5, max_size=5
    ),
    st.lists(st.booleans(), min_size=6, max_size=6),
    st.integers(0, 1),
)
def test_an_avoided_word_never_appears(gaps, capitals, order):
    letters = [c.upper() if capital else c for c, capital in zip("turnip", capitals, strict=True)]
    word = "".join(letter + gap for letter, gap in zip(letters, [*gaps, ""], strict=True))
    model = markovtext.train(f"we are a {word} now\nthey are a team here", order=order)
    for remix in model.remixes(50, seed=0, raw=True, avoid="turnip"):
        assert "turnip" not in re.sub("[^a-z]", "", remix.lower())


def test_a_file_lists_what_to_avoid_and_is_read_again_when_it_changes(tmp_path, run):
    model, path = (
        markovtext.train("we like tea\nwe like hot soup\nwe like rain"),
        tmp_path / "no.txt",
    )
    path.write_bytes("\ufeffTEA \r\n\r\nhot soup\r\n".encode())
    assert set(model.remixes(50, raw=True, avoid_file=path)) == {"we like rain"}
    path.write_text("rain\ntea\n")
    assert set(model.remixes(50, raw=True, avoid_file=path)) == {"we like hot soup"}
    assert (
        "missing.txt does not exist"
        in run("remix", "example:letters", "--avoid-file", "missing.txt").stderr
    )


def test_a_long_list_is_steered_round():
    words = [f"w{n}" for n in range(300)]
    model = markovtext.train([[word] * 3 for word in words], order=0)
    assert model.remix(raw=True, avoid=words[1:], min_words=9, max_words=9) == " ".join(["w0"] * 9)


def test_words_joined_by_commas_get_a_note(small_talk, caplog):
    with caplog.at_level(logging.WARNING, "markovtext"):
        small_talk.remix(avoid=["1,000", "yes, please"])
        assert not caplog.text
        small_talk.remix(avoid="coffee,tea")
    assert "one phrase" in caplog.text


def test_the_names_of_a_written_chain_keep_their_case():
    chain = markovtext.Chain(GENES)
    assert chain.remix(start="aa", length=4) == "aa aa aa aa"
    assert all("AA" in walk.split() for walk in chain.remixes(30, contains="AA", length=3))
    assert set(" ".join(chain.remixes(60, avoid="aa", length=3, seed=0)).split()) == {"AA", "Aa"}
    with pytest.raises(MarkovTextError, match='"aA" is not a state'):
        chain.remix(start="aA", length=4)


def test_a_name_may_have_a_space():
    chain = markovtext.Chain({"light rain": {"sun": 1}, "sun": {"light rain": 1}})
    assert chain.remix(start="light rain", length=3) == "light rain sun light rain"


def test_a_quoted_phrase_that_just_fits_is_not_called_impossible():
    model = markovtext.train("'We like tea.'\n'They like rain.'")
    assert model.remix(contains="'They like tea.'", max_chars=16) == "'They like tea.'"
