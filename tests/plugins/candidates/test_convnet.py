import json
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import pitviper
from pitviper import boxes
from pitviper.errors import PitviperError
from pitviper.evaluation import evaluate
from pitviper.frame import Frame
from pitviper.sample import Sample
from pitviper.testing import parametrize_with_checks, scene
from pitviper_plugins.candidates.convnet import ConvnetCandidate
from pitviper_plugins.network import plugin
from pitviper_plugins.network.architecture import built_in
from pitviper_plugins.sensors.simulated import Simulated

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs pitviper[train]")


@pytest.fixture(autouse=True)
def _one_thread(monkeypatch):
    monkeypatch.setenv("PITVIPER_THREADS", "1")


@pytest.fixture(scope="module")
def thermal():
    return pitviper.load("thermal")


@pytest.fixture(scope="module")
def street():
    return Simulated(people=3, person_height=90).sample(0)


@needs_torch
@parametrize_with_checks([ConvnetCandidate(steps=2, batch=2)])
def test_conforms(check):
    check()


@needs_torch
def test_learns_a_scene_from_nothing(tmp_path):
    small = built_in("candidate-format-1").model_dump(mode="json") | {"sizes": [40, 90]}
    (tmp_path / "small.yaml").write_text(json.dumps(small))
    candidate = ConvnetCandidate(architecture=tmp_path / "small.yaml", steps=200, batch=8)
    candidate.fit(scene.samples()[::2], "thermal", 0)
    found = candidate.propose(Frame(scene.image("thermal", 3)))
    best = found.xyxy[np.argsort(-found.scores)[:2]]
    assert (boxes.best_overlap(scene.people(3), best) > 0.5).all()


@needs_torch
def test_adapting_starts_from_the_restored_weights(thermal, street):
    candidate = ConvnetCandidate(steps=2, batch=2)
    candidate.restore(thermal.candidate.state())
    candidate.fit(scene.samples(), "thermal", 0)
    assert not np.array_equal(candidate.state()["head"], thermal.candidate.state()["head"])
    found = candidate.propose(street.frame("thermal"))
    assert (boxes.best_overlap(street.people, found.xyxy) > 0.5).all()


def test_training_without_pytorch_names_the_extra(monkeypatch):
    monkeypatch.setattr(plugin, "find_spec", lambda name: None)
    with pytest.raises(PitviperError, match="pip install torch"):
        ConvnetCandidate().fit(scene.samples(), "thermal", 0)


def test_training_on_nobody_is_refused():
    empty = [Sample(sample.name, sample.images) for sample in scene.samples()]
    with pytest.raises(PitviperError, match="nobody"):
        ConvnetCandidate().fit(empty, "thermal", 0)


@pytest.mark.parametrize(
    "camera",
    [np.invert, lambda image: image.astype(np.uint16) * 3 + 7000, lambda image: image / 9 - 4.0],
    ids=["black-hot", "raw", "degrees"],
)
def test_polarity_gain_and_offset_change_nothing(thermal, street, camera):
    image = street.frame("thermal").image
    plain, changed = thermal.detect(image), thermal.detect(camera(image))
    assert (boxes.best_overlap(street.people, changed.xyxy) > 0.5).all()
    np.testing.assert_allclose(changed.xyxy, plain.xyxy, atol=0.5)


@pytest.mark.parametrize("band", ["thermal", "visible"])
def test_blank_and_noisy_frames_raise_no_alarm(band):
    detector, random = pitviper.load(band), np.random.default_rng(0)
    frames = [np.full((480, 640), level) for level in (0, 128, 255)]
    for spread in (1, 8, 60):
        grain = random.normal(128, spread, (480, 640))
        frames += [grain, grain + random.normal(0, spread, 640), cv2.blur(grain, (3, 3))]
    for frame in frames:
        assert not len(detector.detect(**{band: frame.clip(0, 255).astype(np.uint8)}))


@pytest.mark.parametrize("height", [120, 480, 1024])
def test_a_person_who_fills_the_frame_is_found(thermal, height):
    sample = Simulated(people=1, person_height=200).sample(0)
    (_, top, _, bottom), (x, _) = sample.people[0], boxes.centres(sample.people)[0]
    zoom, width = height / (bottom - top), height * 4 // 3
    matrix = np.array([[zoom, 0, width / 2 - x * zoom], [0, zoom, -top * zoom]])
    image = cv2.warpAffine(
        sample.frame("thermal").image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    (box,) = thermal.detect(image).xyxy
    assert box[3] - box[1] > 0.85 * height


def test_small_people_are_found_in_any_frame_unless_they_are_not_wanted(thermal):
    sample = Simulated(people=4, person_height=64).sample(0)
    small = cv2.resize(sample.frame("thermal").image, (160, 120), interpolation=cv2.INTER_AREA)
    large = cv2.copyMakeBorder(small, 0, 360, 0, 480, cv2.BORDER_REPLICATE)

    def found(detector, image):
        return (
            boxes.best_overlap(sample.people / 4, detector.detect(image, min_score=0.5).xyxy) > 0.5
        ).sum()

    assert found(thermal, small) >= 3
    assert found(thermal, large) >= 3
    assert found(pitviper.load("thermal", ["candidate.min_height=16"]), large) >= 3
    assert found(pitviper.load("thermal", ["candidate.min_height=96"]), large) == 0


def test_enlarging_a_huge_frame_is_refused():
    with pytest.raises(PitviperError, match="megapixels"):
        pitviper.load("thermal", ["candidate.min_height=4"]).detect(np.zeros((5000, 5000), "u1"))


def test_near_finds_the_person_at_a_displaced_box_and_no_other(thermal, street):
    frame, person = street.frame("thermal"), street.people[:1]
    (box,) = thermal.run(frame, 0.5, near=person + 8).xyxy
    assert boxes.overlaps(box[None], person) > 0.6
    assert not len(thermal.run(frame, near=boxes.as_boxes()))


@pytest.mark.parametrize(("name", "ap50"), [("street", 0.88), ("hit-uav", 0.5), ("poses", 0.5)])
def test_the_shipped_model_keeps_its_accuracy_close_up_from_above_and_indoors(
    thermal, data, name, ap50
):
    assert evaluate(thermal, data / name / "test", protocol="coco").figures["ap50"] > ap50
