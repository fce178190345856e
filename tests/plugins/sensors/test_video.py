import json

import cv2
import numpy as np
import pytest

from pitviper.testing import check_plugin
from pitviper_plugins.sensors.video import Video
from tests import rigs
from tests.emulators.grabber import grabbing
from tests.footage import first, likeness, read_all, thermal, visible, write_video

IMAGES = [thermal(index) for index in range(40)]
KINDS = {
    "a.mp4": {"movflags": "faststart"},
    "a.mkv": {"cluster_time_limit": "200"},
    "a.avi": {"codec": "mjpeg", "layout": "yuvj420p"},
    "a.ts": {},
}


def video(path, images=IMAGES, **how):
    return Video(source=str(write_video(path, images, **how)))


def test_conforms(tmp_path):
    check_plugin(video(tmp_path / "a.mp4"))


@pytest.mark.parametrize("audio", [False, True])
@pytest.mark.parametrize("name", [*KINDS, "12:00 été.MOV", "a.flv", "h264.avi", "a.nut"])
def test_a_whole_file_gives_every_frame_and_no_error(tmp_path, name, audio):
    frames, errors = read_all(video(tmp_path / name, audio=audio, **KINDS.get(name, {})))
    assert not errors
    assert (len(frames), frames[0].time) == (40, 0)
    assert np.diff([frame.time for frame in frames[1:]]) == pytest.approx(1 / 25, abs=0.002)
    assert frames[-1].image.ndim == 2
    assert likeness(frames[-1].image, IMAGES[-1]) > 0.97


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_keeps_its_times(tmp_path, name):
    times = [0, 30, 100, 110, 900, 940, 5000, 5040]
    frames, errors = read_all(video(tmp_path / name, IMAGES[:8], times=times))
    assert [1000 * frame.time for frame in frames] == pytest.approx(times)
    assert not errors


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation(tmp_path, turns):
    stored = [np.rot90(image, -turns).copy() for image in IMAGES[:3]]
    frames, _ = read_all(video(tmp_path / "a.mp4", stored, rotation=90 * turns))
    assert frames[2].image.shape == IMAGES[2].shape
    assert likeness(frames[2].image, IMAGES[2]) > 0.99


@pytest.mark.parametrize("turns", range(4))
def test_a_mirrored_video_is_shown_as_a_player_would(tmp_path, turns):
    stored = [np.rot90(np.fliplr(image), -turns).copy() for image in IMAGES[:3]]
    frames, _ = read_all(video(tmp_path / "a.mp4", stored, rotation=90 * turns, mirrored=True))
    assert likeness(frames[2].image, IMAGES[2]) > 0.99


@pytest.mark.parametrize(("codec", "layout"), [("ffv1", "gray16le"), ("png", "gray16be")])
def test_16_bit_lossless_is_exact(tmp_path, codec, layout):
    counts = [image[:, :151] * np.uint16(3) + np.uint16(7000) for image in IMAGES[:3]]
    frames, _ = read_all(video(tmp_path / "a.nut", counts, codec=codec, layout=layout))
    assert np.array_equal([frame.image for frame in frames], counts)


def test_false_colour(tmp_path):
    painted = [cv2.applyColorMap(image, cv2.COLORMAP_JET)[..., ::-1].copy() for image in IMAGES[:3]]
    frames, _ = read_all(video(tmp_path / "a.mp4", painted))
    assert likeness(frames[0].pixels, IMAGES[0]) > 0.9


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
@pytest.mark.parametrize("share", [0.6, 0.75, 0.9])
def test_a_file_cut_short_keeps_its_start_and_says_so(tmp_path, name, share):
    sensor = video(tmp_path / name, **KINDS[name])
    whole, _ = read_all(sensor)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(share * len(content))])
    frames, errors = read_all(sensor)
    assert 10 < len(frames) < 40
    assert np.array_equal(frames[9].image, whole[9].image)
    assert f"{name}: cut short" in errors[-1]


@pytest.mark.parametrize("name", KINDS)
def test_reading_goes_on_after_damage(tmp_path, name):
    sensor, content = video(tmp_path / name, **KINDS[name]), np.fromfile(tmp_path / name, np.uint8)
    content[len(content) * 45 // 100 : len(content) * 60 // 100] = 0
    content.tofile(tmp_path / name)
    frames, errors = read_all(sensor)
    assert errors
    assert likeness(frames[-1].image, IMAGES[-1]) > 0.97


def test_the_command_keeps_the_results_and_fails(tmp_path, cli):
    path = write_video(tmp_path / "a.mkv", IMAGES)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    code, out, err = cli("detect", path, "-r", rigs.recipe(tmp_path), "--plugin", rigs.FILE)
    assert code == 2
    assert json.loads(out.splitlines()[10])["time"] == 0.4
    assert "cut short" in err


def test_text_and_playlists_are_no_videos(tmp_path):
    write_video(tmp_path / "a.ts", IMAGES[:3])
    (tmp_path / "notes.txt").write_text("words " * 500)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.ts\n")
    assert Video.for_source(str(tmp_path / "notes.txt")) is None
    assert "not a video" in read_all(Video(source=str(tmp_path / "list.mp4")))[1][0]


@pytest.mark.parametrize("name", [*KINDS, "a.h264"])
def test_the_preview_is_spread_over_the_recording(tmp_path, name):
    ramp = [np.full((32, 32), 2 * index, np.uint8) for index in range(100)]
    preview = video(tmp_path / name, ramp, **KINDS.get(name, {})).preview("thermal", 16)
    levels = [frame.image.mean() for frame in preview]
    assert 10 <= len(levels) <= 16
    assert np.ptp(levels) > 130


def test_a_device_gives_rgb_and_is_released():
    with grabbing(lambda index: visible(index) if index < 2 else None) as (device, grabber):
        frames, errors = read_all(Video.for_source(device), "visible")
    assert np.array_equal(frames[1].image, visible(1))
    assert "delivers no frames. Check" in errors[0]
    assert grabber.released


def test_a_device_gives_16_bits_or_says_what_to_check():
    counts = thermal() * np.uint16(50)
    with grabbing(lambda _: counts, offers_y16=True) as (device, _):
        assert np.array_equal(first(Video(source=device, depth=16), 1)[0].image, counts)
    with grabbing(lambda _: counts) as (device, _):
        assert "delivers 8. Check" in read_all(Video(source=device, depth=16))[1][0]


def test_all_of_a_real_gopro_file_with_its_times(data):
    times = [f.time for f in Video(source=str(data / "devices/gopro-hero5.mp4")).frames("visible")]
    assert times == pytest.approx(np.arange(362) * 1001 / 30000)


def test_a_tag_in_another_encoding_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv", [thermal()] * 3)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9\xfff"))
    assert [frame.index for frame in Video(source=str(path)).frames("thermal")] == [0, 1, 2]
