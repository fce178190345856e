"""Which files the commands replace."""

import json

import cv2
import pytest

import pitviper
from pitviper.testing import scene
from tests import labelled, toys
from tests.footage import thermal, write_video

FOREIGN = {
    ".jsonl": '{"source": "mine", "label": "person"}\n',
    ".json": json.dumps([{"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1}]),
    ".csv": "name,x1,y1,x2,y2\n",
}


def write_foreign(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".mp4", ".mkv", ".avi", ".mov"):
        write_video(path, map(thermal, range(2)))
    elif path.suffix in (".jpg", ".png", ".tif", ".webp", ".bmp"):
        cv2.imwrite(str(path), scene.image("visible", 0))
    else:
        path.write_text(FOREIGN.get(path.suffix, "mine"))


@pytest.fixture
def run(cli, toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled.scene_set(tmp_path / "set", range(3))
    toys.write_frames(tmp_path / "frames", range(2))
    (tmp_path / "toy.yaml").write_text(toys.RECIPE + "training: {negatives: 80}\n")
    (tmp_path / "sinks.yaml").write_text(
        "candidate: toy-blobs\nfeature: toy-pixels\nclassifier: toy-means\n"
        f"model: {toy_model}\nsinks: [{{use: render, path: own.mp4}}]\n"
    )

    def invoke(line):
        words = [toy_model if word == "MODEL" else word for word in line.split()]
        return cli(*words, "--plugin", toys.FILE)

    return invoke


@pytest.mark.parametrize(
    ("line", "file"),
    [
        *((f"detect frames -m MODEL -o a{s}", f"a{s}") for s in (".jsonl", ".csv", ".json")),
        ("detect frames -m MODEL -o a.csv", "a.csv.partial"),
        *(
            (f"detect frames -m MODEL --render a.{s}", f"a.{s}")
            for s in ("mp4", "mkv", "avi", "mov")
        ),
        *(
            (f"detect frames/frame_0.png -m MODEL --render a.{s}", f"a.{s}")
            for s in ("png", "tif", "webp", "bmp")
        ),
        ("detect frames set/thermal -m MODEL --render a.mp4", "a-2-thermal.mp4"),
        ("detect frames -m MODEL --render vi", "vi/frame_0.png.jpg"),
        ("detect frames -m MODEL --explain why", "why/frame_0.png/candidates.png"),
        ("detect frames -r sinks.yaml", "own.mp4"),
        ("watch sinks.yaml --thermal frames", "own.mp4"),
        ("watch --thermal frames -m MODEL -o a.jsonl", "a.jsonl"),
        ("eval set -m MODEL --curves curves", "curves/roc.png"),
        ("compare MODEL --test set -o out", "out/results.csv"),
        ("compare MODEL --test set -o out", "out/report.html"),
        ("train toy.yaml set -o a.pitviper", "a.pitviper"),
    ],
)
def test_a_strangers_file_is_replaced_only_if_asked_and_our_own_always(run, tmp_path, line, file):
    write_foreign(path := tmp_path / file)
    before = toys.contents(tmp_path)
    code, _, err = run(line)
    assert (code, "--overwrite" in err, toys.contents(tmp_path)) == (2, True, before)
    assert run(f"{line} --overwrite")[0] == 0
    assert toys.contents(tmp_path).get(path) != before[path]
    assert (
        path.suffix not in (".jpg", ".png", ".tif", ".webp", ".bmp") or cv2.imread(str(path)).size
    )
    assert run(line)[0] == 0
    assert not list(tmp_path.rglob("*-lock"))


@pytest.mark.parametrize("name", ["demo.png", "demo.mp4", "detections.jsonl"])
def test_the_demo_spares_a_strangers_file(cli, tmp_path, name):
    write_foreign(tmp_path / name)
    before = toys.contents(tmp_path)
    code, _, err = cli("demo", "--out", tmp_path)
    assert (code, "--overwrite" in err, toys.contents(tmp_path)) == (2, True, before)


def test_the_first_releases_demo_is_replaced(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("pitviper.streams.demo._RECIPE", short := tmp_path / "short.yaml")
    street = {"use": "simulated", "length": 2, "width": 160, "height": 120}
    short.write_text(json.dumps({"extends": "fixed-camera", "sensors": {"thermal": street}}))
    assert cli("demo", "--out", tmp_path)[0] == 0
    write_foreign(tmp_path / "demo.png")
    assert cli("demo", "--out", tmp_path)[0] == 2
    pitviper.sidecar(tmp_path / "detections.jsonl", "run").unlink()  # 0.1.0 wrote none
    assert cli("demo", "--out", tmp_path)[0] == 0


def test_an_unsigned_copy_of_a_picture_is_replaced(tmp_path):
    picture = scene.image("thermal", 0)
    cv2.imwrite(str(path := tmp_path / "a.jpg"), cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))
    pitviper.write_image(path, picture)
    pitviper.write_image(path, picture // 2)
    assert cv2.imread(str(path)).max() < 150


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("detect frames -m MODEL -o a.jsonl", "a.jsonl"),
        ("detect frames -m MODEL -o a.csv --overwrite", "a.csv"),
        ("detect frames -m MODEL --render a.mp4", "a.mp4"),
        ("watch --thermal frames -m MODEL -o a.jsonl", "a.jsonl"),
        ("compare MODEL --test set -o out", "out/report.html"),
        ("train toy.yaml set -o a.pitviper", "a.pitviper"),
    ],
)
def test_a_second_run_on_one_output_is_refused(run, tmp_path, line, file):
    with pitviper.locked(tmp_path / file):
        for _ in range(2):  # the refusal leaves the lock in place
            code, _, err = run(line)
            assert (code, "another run" in err, (tmp_path / file).exists()) == (2, True, False)


@pytest.mark.parametrize(
    "line",
    [
        "watch --thermal frames --thermal=set",
        "watch --visible frames --visible set",
        "bench --visible frames --visible set",
        "register frames --visible frames --visible set",
        "register --points a.csv --points b.csv",
    ],
)
def test_a_second_source_or_file_does_not_replace_the_first(run, line):
    code, _, err = run(line)
    assert (code, "more than once" in err) == (2, True)


def test_a_number_may_be_overridden(run):
    line = "detect frames -m MODEL --min-score 1 --threads 1 --threads 2"
    assert run(f"{line} --min-score 0") == run("detect frames -m MODEL --min-score 0")
