import time

import pytest

from markovtext.sources.options import ReadOptions
from markovtext.sources.reader import stripped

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
        "202 - 555 - 0123",
        "(202) - 555- 0123",
        "07700  900123",
        "#07700900123",
        "1.07700900123",
        "07700_900123",
        "０９０－１２３４－５６７８",
        "＋８１（９０）１２３４ー５６７８",
        "＠robin",
        "sam＠example.org",
        "example.no/a1",
        "example.de/page",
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
        "1914 - 1918, 500 - 2500, 12.50 - 13.75, 03.04.2026 - 05.04.2026, 9:15 - 10:30 - 11:45",
        "at 9:15 2026-04-03, ２０２６－０４－０３, covid19 2020 2021",
        "12.345.678,90 or 100,000 - 200,000",
        "<:smile:12345678901234567> in <#12345678901234567> at <t:1775207700:R>",
        "yes.no/maybe, I said so.he/she will",
    ],
)
def test_ordinary_text_is_kept(text):
    assert stripped(text, ALL) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("전화 010-1234-5678로 해", "전화 로 해"),
        ("전화02-123-4567", "전화"),
        ("example.com에서", "에서"),
        ("call 07700900123,07700900124", "call,"),
        ("call 07700 900123,07700 900124", "call,"),
        ("call 06 39 98 12 34,06 39 98 12 35", "call,"),
        ("my no is 07700900123pls ring", "my no is pls ring"),
        ("tel07700 900123", "tel"),
        ("1:07700900123", "1:"),
        ("call 07700 900123 5pm or 07700 900124 - 9:15", "call 5pm or - 9:15"),
    ],
)
def test_what_touches_a_number_or_a_link_does_not_hide_it(text, left):
    assert stripped(text, ALL) == left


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


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "a-", "1", "1 ", "1 - ", " ", "(1)", "@", "＠", "a@", "a'", ".", "@a ", "a.no/"],
)
def test_time_is_not_quadratic(unit):
    text = unit * (50_000 // len(unit)) + "x 12 a.bc @"
    started = time.process_time()
    stripped(text, ALL)
    assert time.process_time() - started < 1  # a quadratic search takes ten times as long
