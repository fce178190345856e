import itertools
import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from pitviper import Frame, PitviperError, Sensor
from pitviper.streams.live.watch import Watch
from pitviper.testing import scene
from pitviper.web.live import serving
from pitviper_plugins.sensors.images import Images
from pitviper_plugins.sensors.video import Video
from tests import rigs
from tests.emulators.gopro import GoProEmulator
from tests.emulators.streams import RtspCamera, free_udp_port
from tests.footage import eventually, thermal, visible, write_video
from tests.toys import calling


class Switched(Sensor):
    """A camera with a plug, whose pictures `_picture` chooses."""

    name = "switched"
    _plugged = True
    _open = 0
    _picture = None

    @property
    def live(self):
        return True

    def frames(self, band):
        self._open += 1
        try:
            for index in itertools.count():
                time.sleep(0.02)
                if not self._plugged:
                    raise OSError("rtsp://admin:hunter2@camera is unplugged")
                picture = scene.image(band, index % 6) if self._picture is None else self._picture
                yield Frame(picture, band, index, metadata={"lens": band})
        finally:
            self._open -= 1


@contextmanager
def watching(detector, sensors):
    records = []
    watch = Watch(detector, sensors, [calling(lambda result: records.append(result.record()))])
    thread = threading.Thread(target=watch.run)
    thread.start()
    try:
        yield watch, records
    finally:
        watch.rig.stop()
        thread.join()


def until_bands(records, **states):
    eventually(lambda: records and records[-1]["bands"] == states and records[-1]["detections"])


@pytest.fixture
def cameras():
    return {"thermal": Switched(), "visible": Switched()}


def test_one_band_carries_on_until_the_other_is_back(tmp_path, cameras, caplog):
    with watching(rigs.load(tmp_path), cameras) as (watch, records):
        for away, left in (("thermal", "visible"), ("visible", "thermal")):
            until_bands(records, thermal="ok", visible="ok")
            cameras[away]._plugged = False
            until_bands(records, **{away: "missing", left: "ok"})
            assert watch.status()["sensors"][away]["state"] == "reconnecting"
            cameras[away]._plugged = True
        until_bands(records, thermal="ok", visible="ok")
    assert [record["frame"] for record in records] == list(range(len(records)))
    assert [(feed.reconnections, cameras[b]._open) for b, feed in watch.rig.feeds.items()] == [
        (1, 0)
    ] * 2
    said = caplog.text
    assert said.count("is unplugged") == 2
    assert "hunter2" not in said


def test_a_band_that_is_refused_leaves_the_other(tmp_path, cameras):
    cameras["thermal"]._picture = cv2.resize(visible(), scene.image("visible", 0).shape[1::-1])
    with watching(rigs.load(tmp_path), cameras) as (watch, records):
        until_bands(records, thermal="missing", visible="ok")
    assert "colour photograph" in watch.status()["message"]


@pytest.mark.parametrize("band", ["thermal", "visible"])
def test_an_unregistered_frame_size_leaves_the_thermal_band(tmp_path, cameras, band):
    sizes = {f"{b}_size": list(scene.image(b, 0).shape[1::-1]) for b in cameras}
    detector = rigs.load(tmp_path, registration={"homography": np.eye(3).tolist()} | sizes)
    with watching(detector, cameras) as (watch, records):
        until_bands(records, thermal="ok", visible="ok")
        cameras[band]._picture = cv2.resize(scene.image(band, 0), None, fx=2, fy=2)
        until_bands(records, thermal="ok", visible="missing")
        eventually(lambda: "register the cameras at this one" in watch.status()["message"])


def test_a_slow_detector_takes_the_newest_and_counts_the_rest(tmp_path):
    seen = []

    def slowly(record):
        seen.append(record)
        eventually(lambda: feed.received > feed.dropped + 20 * len(seen) or len(seen) > 2)

    watch = Watch(rigs.load(tmp_path), {"thermal": Switched()}, [calling(slowly)])
    feed = watch.rig.feeds["thermal"]
    threading.Thread(target=lambda: (eventually(lambda: len(seen) > 12), watch.rig.stop())).start()
    watch.run(30)
    assert feed.dropped > 10
    assert watch.results + feed.dropped == watch.latest.frame.index + 1


def test_a_late_camera_is_paired_by_its_offset(tmp_path, cameras):
    with watching(rigs.load(tmp_path, pairing={"offset": -0.3}), cameras) as (watch, records):
        eventually(lambda: len(records) > 20 and len(watch.latest.frames) == 2)
    paired = [record["delay_ms"] for record in records if "missing" not in record["bands"].values()]
    assert min(paired) > 200


