"""The kinds of input, all the way to a model."""

import logging
import re
import unicodedata

import pytest

import markovtext
from markovtext import MarkovTextError, NoRemixError

SEQUENCES = {
    "wrapped-prose.txt": 6,
    "verse.txt": 5,
    "lower-case.txt": 4,
    "japanese.txt": 3,
    "hindi.txt": 3,
    "posts.txt": 3,
    "gutenberg.txt": 2,
    "whatsapp-ios.txt": 3,
    "whatsapp-android.txt": 3,
    "table.csv": 2,
    "discord.json": 2,
    "telegram.json": 2,
    "tweets.js": 2,
}


def summary(model):
    """Enough of a small model to tell it from another."""
    matrix = model.matrix(order=1)
    return matrix.initial, list(matrix.states), matrix.to_numpy().tolist()


def tokens(path):
    return set(markovtext.load(path, strip="none").matrix(order=1).states)


@pytest.mark.parametrize("name", SEQUENCES)
def test_the_number_of_sequences(inputs, name):
    assert markovtext.load(inputs / name).info()["sequences"] == SEQUENCES[name]


@pytest.mark.parametrize("name", SEQUENCES)
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_resaved_file_gives_the_same_model(inputs, write, name, line_end):
    text = unicodedata.normalize("NFD", (inputs / name).read_text("utf-8")).rstrip("\n")
    resaved = write(name, "\ufeff" + text.replace(" ", "\xa0").replace("\n", " " + line_end))
    assert summary(markovtext.load(resaved)) == summary(markovtext.load(inputs / name))


def test_several_files_are_each_read_by_their_kind(inputs):
    model = markovtext.load(*(inputs / name for name in SEQUENCES))
    assert model.info()["sequences"] == sum(SEQUENCES.values())


@pytest.mark.parametrize(
    ("one", "other"),
    [("whatsapp-ios.txt", "whatsapp-android.txt"), ("discord.json", "telegram.json")],
)
def test_the_same_chat_from_two_apps(inputs, one, other):
    assert summary(markovtext.load(inputs / one)) == summary(markovtext.load(inputs / other))


def test_tokens_that_stay_whole(inputs):
    posts = {"https://example.org/a_(b)?x=1", "@robin", "#tea", ":)", "👨‍👩‍👧"}
    assert posts <= tokens(inputs / "posts.txt")
    assert {"猫", "が", "「", "」"} <= tokens(inputs / "japanese.txt")
    assert {"मैं", "जाता"} <= tokens(inputs / "hindi.txt")


def test_options_reach_the_readers(inputs):
    robin = markovtext.load(inputs / "whatsapp-ios.txt", speaker="robin")
    assert robin.info()["sequences"] == 2
    assert markovtext.load(inputs / "table.csv", column="author").info()["sequences"] == 3
    with pytest.raises(MarkovTextError, match="Robin, Sam Lee"):
        markovtext.load(inputs / "discord.json", speaker="kim")
    with pytest.raises(MarkovTextError, match=r"windows-1252\.txt.*encoding="):
        markovtext.load(inputs / "windows-1252.txt")
    assert "café" in markovtext.load(inputs / "windows-1252.txt", encoding="cp1252").remix(raw=True)


def test_notes_are_logged(inputs, caplog):
    with caplog.at_level(logging.INFO, "markovtext"):
        markovtext.load(inputs / "gutenberg.txt")
    assert "header and licence" in caplog.text


def test_a_saved_model_holds_no_path_and_nothing_stripped(write, tmp_path):
    write("chats/a.txt", "4/3/26, 9:15 - Sam: ring 07700900123 now\n4/3/26, 9:16 - Kim: secret\n")
    markovtext.load(tmp_path / "chats", speaker="sam").save(tmp_path / "a.markov")
    saved = (tmp_path / "a.markov").read_bytes()
    assert b"ring" in saved
    assert not any(word.encode() in saved for word in ("07700", "secret", tmp_path.name))


def test_escapes_and_nul_are_removed(write):
    dirty = write("a.txt", "the \x1b[31mred\x1b[0m car\0 is here\n")
    assert markovtext.load(dirty).remix(raw=True) == "the red car is here"


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ("... !?\n", "punctuation"), ("tea\n", 'unit="char"')]
)
def test_too_little_text(write, text, message):
    with pytest.raises(MarkovTextError, match=message):
        markovtext.load(write("a.txt", text)).remix()


def test_tiny_texts(write):
    with pytest.raises(NoRemixError) as caught:
        markovtext.load(write("a.txt", "The cat sat down. A dog ran off.")).remix()
    assert caught.value.impossible
    model = markovtext.load(write("a.txt", "we like tea\nthey like rain\n"))
    assert set(model.remixes(2)) == {"we like rain", "they like tea"}


@pytest.mark.parametrize("unit", ["word ", "word"])
def test_one_endless_line_gives_a_bounded_remix(write, unit):
    text = "".join(f"{number % 97}{unit}" for number in range(100_000))
    model = markovtext.load(write("a.txt", text), unit="word" if " " in unit else "char")
    assert 0 < len(model.remix(raw=True, seed=1)) < len(text) / 4


def test_no_remix_has_a_quote_facing_the_wrong_way(write):
    text = 'She said "go" and left.\nHe said "stay" and sat.\n"No" she said and ran.\n'
    for remix in markovtext.load(write("a.txt", text)).remixes(4, seed=1):
        assert '"' not in re.sub(r'(?<!\S)"\w+"(?!\w)', "", remix)


def test_the_command_line_reads_a_pipe_and_notes_what_it_did(run, inputs):
    chat = (inputs / "whatsapp-android.txt").read_bytes()
    result = run("remix", "-", "--speaker", "sam lee", "--raw", "--order", 2, stdin=chat)
    assert result.stdout == "I need a ride and a coffee\n"
    assert "WhatsApp chat" in result.stderr
    assert "1 notice" in result.stderr


def test_an_end_mark_does_not_swallow_the_unmarked_books_after_it(tmp_path):
    path = tmp_path / "books.txt"
    path.write_text(
        "one book\n*** END OF THE PROJECT GUTENBERG EBOOK ***\n" + "more text\n" * 99_000
    )
    info = markovtext.load(path).info()
    assert info["sequences"] == 99_002
    assert info["documents"][0]["notes"] == ["kept all that follows the end mark on line 2"]


def test_text_that_is_already_tokenized_keeps_every_line(tmp_path):
    path = tmp_path / "lines.txt"
    path.write_text("one line\nEnd of Project Gutenberg 's book\nanother line\n")
    assert markovtext.load(path, tokenizer="whitespace").info()["sequences"] == 3
