import json

import cv2
import numpy as np
import pytest
import tifffile

from pitviper import PitviperError
from pitviper.testing import check_plugin
from pitviper_plugins.sensors.images import Images
from tests import rigs
from tests.footage import read_all, thermal


@pytest.fixture
def folder(tmp_path):
    images = {f"frame_{n}.png": thermal(n)[: 100 + n] for n in (1, 2, 10, 11)}
    return rigs.write(tmp_path / "night", images)


def test_conforms(folder):
    check_plugin(Images(path=folder, rate=5))


def test_sizes_may_change_and_a_rate_gives_times(folder):
    frames, errors = read_all(Images(path=folder, rate=4))
    assert [(f.height, f.time) for f in frames] == [(101, 0), (102, 0.25), (110, 0.5), (111, 0.75)]
    assert not errors


def test_one_bad_image_does_not_end_the_run(folder, cli):
    (folder / "frame_3.png").write_text("no image")
    code, out, err = cli("detect", folder, "-r", rigs.recipe(folder.parent), "--plugin", rigs.FILE)
    assert [json.loads(line)["frame"] for line in out.splitlines()] == [0, 1, 3, 4]
    assert code == 2
    assert "frame_3.png: not an image" in err


def test_each_page_of_a_tiff_is_a_frame(tmp_path):
    stack = np.array([thermal(n) for n in range(9)], np.uint16)
    tifffile.imwrite(tmp_path / "s.tif", stack)
    sensor = Images.for_source(str(tmp_path / "s.tif"))
    frames, _ = read_all(sensor)
    assert np.array_equal([frame.image for frame in frames], stack)
    assert [frame.name for frame in frames[:2]] == ["s.tif", "s.tif#2"]
    assert sensor.count() == 9
    assert np.array_equal([frame.image for frame in sensor.preview("thermal", 3)], stack[::4])


def test_a_folder_of_folders_says_where_the_images_are(folder):
    with pytest.raises(PitviperError, match=f"such as {folder}"):
        next(Images(path=folder.parent).frames("thermal"))
    frames, _ = read_all(Images(path=folder.parent, recursive=True))
    assert frames[0].name == "night/frame_1.png"


def test_a_source_is_known_by_its_content(tmp_path):
    cv2.imencode(".png", thermal())[1].tofile(tmp_path / "capture")
    (tmp_path / "notes").write_text("words")
    assert Images.for_source(str(tmp_path / "capture"))
    assert not Images.for_source(str(tmp_path / "notes"))


def test_what_is_skipped_is_mentioned(folder, caplog):
    rigs.write(folder / "later", {"a.png": thermal()})
    (folder / "labels").mkdir()
    for name in ("labels/a.txt", "later/b.mp4", "clip.MP4", "._clip.MP4"):
        (folder / name).touch()
    assert len(read_all(Images(path=folder))[0]) == 4
    assert [message.partition("skipping ")[2] for message in caplog.messages] == [
        "the video clip.MP4. Name each to read it.",
        "the folder later. Name each to read it.",
    ]
    caplog.clear()
    assert len(read_all(Images(path=folder, recursive=True))[0]) == 5
    assert len(caplog.messages) == 1
    assert "clip.MP4 and 1 more" in caplog.text