def test_a_failure_to_write_ends_the_run(tmp_path, cameras):
    def full(record):
        raise PitviperError("the disk is full")

    with pytest.raises(PitviperError, match="full"):
        Watch(rigs.load(tmp_path), cameras, [calling(full)]).run(30)
    assert cameras["thermal"]._open == 0


def test_two_folders_are_paired_by_name_as_detect_pairs_them(tmp_path):
    folders = {
        band: Images(
            path=rigs.write(tmp_path / band, {f"{n}.png": scene.image(band, n) for n in ns})
        )
        for band, ns in (("thermal", (0, 1, 2, 3, 5)), ("visible", (1, 2, 3, 4, 5)))
    }
    results = []
    Watch(rigs.load(tmp_path), folders, [calling(results.append)]).run(30)
    names = [[frame.name for frame in result.frames.values()] for result in results]
    assert names[-1] == ["5.png", "5.png"]  # any earlier pair may have been dropped
    assert all(len(set(pair)) == 1 for pair in names)


def test_capture_time_and_metadata_outlast_the_feed_registration_and_filters(tmp_path, cameras):
    registration = {"homography": np.eye(3).tolist()}
    detector = rigs.load(tmp_path, registration=registration, filters=["denoise"])
    before = datetime.now(UTC)
    with watching(detector, cameras) as (watch, _):
        results = []
        eventually(
            lambda: results.append(watch.latest) or len(getattr(results[-1], "frames", "")) > 1
        )
    for band, frame in results[-1].frames.items():
        assert frame.metadata == {"lens": band}
        assert before <= frame.captured <= datetime.now(UTC)


def test_the_recipes_own_sinks_are_written_and_a_table_is_refused(tmp_path, cli):
    path = write_video(tmp_path / "a.mp4", map(thermal, range(3)))
    sinks = [{"use": "jsonl", "path": "own.jsonl"}, {"use": "render", "path": "drawn"}]
    words = ["watch", rigs.recipe(tmp_path, sinks=sinks), "--thermal", path, "--plugin", rigs.FILE]
    code, out, _ = cli(*words)
    assert (code, (tmp_path / "own.jsonl").read_text()) == (0, out)
    assert len(list((tmp_path / "drawn").iterdir())) == len(out.splitlines()) > 0
    code, _, err = cli(*words, "--out", tmp_path / "a.csv")
    assert (code, "ends in .jsonl" in err) == (2, True)


def test_the_page_is_for_this_machine_and_holds_no_password(tmp_path):
    def get(path, **headers):
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    with RtspCamera(thermal, "admin:hunter2") as camera:
        sensors = {"thermal": Video(source=f"rtsp://admin:hunter2@{camera.address}/")}
        with watching(rigs.load(tmp_path), sensors) as (watch, records), serving(watch, 0) as url:
            eventually(lambda: watch.latest)
            state = get("/state")[1]
            assert "<canvas" in get("/")[1]
            assert get("/state", Host="elsewhere.invalid")[0] == 403
            assert get("/page.html")[0] == 404
    assert url.startswith("http://127.0.0.1:")
    assert json.loads(state)["pictures"]["thermal"]["width"] == 160
    assert "hunter2" not in state + json.dumps(records)


def test_recordings_play_to_their_end(tmp_path, cli):
    path = write_video(tmp_path / "a.mp4", map(thermal, range(10)))
    code, out, err = cli("watch", rigs.recipe(tmp_path), "--thermal", path, "--plugin", rigs.FILE)
    assert code == 0
    assert json.loads(out.splitlines()[-1])["time"] == 0.36
    assert "thermal: 10 frames" in err


def test_a_camera_that_never_answers_is_an_error(tmp_path, cli):
    with GoProEmulator(visible) as gone:
        arguments = ["--visible", f"gopro://{gone.address}", "--seconds", 1, "--plugin", rigs.FILE]
    code, _, err = cli("watch", rigs.recipe(tmp_path), *arguments)
    assert code == 2
    assert err.count("Check that it is on") == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signals_leave_whole_lines_and_a_stopped_camera(tmp_path, ending):
    out = tmp_path / "out.jsonl"
    with GoProEmulator(visible) as camera:
        gopro = {"use": "gopro", "address": camera.address, "udp_port": free_udp_port()}
        recipe = rigs.recipe(tmp_path, sensors={"visible": gopro})
        words = [
            sys.executable,
            "-m",
            "pitviper",
            "watch",
            recipe,
            "--plugin",
            rigs.FILE,
            "-o",
            out,
        ]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            try:
                eventually(lambda: out.exists() and out.read_text().count("\n") > 2, 60)
            finally:
                process.send_signal(ending)
            assert "Traceback" not in process.stderr.read()
        if ending != signal.SIGKILL:
            assert (process.returncode, camera.paths[-1]) == (0, "webcam/exit")
    assert all(json.loads(line)["utc"] for line in out.read_text().splitlines())
