"""Runs on live sources end when they are told to, whatever has stalled."""

import csv
import signal
import subprocess
import sys
from contextlib import contextmanager

import av
import pytest

from tests import toys
from tests.footage import eventually

CAMERA = """
import itertools, time
from pitviper import Frame, Sensor
from pitviper.testing import scene

class Camera(Sensor):
    "Gives so many frames, and then never returns."
    name = "camera"
    length: int
    "How many."

    @classmethod
    def for_source(cls, source):
        return cls(length=source[7:]) if source.startswith("camera:") else None

    @property
    def live(self):
        return True

    @property
    def label(self):
        return "camera" * 40

    def frames(self, band):
        for index in range(self.length):
            yield Frame(scene.image(band, index % 8), band, index, time=index / 10)
            time.sleep(0.005)
        time.sleep(600)
"""


@contextmanager
def running(folder, model, *words, **options):
    (folder / "camera.py").write_text(CAMERA)
    words += "--model", model, "--plugin", toys.FILE, "--plugin", "camera.py"
    with subprocess.Popen([sys.executable, "-m", "pitviper", *words], cwd=folder, **options) as run:
        try:
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize(
    ("ending", "length", "threads"),
    [(signal.SIGINT, 5, "1"), (signal.SIGINT, 5, "2"), (signal.SIGTERM, 10**6, "2")],
)
def test_ending_detect_keeps_the_table_and_the_video(tmp_path, toy_model, ending, length, threads):
    words = "detect", f"camera:{length}", "-o", "a.csv", "--render", "a.mp4", "--threads", threads
    journal = tmp_path / "a.csv.partial"
    with running(tmp_path, toy_model, *words) as run:
        eventually(lambda: journal.exists() and journal.read_text().count("\n") >= 5, 120)
        run.send_signal(ending)
        assert run.wait(60) == 130
    frames = {row["frame"] for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())}
    with av.open(str(tmp_path / "a.mp4")) as video:
        assert len(list(video.decode())) == len(frames) >= 5


def test_watch_ends_on_time_though_its_camera_has_stalled(tmp_path, toy_model):
    with running(tmp_path, toy_model, "watch", "--thermal", "camera:3", "--seconds", "2") as run:
        assert run.wait(60) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="sets a pipe's size")
def test_watch_ends_on_time_though_nobody_reads_it(tmp_path, toy_model):
    words = "watch", "--thermal", "camera:1000000", "--seconds", "3"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pipesize": 4096}
    with running(tmp_path, toy_model, *words, **pipes) as run:
        assert run.wait(60) == 0
        assert b"Nothing is reading" in run.stderr.read()
