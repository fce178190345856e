import _thread
import itertools
import threading
import time
from contextlib import closing

import pytest

from pitviper.utils.parallel import ordered_map


@pytest.fixture(autouse=True)
def _three_threads(monkeypatch):
    monkeypatch.setenv("PITVIPER_THREADS", "3")


def test_calls_run_side_by_side_and_results_keep_their_order():
    all_three = threading.Barrier(3, timeout=30)
    assert list(ordered_map(lambda n: (all_three.wait(), n)[1], range(30))) == list(range(30))


def test_an_endless_source_is_read_only_a_little_ahead():
    source = itertools.count()
    assert list(itertools.islice(ordered_map(str, source), 5)) == list("01234")
    assert next(source) < 20


def test_results_before_a_failing_source_are_kept():
    def damaged():
        yield from range(5)
        raise EOFError

    results = []
    with pytest.raises(EOFError):
        results.extend(ordered_map(abs, damaged()))
    assert results == list(range(5))


def test_calls_in_turn_keep_their_order_and_never_overlap():
    calls = []

    def call(number):
        calls.append(number)
        time.sleep(0.001)
        calls.append(number)

    list(ordered_map(call, range(50), in_turn=True))
    assert calls == sorted([*range(50)] * 2)


def test_a_live_result_does_not_wait_for_the_next_item_and_closing_stops_the_source():
    stopped, released = threading.Event(), []

    def camera():
        try:
            yield 1
            stopped.wait(30)
            yield 2
        finally:
            released.append(stopped.is_set())

    with closing(ordered_map(str, camera(), stop=stopped.set)) as results:
        assert (next(results), released) == ("1", [])
    assert released == [True]


def test_ctrl_c_is_seen_though_it_wakes_no_wait(monkeypatch):
    """`interrupt_main` only sets a flag, as Ctrl-C does on Windows."""
    monkeypatch.setenv("PITVIPER_THREADS", "2")
    stopped, released = threading.Event(), []

    def work(_):
        threading.Timer(0.3, _thread.interrupt_main).start()
        released.append(stopped.wait(20))

    with pytest.raises(KeyboardInterrupt):
        list(ordered_map(work, [1], stop=stopped.set))
    assert released == [True]
