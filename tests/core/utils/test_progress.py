import itertools
import logging

from pitviper.utils import progress


def test_long_work_reports_to_the_log_and_short_work_does_not(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    assert list(progress.progress(range(5), "Quick")) == list(range(5))
    clock = itertools.count(0, 10)
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": clock.__next__}))
    assert sum(progress.progress(range(7), "Training")) == 21
    assert caplog.messages == ["Training: 3 of 7, 0:00:40 left.", "Training: 6 of 7, 0:00:10 left."]


def test_a_command_shows_that_on_standard_error(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(progress, "_LOGGED_SECONDS", 0)
    assert "train: 24 of 24" in cli("demo", "--dataset", tmp_path / "walkers")[2]
