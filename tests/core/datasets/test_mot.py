import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import psutil
import pytest

from pitviper import PitviperError, load_dataset, recordings
from pitviper.imaging.video import seeking
from pitviper.imaging.video.seeking import VideoFrame
from pitviper_plugins.sensors.video import Video
from tests import footage

INFO = "[Sequence]\nname=x\nimDir=img1\nseqLength={}\nimWidth=160\nimHeight=120\n"


def pictures(count):
    return [cv2.normalize(footage.thermal(n), None, 0, 255, 32, cv2.CV_8U) for n in range(count)]


def sequence(folder, rows="", length=4, video="video.mp4"):
    (folder / "gt").mkdir(parents=True)
    (folder / "gt/gt.txt").write_text(rows)
    (folder / "seqinfo.ini").write_text(INFO.format(length))
    if video:
        footage.write_video(folder / video, pictures(length))
    else:
        (folder / "img1").mkdir()
        for number, picture in enumerate(pictures(length), 1):
            cv2.imwrite(str(folder / f"img1/{number:06}.png"), picture)
    return folder


@pytest.mark.parametrize("video", ["video.mp4", None])
def test_rows_become_people_ignore_regions_and_background(tmp_path, video):
    rows = """\
3,1,11,21,10,30,1,1,0.5
1,1,1,1,10,30,1,1,1
1,2,41,1,10,30,0,1,1
1,3,61,1,10,30,0,7,1
1,4,81,1,10,30,0,3,1
"""
    folder = sequence(tmp_path / "gate", rows, video=video)
    for named in (tmp_path, folder, folder / "gt/gt.txt"):
        samples = load_dataset(named)
        assert [s.people.tolist() for s in samples] == [
            [[0, 0, 10, 30]],
            [],
            [[10, 20, 20, 50]],
            [],
        ]
        assert samples[0].ignored.tolist() == [[40, 0, 50, 30], [60, 0, 70, 30]]
        assert samples[2].occlusion.tolist() == [2]
        assert {(s.sequence, s.size) for s in samples} == {("gate", (160, 120))}
    copy = pickle.loads(pickle.dumps(samples[3]))
    assert footage.likeness(copy.frame("thermal").image, pictures(4)[3]) > 0.98


def test_mot15_has_no_classes_and_cvat_names_its_own(tmp_path):
    old = sequence(tmp_path / "old", "1, 1, 1, 1, 10, 30, 1, 4.5, 3.2, 0\r\n")
    assert len(load_dataset(old)[0].people) == 1
    own = sequence(tmp_path / "own", "1,1,1,1,10,30,1,1,1\n1,2,21,1,10,30,1,2,1\n")
    (own / "gt/labels.txt").write_text("car\nperson\n")
    assert load_dataset(own)[0].people.tolist() == [[20, 0, 30, 30]]


def test_splits_do_not_mix(tmp_path):
    for name in ("train/a10", "train/a2", "test/b"):
        sequence(tmp_path / name)
    assert [r[0].sequence for r in recordings(load_dataset(tmp_path / "train"))] == ["a2", "a10"]
    with pytest.raises(PitviperError, match="several splits"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("gt/gt.txt", "0,1,1,1,5,5,1,1,1", "line 1: frames count from 1 to 4"),
        ("gt/gt.txt", "5,1,1,1,5,5,1,1,1", "line 1: frames count from 1 to 4"),
        ("gt/gt.txt", "1,1,1,1,5,5,1,0,1", "no class 0"),
        ("gt/gt.txt", "1,1,1", "expected `frame"),
        ("seqinfo.ini", INFO.format(9), "seqLength is 9, and there are 4"),
        ("seqinfo.ini", INFO.format(4).replace("160", "320"), "a size of"),
        ("other.avi", "", "Keep one video"),
    ],
)
def test_labels_that_do_not_fit_the_frames_are_refused(tmp_path, file, text, cause):
    (sequence(tmp_path / "gate") / file).write_text(text)
    with pytest.raises(PitviperError, match=cause):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        *((f"a.{suffix}", "h264", "yuv420p") for suffix in ("mp4", "mkv", "ts", "avi", "h264")),
        ("a.mp4", "hevc", "yuv420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
    ],
)
def test_frames_are_the_sensor_s_in_any_order_from_any_thread(
    tmp_path, monkeypatch, name, codec, layout
):
    monkeypatch.setattr(seeking, "_MOST_KEPT", 2)
    file = footage.write_video(tmp_path / name, pictures(40), codec, layout)
    wanted, _ = footage.read_all(Video(source=str(file)))
    assert seeking.index_of(file).length == len(wanted) == 40
    order = random.Random(0).sample(range(40), 40) + list(range(39, -1, -1))
    with ThreadPoolExecutor(4) as pool:
        got = pool.map(lambda number: VideoFrame(file, number, "thermal")(), order)
    assert all(np.array_equal(image, wanted[n].image) for n, image in zip(order, got, strict=True))


def test_reading_nearly_in_order_decodes_no_frame_twice(tmp_path, monkeypatch):
    decoded, numbered = [], seeking._numbered

    def counting(*arguments):
        for number, frame in numbered(*arguments):
            decoded.append(number)
            yield number, frame

    monkeypatch.setattr(seeking, "_numbered", counting)
    file = footage.write_video(tmp_path / "a.mp4", pictures(40))
    for number in (2, 0, 4, 8, 6, 12, 9, 16, 14, 22, 18, 26, 31, 28, 39):
        VideoFrame(file, number, "thermal")()
    assert sorted(decoded) == sorted(set(decoded))


def test_few_files_stay_open(tmp_path):
    content = footage.write_video(tmp_path / "a.mp4", pictures(4)).read_bytes()
    for number in range(20):
        (file := tmp_path / f"{number}.mp4").write_bytes(content)
        VideoFrame(file, 1, "thermal")()
    assert 0 < sum(f.path.startswith(str(tmp_path)) for f in psutil.Process().open_files()) <= 8


@pytest.mark.parametrize("video", ["video.mp4", None])
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_what_detect_writes_scores_as_the_detector_does(tmp_path, cli, video, suffix):
    people = [footage.SCENE.sample(n).people for n in range(6)]
    rows = "".join(
        f"{n},1,{x1 + 1},{y1 + 1},{x2 - x1},{y2 - y1},1,1,1\n"
        for n, boxes in enumerate(people, 1)
        for x1, y1, x2, y2 in boxes
    )
    sources = [
        sequence(tmp_path / "set" / name, labels, 6, video) / (video or "img1")
        for name, labels in (("a", ""), ("b", rows))
    ]
    out, scoring = tmp_path / f"found.{suffix}", ("eval", tmp_path / "set", "--protocol", "osu")
    assert cli("detect", *sources[::-1], "--min-score", 0, "--out", out)[0] == 0
    direct = json.loads(cli(*scoring, "--recipe", "thermal", "--json")[1])
    from_file = json.loads(cli(*scoring, "--detections", out, "--json")[1])
    assert from_file["ap50"] == pytest.approx(direct["ap50"], abs=0.01)
    assert direct["ap50"] > 0.2
    code, _, message = cli("eval", tmp_path / "set/a", "--detections", out)
    assert code == 2
    assert "not in the data set" in message or "a second time" in message
