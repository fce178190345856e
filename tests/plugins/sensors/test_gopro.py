from contextlib import closing

import numpy as np
import pytest
from pydantic import ValidationError

from pitviper import PitviperError
from pitviper.recipes.registry import installed
from pitviper.testing import check_plugin
from pitviper_plugins.sensors.gopro import GoPro, card
from tests.emulators.gopro import GoProEmulator
from tests.emulators.grabber import grabbing
from tests.emulators.streams import free_udp_port
from tests.footage import eventually, first, likeness, read_all, visible, write_video


@pytest.fixture
def camera():
    with GoProEmulator(visible) as emulator:
        yield emulator


@pytest.fixture
def dcim(tmp_path):
    """One recording in three chapters of five frames, each a little brighter than the last."""
    folder = tmp_path / "DCIM" / "100GOPRO"
    folder.mkdir(parents=True)
    for chapter in range(3):
        images = [np.full((32, 48, 3), 50 * chapter + 10 * n, np.uint8) for n in range(5)]
        write_video(folder / f"GH0{chapter + 1}0042.MP4", images, audio=True)
        (folder / f"GL0{chapter + 1}0042.LRV").write_text("a proxy")
    return folder.parent


def live(camera, **parameters):
    return GoPro(address=camera.address, udp_port=free_udp_port(), **parameters)


def test_conforms(dcim):
    check_plugin(GoPro(files=dcim))


def test_the_order_of_chapters(tmp_path):
    names = ["GOPR0007", "GP010007", "GP020007", "GH010008", "GH020008", "GHAA0009", "GX019999"]
    wanted = [f"100GOPRO/{name}.MP4" for name in names]
    wanted += ["101GOPRO/gx029999.mp4", "101GOPRO/GX010001.MP4", "101GOPRO/GH010008.MP4"]
    strays = ["GL010008.LRV", "GH010008.THM", "._GH010008.MP4", "GOPR0010.JPG"]
    for name in [*wanted, *(f"100GOPRO/{name}" for name in strays)]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    paths = [tmp_path / name for name in wanted]
    assert [chapter.path for chapter in card.chapters(tmp_path)] == paths
    assert [chapter.path for chapter in card.chapters(paths[1])] == paths[:3]


def test_a_card_is_one_timeline(dcim):
    sensor = installed().sensor_for(str(dcim.parent))
    frames, errors = read_all(sensor, "visible")
    assert not errors
    assert sensor.count() == 15
    assert [frame.index for frame in frames] == list(range(15))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(15) / 25)
    assert [frame.image.mean() for frame in frames] == pytest.approx(np.arange(15) * 10, abs=3)


@pytest.mark.parametrize("missing", [False, True])
def test_a_lost_chapter_is_reported_and_the_next_is_read(dcim, missing):
    middle = dcim / "100GOPRO" / "GH020042.MP4"
    middle.unlink() if missing else middle.write_bytes(middle.read_bytes()[:500])
    frames, (error,) = read_all(GoPro(files=dcim), "visible")
    assert len(frames) == 10
    assert ("is missing" if missing else "cut short") in error


def test_10_bit_hevc_mounted_upside_down(tmp_path):
    stored = [np.rot90(visible(index), 2).copy() for index in range(3)]
    write_video(tmp_path / "GX010001.MP4", stored, "hevc", "yuv420p10le", rotation=180)
    frames, _ = read_all(GoPro(files=tmp_path), "visible")
    assert np.abs(frames[2].pixels - visible(2).astype(int)).mean() < 7


def test_the_webcam_is_started_kept_alive_and_stopped(camera, monkeypatch):
    monkeypatch.setattr("pitviper_plugins.sensors.gopro.camera._KEEP_ALIVE_SECONDS", 0.05)
    sensor = live(camera, resolution=720, fov="linear")
    with closing(sensor.frames("visible")) as frames:
        assert likeness(next(frames).image, visible()) > 0.85
        eventually(lambda: "camera/keep_alive" in camera.paths)
    assert [request for request in camera.requests if "alive" not in request[0]] == [
        ("camera/control/wired_usb", {"p": "0"}),
        ("webcam/status", {}),
        ("webcam/start", {"res": "7", "fov": "4", "port": str(sensor.udp_port)}),
        ("webcam/stop", {}),
        ("webcam/exit", {}),
    ]


def test_the_preview_takes_control_over_usb_and_outlives_a_conflict(camera):
    sensor = live(camera, stream="preview")
    camera.answer("camera/stream/start", {"port": sensor.udp_port})
    camera.replies["camera/stream/stop"] = 200, {}  # it keeps on, so starting gives 409
    assert len(first(sensor, 2, "visible")) == 2
    assert camera.requests[1] == ("camera/control/wired_usb", {"p": "1"})


@pytest.mark.parametrize("stream", ["webcam", "preview"])
def test_a_stream_left_running_is_started_afresh(camera, stream):
    camera.answer("webcam/start", {"port": free_udp_port()})
    assert len(first(live(camera, stream=stream), 2, "visible")) == 2
    assert camera.broadcast is None


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ((200, {"status": 1, "error": 4}), "error 4: the shutter is in use"),
        ((200, {"error": [1]}), "unknown"),
        ((500, {}), "HTTP 500.*firmware"),
        ((409, {}), "HTTP 409. Its stream is in use"),
        ((501, {}), "does not offer"),
        ((200, b"<html>"), "no JSON"),
    ],
)
def test_error_replies(camera, reply, advice):
    camera.replies["webcam/start"] = reply
    with pytest.raises(PitviperError, match=advice):
        first(live(camera), 1, "visible")


def test_a_camera_that_goes_away(camera):
    with closing(live(camera).frames("visible")) as frames:
        next(frames)
        camera.unplug()
        with pytest.raises(PitviperError, match="firewall"):
            list(frames)
    with pytest.raises(PitviperError, match=r"does not answer.*Check that it is on"):
        first(live(camera), 1, "visible")


def test_a_grabber():
    with grabbing(visible) as (device, _):
        assert np.array_equal(first(GoPro(video=device), 1, "visible")[0].image, visible())


def test_there_is_no_default_address():
    with pytest.raises(ValidationError, match="exactly one"):
        GoPro()
