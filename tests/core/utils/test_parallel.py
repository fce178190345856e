import itertools
import threading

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
