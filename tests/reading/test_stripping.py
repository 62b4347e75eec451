import time

import pytest

from markovtext.reading.options import ReadOptions
from markovtext.reading.sources import stripped

ALL = ReadOptions(strip="urls,mentions,emails,phones")


@pytest.mark.parametrize(
    "private",
    [
        "https://example.org/a_(b)?x=1",
        "https://example.org/wiki/Tea_(meal)",
        "(HTTP://example.org/@sam)",
        "www.example.de",
        "example.com",
        "youtu.be/abc",
        "@robin",
        "@robin.abel",
        "@robin@example.social",
        "@robin#1234",
        "@zoé",
        "@everyone",
        "<@123>",
        "<@&123>",
        "sam.lee+tea@mail.example.org",
        "<o'lee@example.org>",
        "sam@exam\0ple.org",
        "+44 7700 900123",
        "+44\xa0(0)20\xa07946\xa00123",
        "+1 (202) 555-0123",
        "(202) 555-0123",
        "202.555.0123",
        "555-0123",
        "202-555-0123x12",
        "07700900123",
        "06 39 98 12 34",
    ],
)
def test_stripped_without_a_trace(private):
    assert stripped(f"try {private} now", ALL) == "try now"
    assert stripped(f"try {private}.", ALL) == "try."
    assert stripped(f"so\n{private} now", ALL) == "so\nnow"


@pytest.mark.parametrize(
    "text",
    [
        "meet @ 9:15 on 2026-04-03 or 03.04.2026 10:30",
        "from 1914-1918, pages 10-20",
        "it costs $1234567 or 1,234,567 or 1 000 000 or 2.500.000",
        "pi is 3.14159265",
        "count 1 2 3 4 5 6 7 8 9 10",
        "tea and/or cake, e.g. this one.It is good",
        "#tea :) a <3 b",
    ],
)
def test_ordinary_text_is_kept(text):
    assert stripped(text, ALL) == text


def test_text_without_spaces_keeps_its_sentence():
    assert stripped("連絡はsam@example.orgか090-1234-5678まで。", ALL) == "連絡はかまで。"


def test_only_the_named_kinds_go():
    text = "@sam at sam@example.org or example.org/x"
    assert stripped(text, ReadOptions(strip="mentions")) == "at sam@example.org or example.org/x"
    assert stripped(text, ReadOptions(strip="urls")) == "@sam at sam@example.org or"
    assert stripped(text, ReadOptions()) == text


def test_plain_text_is_stripped_on_request(reading, inputs):
    found = reading(inputs / "posts.txt", strip="urls,mentions")
    assert found.texts[0].startswith("see #tea :)\nall of us")
    assert found.notes == ["left out 1 link, 1 mention"]


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "1", "1 ", "(1)", "@", "a@", "a'", ".", "@a "])
def test_time_is_not_quadratic(unit):
    text = unit * (50_000 // len(unit)) + "x 12 a.bc @"
    started = time.process_time()
    stripped(text, ALL)
    assert time.process_time() - started < 1  # a quadratic search takes ten times as long
