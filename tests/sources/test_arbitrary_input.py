"""Whatever a reader is given, the outcome is documents that can be saved, or a MarkovTextError."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markovtext.errors import MarkovTextError

SAMPLES = sorted(filter(Path.is_file, Path(__file__).parent.glob("inputs/**/[a-z]*")))
OPENINGS = {
    "a.txt": ["", "[03/04/2026, 09:15:02] ", "4/3/26, 9:15 - Robin: "],
    "a.csv": ["", "author,text\n", "text\t"],
    "a.json": ["", '[{"text": "'],
    "a.md": ["", "---\na: b\n"],
    "a.html": ["", "<p hidden>"],
    "a.vtt": ["WEBVTT\n\n00:01.000 --> 00:02.000\n<v "],
    "a.log": ["09:15 <sam> ", "AL: a\nBO: b\n" * 3],
    "a.js": ["window.YTD.tweets.part0 = "],
    "a": ["", '{"text": "a"}\n', "id;text\n"],
}
WORDS = [
    *("guild", "messages", "chats", "list", "type", "message", "Default", "date", "from", "id"),
    *("text", "content", "author", "name", "nickname", "isBot", "mentions", "roles", "link"),
    *("tweet", "full_text", "id_str", "", "a.b", "@name", "\ud83d", "\x1b[2J"),
]

words = st.sampled_from(WORDS)
texts = st.text() | st.text('ab1 ,;\t"\n\r\0[]{}:@<>\u200e')
options = st.fixed_dictionaries(
    {},
    optional={
        "column": st.sampled_from(["text", "author.name"]),
        "speaker": st.just("robin"),
        "strip": st.sampled_from(["none", "urls,mentions,emails,phones"]),
        "encoding": st.sampled_from(["cp1252", "utf-16", "shift-jis"]),
    },
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=10,
)


@pytest.fixture(scope="module")
def check(reading, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arbitrary")

    def check(name, data, options):
        (folder / name).write_bytes(data)
        try:
            found = reading(folder / name, **options)
        except MarkovTextError as error:
            shown = str(error)
        else:
            shown = "".join(found.names + found.notes)
            assert all(line >= 1 for line in found.lines)
            "".join(found.texts).encode()
        assert not {"\x1b", "\0"} & set(shown.encode().decode())

    return check


@pytest.mark.parametrize("name", OPENINGS)
@given(data=st.data(), rest=texts.map(str.encode) | st.binary(), options=options)
def test_text_and_bytes(check, name, data, rest, options):
    check(name, data.draw(st.sampled_from(OPENINGS[name])).encode() + rest, options)


@given(values=st.lists(json_values, min_size=1, max_size=3), options=options)
def test_json_shapes(check, values, options):
    check("a.json", "\n".join(map(json.dumps, values)).encode(), options)


@pytest.mark.parametrize(
    "name",
    [
        "discord.json",
        "telegram.json",
        "tweets.js",
        "mastodon/outbox.json",
        "messenger/message_1.json",
        "telegram-all/result.json",
        "x-api-long-post.json",
        "x-archive/data/tweets.js",
    ],
)
@given(data=st.data(), stranger=json_values, options=options)
def test_exports_with_one_part_replaced(check, inputs, name, data, stranger, options):
    prefix, equals, source = (inputs / name).read_text().rpartition("= ")
    export = part = json.loads(source)
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not (part[key] and isinstance(part[key], list | dict) and data.draw(st.integers(0, 4))):
            break
        part = part[key]
    part[key] = stranger
    check(Path(name).name, (prefix + equals + json.dumps(export)).encode(), options)


@pytest.mark.parametrize("packing", ["none", "gz", "zip"])
@given(sample=st.sampled_from(SAMPLES), data=st.data(), noise=st.binary(max_size=4))
def test_damaged_samples(check, zipped, packing, sample, data, noise):
    whole = sample.read_bytes()
    if packing != "none":
        whole = gzip.compress(whole, mtime=0) if packing == "gz" else zipped({sample.name: whole})
    at = data.draw(st.integers(0, len(whole)))
    check(sample.name, whole[:at] + noise + whole[at + len(noise) :], {})
