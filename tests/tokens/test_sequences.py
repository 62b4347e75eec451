import textwrap

import pytest

import markovtext
from markovtext.sources.formats import plain
from markovtext.tokens import chunks


def sequences(text, **options):
    corpus = markovtext.train(text, **options)._parts.corpus
    return corpus.vocabulary.texts(corpus.tokens[1:])


@pytest.mark.parametrize(
    "marked",
    [
        "Mr. Abel met Dr. Okoro at 4 p.m. on St. Anne’s Day.| They bought fruit, e.g. pears.",
        '"Is it ripe?" she asked.| J. R. Abel said no.',
        '"Is it ripe?" Tom asked.| "It is."| He ate it.',
        "Oh! my dear, it costs $3.50 now.| See Fig. 3 for more.| No.| Never.",
        "We moved to the U.S.| Then we left.| The U.S. Navy stayed.",
        "the kettle is on.| is the door shut?| the door is shut.",
        "Well... maybe not.| 12 came.",
        "मैं घर जाता हूँ।| तुम बाज़ार जाते हो।",
        "هل أنت هنا؟| نعم أنا هنا۔| شكرا",
        "猫が寝る。|「犬が走る！」と彼は言った。|他说：“你好。”|“再见。”",
        "« Oui ! »| Il part.",
        "Prices rose 5 pct. in the year.| I love it. :)| Hello there.| how are you?",
        "«Иди!» — сказал он в г. Москве.| — Нет.",
        "你去吗?|我不去!|好吧。",
    ],
)
def test_sentences(marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert sequences(marked.replace("|", ""), split="sentences") == expected


PROSE = [
    "The rain came down on the market and on the river, and nobody went home.",
    "We stood under the awning of the fish stall until the gutters ran over.",
    "It was late.",
    "Someone had left a bicycle against the pump, and it shone like a wet seal in the lamplight.",
] * 6


@pytest.mark.parametrize("width", [25, 40, 72, 1000])
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_auto_reads_wrapped_prose_as_sentences(width, case):
    assert sequences(textwrap.fill(case(" ".join(PROSE)), width)) == list(map(case, PROSE))


def test_auto_reads_a_paragraph_to_a_line_as_sentences_with_headings_apart():
    text = f"Chapter One\n{' '.join(PROSE)}\n{' '.join(PROSE)}\n"
    assert sequences(text) == ["Chapter One", *PROSE, *PROSE]


@pytest.mark.parametrize(
    "lines",
    [
        ["The tide comes in,", "the gulls go out.", "The boats come in", "and I go out"],
        ["The tide comes in. The gulls", "Go out. The boats come in", "And I go out."],
        ["ok. see you there", "yes", "is the bus late again or did i just miss it", "no idea"],
        ["Great day :)", "Thanks for the follow", "so tired. need coffee", "@sam see you soon"],
        ["Hold on. Hold on to what you got", "and wait", "for me. I said", "so, long ago now"],
        PROSE,
    ],
)
def test_auto_reads_verse_chat_and_lists_as_lines(lines):
    assert sequences("\n".join(lines)) == lines


def test_each_document_is_judged_alone():
    verse = "The tide comes in\nThe gulls go out"
    assert sequences([verse, textwrap.fill(" ".join(PROSE))]) == [*verse.split("\n"), *PROSE]


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("sentences", ["A b.", "C d e.", "F"]),
        ("lines", ["A b. C", "d e.", "F"]),
        ("none", ["A b. C d e. F"]),
    ],
)
def test_a_chosen_split(split, expected):
    assert sequences("A b. C\nd e.\n\nF".replace("b.", "bee."), split=split) == [
        text.replace("b.", "bee.") for text in expected
    ]


def test_a_wrap_inside_unspaced_text_adds_no_space():
    assert sequences("猫が窓で\n寝る。犬 が走る。", split="sentences") == [
        "猫が窓で寝る。",
        "犬 が走る。",
    ]


@pytest.mark.parametrize("width", [60, 5000])
def test_reading_in_pieces_changes_nothing(tmp_path, monkeypatch, width):
    path = tmp_path / "prose.txt"
    path.write_text("\n\n".join([textwrap.fill(" ".join(PROSE), width)] * 3))
    whole = markovtext.load(path)._parts.corpus
    monkeypatch.setattr(plain, "PIECE_CHARACTERS", 100)
    monkeypatch.setattr(chunks, "BATCH_CHARACTERS", 150)
    pieced = markovtext.load(path)._parts.corpus
    for name in ("tokens", "line_starts", "line_numbers"):
        assert getattr(pieced, name).tolist() == getattr(whole, name).tolist()


@pytest.mark.parametrize("unit", ["word", "char"])
def test_an_endless_run_without_spaces_joins_up_again(unit):
    text = "red,flower;red/car," * 1000
    assert sequences(text, unit=unit) == [text]
