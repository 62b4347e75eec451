import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import markovtext

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def run():
    """Run the command line in this process. The result has stdout, stderr and exit_code."""
    from markovtext.cli import main

    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def small_talk():
    return markovtext.load("example:small-talk")


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """For a real process, in which `markovtext` runs the code that is under test."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "markovtext").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m markovtext "$@"\n')
    (folder / "markovtext").chmod(0o755)
    return os.environ | {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(markovtext.__file__).parent.parent),
    }
