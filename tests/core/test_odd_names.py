"""File names that are not plain text."""

import json
import os
import sys

import cv2
import pytest

from tests.footage import SCENE, thermal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "json"])
def test_a_latin_1_name_goes_through_detect_and_eval(tmp_path, cli, suffix):
    folder = tmp_path / os.fsdecode(b"\xe9t\xe9")
    folder.mkdir()
    for index, stem in enumerate([os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8"), "caf📷"]):
        (folder / f"{stem}.png").write_bytes(cv2.imencode(".png", thermal(9 * index))[1])
        rows = [
            f"0 {(x1 + x2) / 320} {(y1 + y2) / 240} {(x2 - x1) / 160} {(y2 - y1) / 120}\n"
            for x1, y1, x2, y2 in SCENE.sample(9 * index).people
        ]
        (folder / f"{stem}.txt").write_text("".join(rows))
    out, scoring = tmp_path / f"found.{suffix}", ("eval", folder, "--protocol", "coco", "--json")
    assert cli("detect", folder, "--min-score", 0, "--out", out)[0] == 0
    direct = json.loads(cli(*scoring, "--recipe", "thermal")[1])["ap50"]
    assert json.loads(cli(*scoring, "--detections", out)[1])["ap50"] == pytest.approx(direct)
    assert direct > 0.5


def test_escape_sequences_do_not_reach_the_terminal(tmp_path, cli):
    (tmp_path / "\x1b]0;title\x07\x9b2J.png").write_text("no image")
    code, _, err = cli("detect", tmp_path)
    assert code == 2
    assert r"\x1b]0;title\x07\x9b2J.png" in err
    assert err.replace("\n", "").isprintable()
