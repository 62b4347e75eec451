import json

import pytest

from markovtext.errors import MarkovTextError

MESSAGES = ["the bus is late again", "I need a ride"]


def discord(*messages):
    author = {"name": "robin", "nickname": "Robin", "isBot": False}
    usual = {"type": "Default", "author": author, "mentions": []}
    return {"guild": {}, "channel": {}, "messages": [usual | message for message in messages]}


def telegram(*messages, **chat):
    usual = {"type": "message", "date": "2026-04-03", "from": "Robin"}
    return {"type": "personal_chat", "messages": [usual | message for message in messages]} | chat


@pytest.mark.parametrize("name", ["discord.json", "telegram.json"])
def test_the_sample_chats(reading, inputs, name):
    found = reading(inputs / name)
    assert (found.texts, found.speakers) == (MESSAGES, ["Robin", "Sam Lee"])
    assert reading(inputs / name, speaker="sam lee").texts == MESSAGES[1:]
    with pytest.raises(MarkovTextError, match="speakers are: Robin, Sam Lee"):
        reading(inputs / name, speaker="nobody")


def test_discord_options(reading, inputs):
    path = inputs / "discord.json"
    assert reading(path, speaker="samlee").texts == MESSAGES[1:]
    assert reading(path, column="Content").texts == MESSAGES
    assert reading(path, column="author.name").texts == ["robin", "samlee"]
    assert reading(path, strip="none").texts[0] == "@Sam Lee the bus is late again"


def test_discord_bots_and_mentions(reading, write):
    people = [{"name": "sam", "nickname": "Sam"}, {"name": "sl", "nickname": "Sam (Lee)"}]
    export = discord(
        {"content": "beep", "author": {"name": "helper", "isBot": True}},
        {"content": "hi @Sam (Lee) and @Sam and <@!12> and @everyone!", "mentions": people},
    )
    found = reading(write("a.json", export))
    assert found.texts == ["hi and and and!"]
    assert found.notes == ["left out 1 message from a bot, 4 mentions"]


def test_a_full_telegram_export(reading, write):
    marked = [
        "ask ",
        {"type": "mention_name", "text": "Sam Lee", "user_id": 8},
        " about ",
        {"type": "link", "text": "example.travel"},
        " and ",
        {"type": "text_link", "text": "this", "href": "https://example.org"},
    ]
    chats = [
        telegram({"text": marked}, {"text": "theirs", "forwarded_from": None}),
        telegram({"text": "Your code is 1234"}, type="verification_codes"),
        telegram({"text": "Login code: 12345"}, id=777000),
    ]
    export = {"chats": {"list": chats}, "left_chats": {"list": [telegram({"text": "bye"})]}}
    found = reading(write("result.json", export))
    assert found.texts == ["ask about and this", "bye"]
    assert found.notes == ["left out 1 mention, 1 link, 1 forwarded message, 2 verification codes"]


def test_x_posts(reading, inputs, write):
    assert reading(inputs / "tweets.js").texts == ["bus & train are late", "I need a ride"]
    texts = ["RT @sam: theirs", "@sam 1 &lt; 2 https://t.co/abc", "cut \ud83d"]
    old = "window.YTD.tweet.part0 = " + json.dumps([{"full_text": text} for text in texts]) + ";"
    found = reading(write("tweet.js", old))
    assert found.texts == ["1 < 2", "cut"]
    assert found.notes == ["left out 1 repost, 1 broken character, 1 link, 1 mention"]


@pytest.mark.parametrize(
    "marks",
    [
        {"id_str": "1", "user": {"screen_name": "robin"}},
        {"edit_history_tweet_ids": ["1"], "author_id": "robin"},
    ],
)
def test_posts_from_the_x_api(reading, write, marks):
    texts = ["RT @sam: theirs", "bus &amp; train 07700 900123 https://t.co/abc"]
    posts = [marks | {"text": text} for text in texts]
    for content in ("\n".join(map(json.dumps, posts)), posts, {"data": posts}):
        found = reading(write("a.json", content), speaker="robin", column="text")
        assert found.records == [("bus & train", 2, "robin")]


