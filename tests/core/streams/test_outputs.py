import threading

import pytest

from pitviper import PitviperError, Result, Run
from pitviper.streams.outputs import MAX_QUEUED, Outputs
from tests.footage import eventually
from tests.toys import calling


def results(count, read=None):
    for number in range(count):
        if read is not None:
            read.append(number)
        yield Result("source", number, {})


@pytest.fixture(autouse=True)
def _two_threads(monkeypatch):
    monkeypatch.setenv("PITVIPER_THREADS", "2")


def test_a_recording_waits_for_a_slow_sink_and_lines_follow_it():
    read, slow, lead = [], [], []

    def draw(result):
        lead.append(len(read) - result.number)
        slow.append(result.number)

    def write(result):
        assert result.number in slow

    with Outputs([calling(write), calling(draw, is_slow=True)], Run()) as outputs:
        passed = [result.number for result in outputs.write(results(200, read))]
    assert passed == slow == list(range(200))
    assert max(lead) <= MAX_QUEUED


def test_a_live_run_never_waits_for_a_stuck_sink_and_says_what_it_skips(caplog):
    slow, fast, release = [], [], threading.Event()
    sinks = [
        calling(lambda r: release.wait(30) and slow.append(r.number), True),
        calling(fast.append),
    ]
    with Outputs(sinks, Run(live=True)) as outputs:
        for result in outputs.write(results(100)):
            if result.number == 99:
                assert not slow
                release.set()
    assert (len(fast), slow) == (100, list(range(MAX_QUEUED)))
    assert caplog.text.count("falling behind") == 1


@pytest.mark.parametrize("live", [False, True])
def test_a_slow_sinks_failure_ends_the_run(live):
    def full(result):
        raise PitviperError("the disk is full")

    before = threading.active_count()
    with (
        pytest.raises(PitviperError, match="full"),
        Outputs([calling(full, is_slow=True)], Run(live=live)) as outputs,
    ):
        list(outputs.write(results(3)))
    eventually(lambda: threading.active_count() <= before)


@pytest.mark.parametrize("live", [False, True])
def test_leaving_early_releases_the_source_through_every_sink(live):
    source, sinks = results(10**6), [calling(id), calling(id, is_slow=True), calling(id)]
    with Outputs(sinks, Run(live=live)) as outputs:
        next(outputs.write(source))
    assert next(source, None) is None
