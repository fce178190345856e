import csv
import json
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest

import pitviper
from pitviper.testing import scene
from tests import toys
from tests.footage import visible, write_video

VIDEO = [np.dstack([scene.image("thermal", moment)] * 3) for moment in range(scene.LENGTH)]
PHOTOGRAPH = cv2.resize(visible(), (scene.WIDTH, scene.HEIGHT))


@pytest.fixture
def frames(tmp_path):
    return toys.write_frames(tmp_path / "frames")


@pytest.fixture
def detect(cli, toy_model):
    return lambda *words: cli("detect", "--model", toy_model, "--plugin", toys.FILE, *words)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def test_one_line_a_frame_also_with_nobody_in_it(detect, frames, toy_model):
    cv2.imwrite(str(frames / "frame_10.png"), np.zeros((1, 1), np.uint8))
    code, out, err = detect(frames)
    *busy, empty = parsed(out)
    assert (code, err, len(busy)) == (0, "", 8)
    assert empty == {
        "source": str(frames),
        "frame": 8,
        "name": "frame_10.png",
        "time": None,
        "detections": [],
    }
    people = pitviper.load(toy_model, plugins=[toys.FILE]).detect(scene.image("thermal", 0))
    assert [person["box"] for person in busy[0]["detections"]] == people.xyxy.tolist()
    assert detect(frames, "--threads", 1)[1] == detect(frames, "--threads", 3)[1] == out


def test_python_streams_what_the_command_prints(detect, frames, toy_model):
    results = pitviper.stream(pitviper.load(toy_model, plugins=[toys.FILE]), frames)
    assert [result.record() for result in results] == parsed(detect(frames)[1])


def test_csv_and_coco_hold_the_same_boxes(detect, frames, tmp_path):
    (frames / "frame_0.png").rename(frames / "=cmd.png")
    people = [p for entry in parsed(detect(frames)[1]) for p in entry["detections"]]
    assert detect(frames, "--out", tmp_path / "a.csv") == (0, "", "")
    assert detect(frames, "--out", tmp_path / "a.json") == (0, "", "")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [[float(r[k]) for k in ("x1", "y1", "x2", "y2")] for r in rows] == [
        p["box"] for p in people
    ]
    assert "'=cmd.png" in {row["name"] for row in rows}
    results = json.loads((tmp_path / "a.json").read_text())
    assert pitviper.boxes.from_xywh([r["bbox"] for r in results]).tolist() == [
        p["box"] for p in people
    ]
    assert not list(tmp_path.glob("*.partial"))


def test_rendering_to_a_folder_and_a_video(detect, frames, tmp_path):
    cv2.imwrite(str(frames / "frame_9.png"), np.zeros((301, 77), np.uint8))
    assert detect(frames, "--render", tmp_path / "drawn")[0] == 0
    pictures = sorted((tmp_path / "drawn").iterdir())
    blue, green, _ = cv2.split(cv2.imread(str(pictures[0])).astype(int))
    assert len(pictures) == 9
    assert (green - blue > 100).sum() > 200
    assert detect(frames, "--render", tmp_path / "drawn.mp4")[0] == 0
    with av.open(str(tmp_path / "drawn.mp4")) as video:
        assert [frame.time for frame in video.decode()] == pytest.approx(np.arange(9) / 10)


def test_images_named_one_by_one_keep_their_order_and_share_a_folder(detect, frames, tmp_path):
    images = sorted(frames.iterdir())
    entries = parsed(detect(*images, "--render", tmp_path / "drawn", "--threads", 3)[1])
    assert [entry["source"] for entry in entries] == list(map(str, images))
    assert [e["detections"] for e in entries] == [
        e["detections"] for e in parsed(detect(frames)[1])
    ]
    assert len(list((tmp_path / "drawn").glob("*.jpg"))) == 8


def test_explain_saves_what_each_stage_saw(detect, frames, tmp_path):
    detect(frames / "frame_1.png", "--explain", tmp_path / "why")
    saved = {path.name for path in (tmp_path / "why").glob("*/*")}
    assert saved == {"candidates.png", "toy-blobs-bright.png", "detections.png"}


