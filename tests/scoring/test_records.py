import gzip
import json

import pytest
from pytest import approx

import markovtext

TEXTS = ["I need a ride.", "Zebra zebra.\n\nI need a café.", ""]
RECORDS = [{"id": n, "doc": {"text": text}} for n, text in enumerate(TEXTS)]
LINES = "".join(json.dumps(record) + "\r\n\n" for record in RECORDS)


def annotated(run, *arguments, **more):
    result = run("score", "example:small-talk", "--annotate", "--file", *arguments, **more)
    return [json.loads(line) for line in result.stdout.splitlines()]


def scores(model, text):
    score = model.score(text)
    unknown = sum(token.unknown for token in score.tokens)
    numbers = {"log10": round(score.log10, 4), "perplexity": round(score.perplexity, 4)}
    return numbers | {"tokens": len(score.tokens), "unknown": unknown}


@pytest.mark.parametrize("split", ["sentences", "lines", "none"])
@pytest.mark.parametrize("fragment", [False, True])
def test_each_text_has_its_own_perplexity(split, fragment):
    model = markovtext.load("example:small-talk", split=split, tokenizer="whitespace")
    texts = [*TEXTS[:2], "\nI need\n", " \n "][: 3 if fragment else 4]
    expected = [model.score(text, fragment=fragment).perplexity for text in texts]
    assert model.perplexities(texts, fragment=fragment) == approx(expected)


def test_json_lines_come_back_with_their_fields_and_scores(run, small_talk, tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINES.encode("utf-8-sig")))
    expected = [record | scores(small_talk, record["doc"]["text"]) for record in RECORDS]
    assert annotated(run, tmp_path / "a.jsonl.gz") == expected
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, expected)))
    again = run("score", "example:small-talk", "--annotate", "--file", tmp_path / "b.jsonl")
    assert again.stdout.count('"perplexity"') == 3
    assert annotated(run, tmp_path / "b.jsonl", "--max-perplexity=5") == expected[:1]


def test_other_files_keep_their_fields_too(run, small_talk, tmp_path):
    added = scores(small_talk, TEXTS[0])
    for name, content, fields in [
        ("a.csv", f"id,text\n7,{TEXTS[0]}\n", {"id": "7", "text": TEXTS[0]}),
        ("a.json", json.dumps(RECORDS[:1], indent=1), RECORDS[0]),
        ("a.jsonl", f'{{"id": "\x1b", "text": "{TEXTS[0]}"}}', {"id": "\x1b", "text": TEXTS[0]}),
        ("a.txt", TEXTS[0], {"text": TEXTS[0]}),
    ]:
        (tmp_path / name).write_text(content)
        assert annotated(run, tmp_path / name) == [fields | added]


def test_many_batches_keep_their_order_and_a_bad_line_is_named(run, tmp_path):
    lines = [json.dumps({"id": n, "text": "I need", "more": "x" * 2000}) for n in range(3000)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert [record["id"] for record in annotated(run, tmp_path / "a.jsonl")] == [*range(3000)]
    (tmp_path / "a.jsonl").write_text("\n".join([*lines, "{oops"]))
    result = run("score", "example:small-talk", "--annotate", "--file", tmp_path / "a.jsonl")
    assert "line 3,001 of" in result.stderr
