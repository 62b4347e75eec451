import time
from contextvars import copy_context

import pytest

from markovtext._support import progress


@pytest.mark.parametrize(("waited", "shown"), [(-60, False), (60, True)])
def test_a_bar_appears_only_once_the_work_is_slow_and_loses_no_item(capsys, waited, shown):
    context = copy_context()
    context.run(progress.wanted_since.set, time.monotonic() - waited)
    assert context.run(list, progress.tracked(range(5), "Counting", "orders")) == list(range(5))
    printed = capsys.readouterr()
    assert ("Counting" in printed.err) == shown
    assert not printed.out