def test_slack(reading, write):
    usual = {"type": "message", "user": "U1", "ts": "1775207700.0001"}
    messages = [
        {"text": "<@U2> has joined the channel", "subtype": "channel_join"},
        {"text": "beep", "bot_id": "B1"},
        {"text": "<@U123> tea &amp; <https://example.org|cake> <tel:07700900123|07700900123>"},
        {"text": "see <https://example.org>", "user_profile": {"real_name": "Sam Lee"}},
    ]
    found = reading(write("a.json", [usual | message for message in messages]))
    assert found.records == [("tea & cake", 3, "U1"), ("see", 4, "Sam Lee")]


@pytest.mark.parametrize("part", ["direct_messages", "deleted_tweets"])
def test_private_parts_of_an_x_archive_are_refused_under_any_name(reading, write, part):
    script = f'window.YTD.{part}.part0 = [{{"tweet": {{"full_text": "secret"}}}}]'
    with pytest.raises(MarkovTextError, match="other than its posts"):
        reading(write("tweets.js", script))


@pytest.mark.parametrize(
    ("value", "column"),
    [
        (["a", "b"], None),
        ([{"Text": "a"}, {"other": 1}, {"Text": None}, {"Text": "b"}], None),
        ([{"post": {"body": "a"}, "id": "1"}, {"post": {"body": "b"}}], None),
        ([{"p": {"x": "a", "y": "-"}}, {"p": {"x": "b", "y": "-"}}], "P.x"),
        ([{"p.x": "a", "y": "-"}, {"p.x": "b", "y": "-"}], "p.x"),
        ({"tags": [{"n": "-"}], "data": [{"text": "a"}, {"text": "b"}]}, None),
        ({"data": [{"x": "a", "y": "-"}, {"x": "b", "y": "-"}]}, "x"),
        ({"data": [{"x": "a", "y": "-"}, {"x": "b", "y": "-"}]}, "data.x"),
        ({"17": {"text": "a"}, "18": {"text": "b"}}, None),
        ({"title": "-", "lines": ["a", "b"]}, "lines"),
    ],
)
def test_any_list_of_records(reading, write, value, column):
    assert reading(write("a.json", value), column=column).texts == ["a", "b"]


def test_json_lines(reading, write):
    lines = '{"text": "a @b", "user": {"name": "Robin"}}\n\n{"text": "c\u2028d", "user": {}}\n'
    found = reading(write("a.jsonl", lines))
    assert found.records == [("a", 1, "Robin"), ("c\u2028d", 3, "")]
    assert reading(write("a.jsonl", '{"text": "only"}')).texts == ["only"]


def test_each_message_of_a_conversation_has_its_own_speaker(reading, write):
    turns = [{"role": "guest", "content": "hi"}, {"role": "host", "content": "hello"}]
    path = write("a.jsonl", f"{json.dumps({'messages': turns})}\n" * 2)
    assert reading(path, speaker="host").texts == ["hello", "hello"]


def test_large_piped_json_is_recognised(reading, pipe_in):
    records = [{"text": f"message {number}"} for number in range(3000)]
    assert len(reading(pipe_in(json.dumps(records, indent=1).encode())).texts) == 3000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": "x", "b": {"c": "y"}}]', r"column= with one of: a, b\.c\."),
        ('\n[\n{"text": "a"},\n{"text": }]', "not valid JSON at line 4, column 10"),
        ('{"text": "a"}\n{"text": "b"}\n{"text": \n', "not valid JSON at line 3"),
        ("[1, 2]", "no text in it"),
        ("[" + "1" * 5000 + "]", "too many digits"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_cannot_be_read(reading, write, text, message):
    with pytest.raises(MarkovTextError, match=message):
        reading(write("a.json", text))
