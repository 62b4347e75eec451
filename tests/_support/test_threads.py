import os
import threading
import time

import pytest

from markovtext._support.threads import in_threads


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 4)


def test_results_keep_the_order_of_their_jobs():
    def slowest_first(job):
        time.sleep((8 - job) / 1000)
        return job

    assert in_threads(slowest_first, range(8)) == list(range(8))


def test_a_failure_in_another_thread_reaches_the_caller():
    both_at_work = threading.Barrier(2, timeout=10)

    def work(job):
        both_at_work.wait()
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    with pytest.raises(MemoryError):
        in_threads(work, range(2))


def test_the_work_is_done_if_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert in_threads(str, range(3)) == ["0", "1", "2"]
