"""What reaches the terminal when a run goes wrong."""

import json

import cv2
import numpy as np
import pytest

from pitviper.imaging import tone
from tests import labelled

URL = "rtsp://me@home:my hunter2@camera.invalid/live?apikey=hunter2"


@pytest.mark.parametrize(
    "arguments",
    [
        [URL],
        ["watch", URL],
        ["check", URL],
        ["check", "thermal", URL],
        ["check", "thermal", "--set", URL],
        ["check", "thermal", "--set", f"min_score={URL}"],
        ["check", "thermal", "--set", f"extends={URL}"],
        ["check", "dual", "--set", f"detectors=['{URL}']"],
        ["detect", "simulated:length=1", "--recipe", URL],
        ["detect", "simulated:length=1", "--model", URL],
        ["detect", "simulated:length=1", "--threads", URL],
        ["eval", URL],
        ["train", "hog-svm", URL, "--out", "unused.pitviper"],
    ],
    ids=lambda arguments: " ".join(arguments).replace(URL, "URL"),
)
def test_a_url_in_the_wrong_place_keeps_its_password(cli, arguments):
    code, out, err = cli(*arguments)
    assert (code, "Error" in err) == (2, True)
    assert "hunter2" not in out + err


def test_names_in_tables_and_usage_errors_hold_no_escape_sequences(cli, tmp_path):
    for name in ("a\x1b[2J", "b"):
        labelled.dataset(tmp_path / name, "yolo", {"1": [labelled.PERSON]})
    table, usage = cli("eval", tmp_path)[1], cli("check", "thermal", "a\x1b]0;b\x07")[2]
    assert r"a\x1b[2J" in table
    assert r"a\x1b]0;b\x07" in usage


@pytest.mark.parametrize(
    "exhaust",
    [
        lambda _: np.empty(2**60, np.uint8),
        lambda _: cv2.resize(np.zeros((1, 1)), (2**27, 2**27)),
    ],
    ids=["numpy", "opencv"],
)
def test_running_out_of_memory_is_one_line(cli, monkeypatch, exhaust):
    monkeypatch.setattr(tone, "stretch", exhaust)
    code, _, err = cli("detect", "simulated:length=1")
    assert code == 2
    assert err.startswith("Error: Out of memory.")


def test_eval_has_a_default_detector(cli, tmp_path):
    data = labelled.scene_set(tmp_path, range(3))
    named = cli("eval", data, "--recipe", "thermal", "--json")[1]
    assert json.loads(cli("eval", data, "--json")[1]) == json.loads(named)


def test_an_unknown_plugin_is_blamed_on_the_line_that_names_it(cli, tmp_path):
    (tmp_path / "base.yaml").write_text("extends: hog-svm\nclassifier: {use: svm}\n")
    (tmp_path / "mine.yaml").write_text("extends: base.yaml\n\nclassifier: nope\n")
    assert "mine.yaml:3: classifier" in cli("check", tmp_path / "mine.yaml")[2]
    assert "--set: classifier" in cli("check", tmp_path / "base.yaml", "--set", "classifier=no")[2]
