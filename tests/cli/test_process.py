"""What only a real process shows: pipes, signals, terminals, locales and completion."""

import os
import signal
import subprocess
import sys
from functools import partial
from subprocess import PIPE

import pytest

import markovtext

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX system")


@pytest.fixture
def start(environment):
    def start(*arguments, env=None, **streams):
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
        return subprocess.Popen(
            ["markovtext", *arguments], env=environment | (env or {}), **streams
        )

    return start


def test_a_seed_gives_the_same_remixes_in_every_process(start, small_talk):
    rules = {"contains": ["knee", "sky", "tea"], "order": 1}
    options = [f"--contains={word}" for word in rules["contains"]]
    for hash_seed in "12":
        process = start(
            "remix",
            "example:small-talk",
            "--order=1",
            "-n3",
            "--seed=4",
            *options,
            env={"PYTHONHASHSEED": hash_seed},
        )
        assert process.communicate()[0].decode().splitlines() == small_talk.remixes(
            3, seed=4, **rules
        )


def test_a_closed_pipe_ends_quietly(start):
    with start("remix", "example:humpty-dumpty", "--raw", "-n", "50000", "--quiet") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_scores_stream_and_ctrl_c_ends_quietly(start):
    # A background job ignores Ctrl-C, and would hand that down.
    heeded = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start("score", "example:small-talk", "--file", "-", "-q", preexec_fn=heeded) as process:
        process.stdin.write(b"I need tea.\n")
        process.stdin.flush()
        assert process.stdout.readline().endswith(b"\tI need tea.\n")
        process.send_signal(signal.SIGINT)
        assert (process.wait(timeout=60), process.stderr.read()) == (130, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_for_the_results_is_an_error(start):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        process = start("examples", stdout=full)
        assert process.communicate()[1].startswith(b"Error: cannot write the results")
    assert process.returncode == 1


def test_an_ascii_locale_still_gets_utf_8(start):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    output, _ = start(
        "remix", "example:humpty-dumpty", "--start", "All", env=ascii_only
    ).communicate()
    assert output.decode().startswith("All the king’s")


@pytest.mark.parametrize(("terminal", "quiet"), [(True, []), (True, ["-q"]), (False, [])])
def test_progress_and_colour_are_for_a_terminal_only(environment, terminal, quiet):
    import termios

    reader, writer = os.openpty() if terminal else os.pipe()
    if terminal:
        termios.tcsetwinsize(writer, (24, 80))
    script = (
        "import markovtext.__main__ as m, markovtext._support.progress as p; p.PATIENCE=-1; m.run()"
    )
    command = [sys.executable, "-c", script, "remix", "example:humpty-dumpty", "--trace", *quiet]
    env = environment | {"NO_COLOR": ""}
    subprocess.run(command, env=env, stdout=writer, stderr=writer, check=True)
    shown = os.read(reader, 100_000)
    os.close(reader)
    os.close(writer)
    assert (b"Remixing" in shown) == (terminal and not quiet)
    assert (b"\x1b[36m" in shown) == terminal


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("markovtext rem", "plain,remix"),
        ("markovtext remix x --unit c", "plain,char"),
        ("markovtext remix example:hu", "plain,example:humpty-dumpty"),
        ("markovtext remix nov", "file,nov"),
        # bash takes a colon for a word of its own
        ("markovtext remix example : hu", "plain,humpty-dumpty"),
    ],
)
def test_shell_completion(start, typed, offered):
    asking = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    output, _ = start(env=asking | {"_MARKOVTEXT_COMPLETE": "bash_complete"}).communicate()
    assert output.decode().split() == [offered]


def test_version(start):
    assert start("--version").communicate()[0].decode().split()[-1] == markovtext.__version__
