import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import markovtext
from markovtext import Brain, Learned, MarkovTextError
from tests.bots.chatter import chatter, rare_word

LEARNER = """
import sys, markovtext
with markovtext.Brain(sys.argv[1]) as brain:
    for number in range(int(sys.argv[3])):
        brain.learn("we like tea", id=f"{sys.argv[2]} {number}")
        print(sys.argv[2], number, flush=True)
"""


def learner(path, name, count, environment):
    command = [sys.executable, "-c", LEARNER, path, name, str(count)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_a_kill_loses_nothing_that_was_learned(path, environment):
    returned = []
    for lines in (1, 300):
        with learner(path, f"run{lines}", 10**9, environment) as process:
            returned += [process.stdout.readline() for _ in range(lines)]
            process.kill()
            returned += [line for line in process.stdout if line.endswith("\n")]
    with closing(sqlite3.connect(path)) as file:
        assert set(map(str.strip, returned)) <= {
            id for (id,) in file.execute("SELECT id FROM messages")
        }
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_processes_make_and_share_one_file(path, environment):
    with learner(path, "a", 300, environment) as one, learner(path, "b", 300, environment) as other:
        one.stdout.readline()
        with Brain(path) as brain:
            for _ in range(5):
                brain.learn("they like rain", id="mine")
                assert brain.forget(id="mine") == 1
            assert (one.wait(), other.wait(), len(brain)) == (0, 0, 600)


def test_reading_an_open_brain_as_a_source_keeps_its_locks(brain, path, environment):
    """Without them, the next process to close the file would delete its log."""
    brain.learn("they like rain")
    (path.parent / "more.txt").write_text("so do we")
    markovtext.load(path, path.parent)
    for name in "ab":
        with learner(path, name, 1, environment) as process:
            assert process.wait() == 0
        brain.learn(f"we like {name}")
    assert len(brain) == 5


def test_threads_share_a_brain(large):
    def turn(number):
        word = rare_word(number)
        large.learn(chatter(1, number)[0].replace("because", f"{word} because"), id=number)
        assert word in large.reply(word, seed=number)
        assert large.forget(id=number) == 1
        assert word not in large.reply(word, seed=number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(turn, range(16)))
    assert len(large) == 1_200


def test_a_brain_of_version_1_opens(path):
    shutil.copy(Path(__file__).with_name("version-1.brain"), path)
    with Brain(path) as brain:
        assert brain.speakers() == ["Sam", "Zoë"]
        assert sorted(brain.model().remixes(2)) == ["they like tea", "we like café"]
        assert brain.learn("THEY LIKE CAFÉ!") is Learned.REPEAT
        assert brain.learn_each(["they like café"], speaker="zoë") == 0
        assert brain.forget(id=1234) == 1


def change(path, statement):
    with closing(sqlite3.connect(path)) as file:
        file.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("my notes " * 50), "is no brain"),
        (lambda path: (path.unlink(), change(path, "CREATE TABLE tokens (a)")), "is no brain"),
        (lambda path: change(path, "PRAGMA user_version = 2"), "version 2.*Upgrade"),
        (lambda path: path.write_bytes(path.read_bytes()[:5_000]), "Restore it"),
    ],
)
def test_another_file_is_refused_and_left_alone(path, spoil, message):
    Brain(path).close()
    spoil(path)
    before = path.read_bytes()
    for opened in (Brain, markovtext.load):
        with pytest.raises(MarkovTextError, match=message):
            opened(path)
    assert path.read_bytes() == before


def test_paths(tmp_path):
    with pytest.raises(MarkovTextError, match=r"End its name in \.brain"):
        Brain(tmp_path / "chat.txt")
    with pytest.raises(MarkovTextError, match="folder exists"):
        Brain(tmp_path / "none" / "bot.brain")
    with pytest.raises(MarkovTextError, match="there is no brain"):
        markovtext.load(tmp_path / "bot.brain")
    with Brain(tmp_path / "a #1 %41.brain") as brain:
        brain.learn("we like tea")
    assert [path.name for path in tmp_path.iterdir()] == ["a #1 %41.brain"]
    with pytest.raises(MarkovTextError, match="was closed"):
        brain.learn("we like rain")
