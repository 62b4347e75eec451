import pytest

from markovtext import Brain
from tests.bots.chatter import chatter


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bot.brain"


@pytest.fixture
def brain(path):
    with Brain(path) as brain:
        yield brain


@pytest.fixture
def large(brain):
    """Large enough that new messages wait beside its model, and are not yet in it."""
    brain.learn_each(chatter(1_200), speaker="crowd")
    brain.remix()
    return brain
