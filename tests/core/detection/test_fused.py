import json

import cv2
import numpy as np
import pytest
import yaml

import pitviper
from pitviper import PitviperError
from pitviper.evaluation.degrade import Degradation, degraded
from pitviper.streams.samples import detect_samples
from pitviper.testing import scene
from pitviper.types import BANDS
from tests import rigs


@pytest.mark.parametrize("fuser", ["late", "cooperative"])
@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("fault", ["dark", "saturated", "noise", "missing"])
def test_a_failure_leaves_exactly_the_other_detector_and_ends_at_once(tmp_path, fuser, band, fault):
    detector, frames = rigs.load(tmp_path, fuser=fuser), rigs.frames()
    (other,) = set(BANDS) - {band}
    spoiled = None if fault == "missing" else Degradation(band, fault).spoil(frames[band])
    before = detector.detect(**frames)
    during = detector.detect(**{other: frames[other], band: spoiled})
    after = detector.detect(**frames)
    alone = detector.detectors[other].run(frames[other])
    assert during.bands == {band: fault, other: "ok"}
    assert np.array_equal(during.xyxy, alone.xyxy)
    assert np.allclose(during.confidence, alone.confidence)
    assert before.bands == after.bands == {"thermal": "ok", "visible": "ok"}
    assert np.array_equal(before.confidence, after.confidence)


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize("band", BANDS)
def test_a_frozen_band_is_dropped_on_any_number_of_threads(tmp_path, monkeypatch, band, threads):
    monkeypatch.setenv("PITVIPER_THREADS", threads)
    detector = rigs.load(tmp_path)
    results = [
        p for _, p in detect_samples(detector, degraded(scene.samples(), [f"{band}=frozen"]))
    ]
    assert not detector.sequential
    assert [people.bands[band] for people in results] == ["ok"] + ["frozen"] * 7
    assert all(rigs.finds_everyone(people, moment) for moment, people in enumerate(results))


@pytest.mark.parametrize("sizes", [{}, {"thermal_size": [scene.WIDTH, scene.HEIGHT]}])
def test_boxes_are_in_thermal_pixels_with_or_without_a_thermal_frame(tmp_path, sizes):
    detector = rigs.load(tmp_path, registration={"homography": rigs.ENLARGED, **sizes})
    for thermal in (None, scene.image("thermal", 2)):
        assert rigs.finds_everyone(detector.detect(thermal=thermal, visible=rigs.enlarged(2)), 2)


@pytest.mark.parametrize("fuser", ["late", {"use": "cooperative", "visible_weight": 2}])
def test_thermal_covers_what_the_visible_camera_does_not(tmp_path, fuser):
    detector = rigs.load(tmp_path, fuser=fuser, registration={"homography": np.eye(3).tolist()})
    thermal = scene.image("thermal", 0)
    people = detector.detect(thermal=thermal, visible=scene.image("visible", 0)[:, :100])
    assert rigs.finds_everyone(people, 0)
    beyond = people[people.xyxy[:, 0] > 100]
    assert beyond.confidence == pytest.approx(detector.detect(thermal).confidence[0])


def test_a_band_left_alone_keeps_its_own_threshold_unless_one_is_given(tmp_path):
    detector, frames = rigs.load(tmp_path, min_score=0.9999), rigs.frames()
    assert not len(detector.detect(**frames))
    assert rigs.finds_everyone(detector.detect(visible=frames["visible"]), 3)
    assert not len(detector.detect(visible=frames["visible"], min_score=0.9999))


def test_different_geometry_is_refused_with_a_remedy_that_works(tmp_path):
    pair = {"thermal": scene.image("thermal", 1)}
    pair["visible"] = cv2.resize(scene.image("visible", 1), None, fx=3, fy=3)
    with pytest.raises(PitviperError, match=r"224×160 and the visible ones 672×480") as error:
        rigs.load(tmp_path).detect(**pair)
    detector = pitviper.load(rigs.recipe(tmp_path), [str(error.value).split("'")[1]], [rigs.FILE])
    assert rigs.finds_everyone(
        detector.detect(thermal=0 * pair["thermal"], visible=pair["visible"]), 1
    )


def test_a_saved_model_needs_no_calibration_file(tmp_path):
    lenses = {
        "M1": [[200, 0, 111.5], [0, 200, 79.5], [0, 0, 1]],
        "M2": [[400, 0, 263.5], [0, 400, 179.5], [0, 0, 1]],
    }
    rest = {"D1": [0] * 5, "D2": [0] * 5, "R": np.eye(3).tolist()}
    (tmp_path / "stereo.yml").write_text(yaml.safe_dump(lenses | rest))
    detector = rigs.load(tmp_path, registration={"calibration": "stereo.yml", "thermal": "left"})
    detector.save(tmp_path / "rig.pitviper")
    (tmp_path / "stereo.yml").unlink()
    saved = pitviper.load(tmp_path / "rig.pitviper", plugins=[rigs.FILE])
    assert rigs.finds_everyone(saved.detect(visible=rigs.enlarged(4)), 4)


def test_detect_reports_renders_and_explains_a_frame_with_no_partner(tmp_path, cli):
    thermal = rigs.write(tmp_path / "t", {"1.png": scene.image("thermal", 1)})
    visible = rigs.write(tmp_path / "v", {f"{m}.png": rigs.enlarged(m) for m in (0, 1)})
    recipe = rigs.recipe(tmp_path, registration={"homography": rigs.ENLARGED})
    outputs = "--render", tmp_path / "drawn", "--explain", tmp_path / "why"
    _, out, _ = cli(
        "detect", thermal, "--visible", visible, "-r", recipe, "--plugin", rigs.FILE, *outputs
    )
    assert [json.loads(line)["bands"]["thermal"] for line in out.splitlines()] == ["missing", "ok"]
    sizes = {cv2.imread(str(path)).shape[:2] for path in (tmp_path / "drawn").iterdir()}
    assert sizes == {(scene.HEIGHT, scene.WIDTH)}
    explained = {path.stem for path in (tmp_path / "why/1.png").iterdir()}
    assert {"registration", "thermal-candidates", "visible-candidates"} <= explained
