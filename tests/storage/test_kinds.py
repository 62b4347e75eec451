"""Files are known by what they hold, and saving destroys nothing else."""

import bz2
import errno
import gzip
import lzma
import os
import subprocess
import sys

import click
import pytest
from pytest import approx

import markovtext
from markovtext import MarkovTextError

TINY = (
    b"\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-1\t<unk>\n-99\t<s>\t-0.3\n-0.5\t</s>\n"
    b"-0.4\ttea\t-0.2\n\n\\2-grams:\n-0.1\t<s> tea\n-0.2\ttea </s>\n\n\\end\\\n"
)
posix = pytest.mark.skipif(os.name == "nt", reason="needs links and waiting locks")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tea.txt").write_text("we like tea\n")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_arpa_is_known_by_its_content(run, tmp_path, pack):
    (tmp_path / "tiny.lm").write_bytes(pack(b"made by hand\r\n" + TINY))
    assert markovtext.load("tiny.lm").score("tea").log10 == approx(-0.3)
    assert run("score", "-", "tea", stdin=pack(TINY)).stdout.startswith("-0.3000")
    assert "is an ARPA model" in run("remix", "tea.txt", "tiny.lm").stderr


def test_arpa_in_a_folder_is_not_taken_for_text(run, tmp_path):
    (tmp_path / "tiny.txt").write_bytes(TINY)
    assert "tiny.txt is an ARPA model" in run("remix", tmp_path).stderr


def test_iarpa_is_refused(tmp_path):
    (tmp_path / "tiny.lm").write_bytes(b"iARPA\n\n" + TINY)
    with pytest.raises(MarkovTextError, match="compile-lm"):
        markovtext.load("tiny.lm")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("number", [b"-0.4", b"\t-0.2"])
def test_a_huge_negative_number_is_a_probability_of_zero(run, tmp_path, number):
    (tmp_path / "tiny.lm").write_bytes(TINY.replace(number, b"\t-1e308"))
    assert run("score", "tiny.lm", "tea tea tea tea", "--explain").exit_code == 0
    assert markovtext.load("tiny.lm").perplexity(["tea tea tea tea"]) == float("inf")
    assert run("choose", "tiny.lm", "{tea|tea tea tea}").exit_code == 0


def test_arpa_at_a_lower_order_keeps_the_numbers_that_it_backs_off_to():
    model = markovtext.train("a b c\nb b c\nc a b\na c", order=2)
    model.save("m.arpa")
    lower = markovtext.load("m.arpa", order=1).probability("c", "b")
    assert lower == approx(model.probability("c", "unseen b"))
    assert lower != approx(model.probability("c", "b", order=1))


@posix
@pytest.mark.parametrize("name", ["out.markov", "out.arpa", "out.arpa.gz"])
@pytest.mark.parametrize("make", [os.symlink, os.link])
def test_the_output_is_never_a_file_of_another_kind(run, tmp_path, make, name):
    make("tea.txt", name)
    assert "left as it is" in run("train", "tea.txt", "-o", name).stderr
    assert (tmp_path / name).read_text() == "we like tea\n"
    (tmp_path / name).unlink()
    (tmp_path / name).touch()
    assert [run("train", "tea.txt", "-o", name).exit_code for _ in range(2)] == [0, 0]


@posix
def test_odd_output_paths_give_a_result_or_an_error(run, tmp_path):
    assert run("train", "tea.txt", "-o", "~backup.markov").exit_code == 0
    assert markovtext.load("~backup.markov").info()["tokens"] == 3
    (tmp_path / "loop.markov").symlink_to("loop.markov")
    (tmp_path / "folder.markov").mkdir()
    for path in ("loop.markov", "loop.markov/m.markov", "a/" * 3000 + "m.markov", "folder.markov"):
        assert run("train", "tea.txt", "-o", path).stderr.count("Error: ") == 1


@posix
def test_additions_at_the_same_time_are_all_kept(tmp_path, environment):
    markovtext.load("tea.txt").save("m.markov")
    command = ["markovtext", "train", "-q", "m.markov", "tea.txt", "-o", "m.markov"]
    runs = [subprocess.Popen(command, env=environment) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert markovtext.load("m.markov").info()["sequences"] == 4


def test_on_windows_only_sources_are_expanded(run, tmp_path, monkeypatch, capsys):
    from markovtext.cli import main

    run("info", "tea.txt")  # so that everything is imported for the real system
    monkeypatch.setattr(sys, "platform", "win32")
    assert "tea.txt" in run("info", "*.txt").stdout
    monkeypatch.setattr(click.core, "os", type("Windows", (), vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["markovtext", "score", "tea.txt", "*.txt"])
    main.main(standalone_mode=False)
    assert capsys.readouterr().out.endswith("\t*.txt\n")


def test_on_windows_a_closed_pipe_ends_quietly(environment):
    script = (
        "import click, sys; from markovtext.cli import main\n"
        f"def closed(*_): sys.platform = 'win32'; raise OSError({errno.EINVAL}, 'Invalid')\n"
        "click.echo = closed; main(['examples'])"
    )
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
