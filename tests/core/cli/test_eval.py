import json

import cv2
import pytest

from tests import toys
from tests.labelled import scene_set, write


@pytest.fixture
def walkers(tmp_path):
    return scene_set(tmp_path / "walkers", range(8))


@pytest.fixture
def toy(toy_model):
    return "--model", toy_model, "--plugin", toys.FILE


@pytest.fixture
def figures(cli):
    def run(*words):
        code, out, err = cli("eval", *words, "--json")
        assert code == 0, err
        return json.loads(out)

    return run


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".json"])
def test_saved_detections_score_as_the_detector_does(cli, figures, walkers, toy, suffix, tmp_path):
    saved, rules = tmp_path / f"found{suffix}", ("--protocol", "coco", "--min-score", 0.5)
    assert cli("detect", walkers / "thermal", *toy, "--min-score", 0, "--out", saved)[0] == 0
    direct = figures(walkers, *toy, *rules)
    assert (direct["people"], direct["found"]) == (16, 16)
    assert figures(walkers, "--detections", saved, *rules) == direct


def test_osu_runs_on_the_first_frames_and_does_not_score_them(figures, walkers, toy):
    result = figures(walkers, *toy, "--protocol", "osu")
    assert (result["frames"], result["found"], result["min_score"]) == (5, 10, 0.5)


def test_iou_sets_how_near_a_box_must_be(figures, walkers, toy):
    shifted = walkers, *toy, "--degrade", "thermal=shift:4"
    assert [figures(*shifted, "--iou", iou)["found"] for iou in (0.5, 0.9)] == [16, 0]


def test_data_sets_are_pooled(figures, walkers, toy, tmp_path):
    result = figures(walkers, scene_set(tmp_path / "more", range(3)), *toy)
    found = {name: part["found"] for name, part in result["sequences"].items()}
    assert (result["found"], found) == (22, {"walkers": 16, "more": 6})


def test_only_pairs_and_a_failed_band(figures, walkers, toy):
    scene_set(walkers, range(3), ["visible"])
    assert figures(walkers, *toy, "--paired")["frames"] == 3
    failed = figures(walkers, *toy, "--degrade", "thermal=missing")
    assert (failed["frames"], failed["miss_rate"]) == (8, 100)


def test_the_table_and_the_curves(cli, walkers, tmp_path):
    nothing = write(tmp_path / "$夜_{.jsonl", "")
    code, out, _ = cli("eval", walkers, "--detections", nothing, "--curves", tmp_path / "curves")
    assert (code, out.splitlines()[2].split()[:5]) == (0, ["all", "8", "16", "0", "100.00"])
    assert [cv2.imread(str(file)).ndim for file in (tmp_path / "curves").iterdir()] == [3, 3, 3]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--protocol", "caltec"], "Did you mean 'caltech'"),
        (["--iou", "0"], "above 0"),
        (["--paired"], "no frame has both"),
        (["--detections", "x.csv"], "Give either"),
        (["--set", "band=visible"], "visible"),
    ],
)
def test_mistakes(cli, walkers, toy, words, cause):
    code, out, err = cli("eval", walkers, *toy, *words)
    assert (code, out) == (2, "")
    assert cause in err
