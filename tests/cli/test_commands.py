"""remix, train, info, examples, score, perplexity and next, run in this process."""

import json
import re
import shlex

import pytest
from pytest import approx

import markovtext
from markovtext.cli import main


@pytest.fixture
def tea(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tea.txt").write_text("tea is hot\ntea is tea\nis tea hot\n")
    (tmp_path / "likes.txt").write_text("we like tea\nthey like rain\n")
    return tmp_path


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("name", main.commands)
def test_each_help_has_an_example_and_those_on_bundled_sources_work(run, name, tea):
    examples = re.findall(rf"(?m)^ +markovtext ({name}\b.*)", run(name, "--help").stdout)
    assert examples
    for example in examples:
        if not re.search(r"\.txt|\.markov|\.brain|\| dot", example):
            assert run(*shlex.split(example), "--quiet").exit_code == 0, example


def test_remix_gives_what_the_library_gives(run, small_talk):
    options = "-n 3 --seed 5 --start we --contains the --avoid bus --max-chars 60 --temperature 2"
    result = run("remix", "example:small-talk", *options.split())
    rules = {"start": "we", "contains": "the", "avoid": "bus", "max_chars": 60, "temperature": 2}
    assert result.stdout.splitlines() == small_talk.remixes(3, seed=5, **rules)
    assert result.stderr == "Note: example:small-talk: plain text, read as 289 lines.\n"


def test_too_few_remixes_are_printed_and_the_status_is_1(run, tea):
    result = run("remix", "likes.txt", "-n", 5, "--quiet")
    assert sorted(result.stdout.splitlines()) == ["they like tea", "we like rain"]
    assert result.stderr.startswith("Error: only 2 new remixes exist")
    assert result.exit_code == 1


def test_a_blend_is_traced_in_json(run, tea):
    options = ["--weights", "1,2", "--start", "we", "--end", "is hot", "--max-words", 5, "--trace"]
    (remix,) = objects(run("remix", "likes.txt", "tea.txt", *options, "--format", "json"))
    assert remix == {
        "text": "we like tea is hot",
        "spans": [
            {"text": "we like tea ", "source": "likes.txt", "line": 1},
            {"text": "is hot", "source": "tea.txt", "line": 1},
        ],
    }


def test_train_adds_to_its_own_output_and_says_what_the_file_holds(run, tea):
    assert (
        "holds the source text" in run("train", "tea.txt", "-o", "m.markov", "--lowercase").stderr
    )
    assert run("train", "m.markov", "-", "-o", "m.markov", stdin="TEA is Cold").exit_code == 0
    (info,) = objects(run("info", "m.markov", "--format", "json"))
    assert (
        info | {"sequences": 4, "tokens": 12, "words": 12, "vocabulary": 4, "split": "lines"}
        == info
    )
    assert run("train", "m.markov", "--order", 3, "-o", "m.markov").exit_code == 0
    assert markovtext.load("m.markov").order == 3


def test_every_listed_example_loads(run):
    (examples,) = objects(run("examples", "--format", "json"))
    assert len(examples) == 9
    assert all(run("matrix", example["name"]).exit_code == 0 for example in examples)


def test_score_gives_a_result_for_each_line_even_a_blank_one(run, tea):
    lines = "\ufefftea is cold\r\n\r\ntea"
    scores = objects(
        run("score", "tea.txt", "--order", 2, "--file", "-", "--format", "json", stdin=lines)
    )
    assert [score["text"] for score in scores] == ["tea is cold", "", "tea"]
    assert scores[0]["log10"] == approx(-2.794808, abs=1e-6)
    assert scores[0]["tokens"][2] == {
        "token": "cold",
        "log10": approx(-1.60206),
        "order": 0,
        "unknown": True,
    }
    assert scores[1]["tokens"][0]["token"] == "<end of text>"


def test_an_infinite_perplexity_is_null_and_explained(run, tea):
    smoothings = ["--smoothing", "kneser-ney", "--smoothing", "none"]
    result = run(
        "perplexity",
        "tea.txt",
        "-",
        "--order",
        2,
        *smoothings,
        "--format",
        "json",
        stdin="tea is cold",
    )
    smoothed, plain = objects(result)
    assert (smoothed["perplexity"], smoothed["tokens"], smoothed["unknown"]) == approx(
        (4.99692, 4, 1), abs=1e-5
    )
    assert plain["perplexity"] is None
    assert (
        '1 of the 4 tokens had probability 0, and the first was "cold" after "tea is"'
        in result.stderr
    )


def test_next(run, tea):
    (followers,) = objects(run("next", "tea.txt", "is", "--smoothing", "none", "--format", "json"))
    assert followers == [
        {"token": "tea", "probability": approx(2 / 3)},
        {"token": "hot", "probability": approx(1 / 3)},
    ]


@pytest.mark.parametrize("options", [[], ["--explain"], ["--format", "json"]])
def test_no_escape_sequence_is_echoed(run, tea, options):
    assert not re.search(
        "[\x1b\x9b]", run("score", "tea.txt", "\x1b]0;x\x07tea \x9b2J", *options).stdout
    )


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("remix missing.txt", 1, "missing.txt"),
        ("remix missing.markov", 1, "markovtext train"),
        ("remix example:humpty", 1, 'Did you mean "humpty-dumpty"'),
        ("remix example:ae", 1, "--length"),
        ("remix tea.txt example:ae", 1, "Give it alone"),
        ("remix tea.txt --order 13", 2, "--order"),
        ("remix tea.txt --length 3 --max-words 2", 2, "cannot go with"),
        ("remix tea.txt --weights a,b", 2, "such as 3,1"),
        ("remix tea.txt -n 2000000", 2, "1,000,000"),
        ("train tea.txt -o tea.txt", 2, "End its name in .markov"),
        ("train tea.txt -o nowhere/m.markov", 1, "no folder"),
        ("train tea.txt -o m.arpa --smoothing none", 2, "ARPA cannot hold"),
        ("remix tea.txt --speaker a --speaker b", 2, "give one"),
        ("score tea.txt", 2, "--file"),
        ("score - --file -", 2, "standard input"),
        ("next example:weather rain", 1, "a text is needed"),
    ],
)
def test_errors_have_a_status_and_say_what_to_do(run, tea, command, status, message):
    result = run(*command.split())
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


def test_info_describes_a_chain_too(run):
    (info,) = objects(run("info", "example:weather", "--format", "json"))
    assert info == {"order": 1, "states": 3, "transitions": 9, "hidden": False, "can_end": False}
    assert "states       3\n" in run("info", "example:weather").stdout


def test_a_score_of_zero_is_explained_once(run, tea):
    result = run("score", "tea.txt", "tea cold", "cold", "--smoothing", "none")
    assert result.stderr.count('because of 1 token; the first is "cold"') == 1