def test_one_bad_image_does_not_end_the_run(detect, frames):
    (frames / "frame_3.png").write_text("not an image")
    code, out, err = detect(frames)
    assert (code, [entry["frame"] for entry in parsed(out)]) == (2, [0, 1, 2, 4, 5, 6, 7])
    assert "frame_3.png" in err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.mp4"], "absent.mp4: there is no such file"),
        ([], "Name an image"),
        (["frames", "--out", "a.txt"], ".jsonl, .csv or .json"),
        (["frames", "--recipe", "thermal"], "not both"),
        (["--visible", "frames"], "reads thermal images"),
        (["frames", "--resume"], "needs the --out"),
        (["frames", "--render", "frames"], "overwrite the input"),
        (["frames", "--render", "frames/frame_1.png"], "overwrite the input"),
        (["frames/frame_1.png", "--render", "frames/../frames/frame_1.png"], "overwrite the input"),
        (["frames/frame_1.png", "frames/frame_2.png", "--render", "frames"], "overwrite the input"),
        (["frames", "--render", "clip.webm"], "ends in .mp4"),
        (["frames", "--render", "one.png"], "holds one frame"),
    ],
)
def test_mistakes_are_explained_and_lose_nothing(detect, frames, monkeypatch, words, cause):
    monkeypatch.chdir(frames.parent)
    before = {path: path.read_bytes() for path in frames.iterdir()}
    code, _, err = detect(*words)
    assert code == 2
    assert cause in err
    assert {path: path.read_bytes() for path in frames.iterdir()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_names_the_file(detect, frames, tmp_path):
    (out := tmp_path / "out.jsonl").symlink_to("/dev/full")
    code, _, err = detect(frames, "--out", out)
    assert (code, "out.jsonl: cannot write it" in err) == (2, True)


def test_a_run_with_no_result_leaves_the_old_output(detect, frames, tmp_path):
    (tmp_path / "bad.png").write_text("not an image")
    for name in ("out.jsonl", "out.csv", "out.json"):
        words = "--out", tmp_path / name, "--render", tmp_path / "drawn.mp4"
        assert detect(frames, *words)[0] == 0
        before = toys.contents(tmp_path)
        assert detect(tmp_path / "bad.png", *words)[0] == 2
        assert detect(frames, "--out", tmp_path / name, "--render", tmp_path / "one.png")[0] == 2
        assert toys.contents(tmp_path) == before


@pytest.mark.parametrize("candidate", ["toy-blobs", "toy-drifting"])
@pytest.mark.parametrize("share", [0, 0.3, 0.5, 0.8, 1])
def test_a_resumed_run_equals_an_uninterrupted_one(detect, frames, tmp_path, candidate, share):
    words = [frames, toys.write_frames(tmp_path / "more"), "--set", f"candidate={candidate}"]
    whole = detect(*words)[1]
    (out := tmp_path / "out.jsonl").write_text(whole[: int(len(whole) * share)])
    assert detect(*words, "--out", out, "--resume")[0] == 0
    assert out.read_text() == whole


def test_an_interrupted_csv_is_resumed_from_its_journal(detect, frames, tmp_path, monkeypatch):
    detect(frames, "--out", tmp_path / "whole.csv")
    detect(frames / "frame_0.png", "--out", out := tmp_path / "out.csv")
    old = out.read_text()
    record = pitviper.Result.record

    def interrupted(result):
        if result.number == 4:
            raise KeyboardInterrupt
        return record(result)

    with monkeypatch.context() as patch:
        patch.setattr(pitviper.Result, "record", interrupted)
        assert detect(frames, "--out", out)[0] == 130
    assert out.read_text() == old
    assert len(parsed((tmp_path / "out.csv.partial").read_text())) == 4
    detect(frames, "--out", out, "--resume")
    assert out.read_text() == (tmp_path / "whole.csv").read_text()


def test_resuming_knows_a_model_by_its_weights(cli, frames, tmp_path):
    model, out = tmp_path / "m.pitviper", tmp_path / "out.jsonl"
    recipe = toys.RECIPE.replace("toy-means", "{use: sklearn, estimator: LogisticRegression}")
    words = "detect", frames, "-m", model, "--plugin", toys.FILE, "-o", out, "--resume"
    toys.train(tmp_path, recipe).save(model)
    assert cli(*words)[0] == cli(*words)[0] == 0
    toys.train(tmp_path, recipe, scene.samples()[:4]).save(model)
    assert "its recipe, model or second band differs" in cli(*words)[2]


def test_resuming_another_run_is_refused(detect, frames, tmp_path):
    (out := tmp_path / "out.jsonl").write_text(
        half := "".join(detect(frames)[1].splitlines(True)[:4])
    )
    for words in ([frames, "--set", "classifier.margin=0.1"], [frames / "frame_1.png"]):
        code, _, err = detect(*words, "--out", out, "--resume")
        assert (code, "cannot resume" in err, out.read_text()) == (2, True, half)


@pytest.mark.parametrize("noted", [True, False])
def test_an_empty_last_frame_hides_no_other_recipe(detect, frames, tmp_path, noted):
    cv2.imwrite(str(frames / "frame_3.png"), np.zeros((9, 9), np.uint8))
    detect(frames, "--out", out := tmp_path / "out.jsonl")
    whole = out.read_text()
    out.write_text(half := "".join(whole.splitlines(True)[:4]))
    if not noted:
        pitviper.sidecar(out, "run").unlink()
    for other in (["--set", "classifier.margin=0.1"], ["--min-score", 1]):
        code, _, err = detect(frames, *other, "--out", out, "--resume")
        assert (code, "cannot resume" in err, out.read_text()) == (2, True, half)
    if noted:  # then it need not look at earlier frames again
        cv2.imwrite(str(frames / "frame_0.png"), np.zeros((9, 9), np.uint8))
    assert detect(frames, "--out", out, "--resume")[0] == 0
    assert out.read_text() == whole


@pytest.mark.parametrize("name", ["out.csv", "out.json"])
def test_resuming_spares_another_sources_finished_table(detect, frames, tmp_path, name):
    detect(frames, "--out", out := tmp_path / name)
    finished = out.read_text()
    code, _, err = detect(frames / "frame_1.png", "--out", out, "--resume")
    assert (code, "cannot resume" in err, out.read_text()) == (2, True, finished)
    assert (detect(frames, "--out", out, "--resume")[0], out.read_text()) == (0, finished)


def test_coco_gives_no_two_frames_one_id(detect, frames, tmp_path):
    videos = [write_video(tmp_path / f"{n}.mp4", VIDEO[n : n + 3]) for n in range(2)]
    more, out = toys.write_frames(tmp_path / "more"), tmp_path / "a.json"
    for sources, count, first in (
        ([frames], 8, "frame_0"),
        ([frames, more], 16, f"{frames.as_posix()}/frame_0.png"),
        ([frames / "frame_0.png", more / "frame_0.png"], 2, f"{frames.as_posix()}/frame_0.png"),
        (videos, 6, f"{videos[0]}#0"),
    ):
        assert detect(*sources, "--out", out)[0] == 0
        ids = [result["image_id"] for result in json.loads(out.read_text())]
        assert (len(set(ids)), ids[0]) == (count, first)
    assert detect(frames, frames, "--out", out)[0] == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a colon in a name")
def test_no_two_frames_render_to_one_file(detect, tmp_path):
    names = ["12:00.jpg", "12_00.jpg", "12%3A00.jpg", "12?00.jpg", "a.png", "a.png.jpg"]
    (folder := tmp_path / "odd").mkdir()
    for name in names:
        cv2.imwrite(str(folder / name), scene.image("thermal", 0))
    assert detect(folder, "--render", tmp_path / "drawn", "--explain", tmp_path / "why")[0] == 0
    assert [len(list((tmp_path / made).iterdir())) for made in ("drawn", "why")] == [6, 6]


@pytest.mark.parametrize(("coloured", "messages"), [([3], 1), ([0, 1, 2], 2)])
def test_a_photograph_among_thermal_frames_does_not_end_a_video(
    detect, tmp_path, coloured, messages
):
    pictures = [PHOTOGRAPH if n in coloured else picture for n, picture in enumerate(VIDEO)]
    code, out, err = detect(write_video(tmp_path / "a.mp4", pictures))
    assert [entry["frame"] for entry in parsed(out)] == [n for n in range(8) if n not in coloured]
    assert (code, err.count("Error: ")) == (2, messages)
    assert f"a.mp4, frame {coloured[0]}: " in err


def test_a_video_of_photographs_is_given_up(detect, tmp_path, monkeypatch):
    monkeypatch.setattr("pitviper.streams.loop.MAX_REFUSED", 4)
    code, out, err = detect(write_video(tmp_path / "a.mp4", [PHOTOGRAPH] * 5 + VIDEO))
    assert (code, out, err.count("Error: "), "first 4 frames" in err) == (2, "", 2, True)


def test_a_closed_pipe_ends_quietly(toy_model, frames):
    words = ["-m", "pitviper", "detect", frames, "--model", toy_model, "--plugin", toys.FILE]
    with subprocess.Popen(
        [sys.executable, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


def test_bench_gives_the_time_and_each_stages_share(cli, toy_model, frames):
    out = cli("bench", frames, "--model", toy_model, "--plugin", toys.FILE, "--json")[1]
    timing = json.loads(out)
    assert timing["ms_per_frame"] > 0
    assert {"tone", "candidate", "feature", "classifier", "suppression"} < timing["stages"].keys()
    assert sum(timing["stages"].values()) == pytest.approx(1, abs=0.01)
