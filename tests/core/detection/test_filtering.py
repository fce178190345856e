from dataclasses import replace

import numpy as np
import pytest

import pitviper
from pitviper import PitviperError
from pitviper.testing import scene
from pitviper.training.filtering import filtered_sample
from pitviper_plugins.filters.crop import Crop
from pitviper_plugins.sensors.simulated import Simulated
from tests import rigs, toys

UPRIGHT = {"use": "rotate", "degrees": 90}
LEFT_HALF = {"use": "crop", "box": [0, 0, 112, 160]}


def on_its_side(image):
    return np.ascontiguousarray(np.rot90(image))


def sideways(xyxy):
    x1, y1, x2, y2 = xyxy.T
    return np.column_stack([y1, scene.WIDTH - x2, y2, scene.WIDTH - x1])


@pytest.mark.parametrize("name", ["ir-acf", "fixed-camera", "late-fusion", "m2d"])
def test_a_camera_on_its_side_finds_the_same_people_in_its_own_pixels(name):
    plain, turned = pitviper.load(name), pitviper.load(name, {"filters": [UPRIGHT]})
    sensor = Simulated(rate=1)
    for step in range(3):
        images = {band: sensor.image(band, step) for band in plain.bands}
        expected = plain.detect(**images)
        people = turned.detect(**{band: on_its_side(image) for band, image in images.items()})
    x1, y1, x2, y2 = expected.xyxy.T
    assert len(people) > 1
    assert people.xyxy == pytest.approx(np.column_stack([y1, 640 - x2, y2, 640 - x1]))
    assert people.confidence == pytest.approx(expected.confidence)


def test_filters_run_in_order_and_each_band_may_have_its_own(tmp_path):
    detectors = {
        "thermal": {"candidate": "glow", "filters": [{"use": "crop", "box": [4, 2, 100, 99]}]},
        "visible": {"band": "visible", "candidate": "glow", "filters": [UPRIGHT, "denoise"]},
    }
    detector = rigs.load(tmp_path, detectors=detectors, filters=[UPRIGHT, LEFT_HALF])
    people = detector.detect(**{band: on_its_side(scene.image(band, 1)) for band in detectors})
    assert people.xyxy == pytest.approx(sideways(scene.people(1)[:1]), abs=2)


def test_what_the_visible_camera_does_not_cover_is_turned_too(tmp_path):
    registration = {"homography": np.eye(3).tolist()}
    detector = rigs.load(tmp_path, fuser="late", registration=registration, filters=[UPRIGHT])
    thermal, visible = (on_its_side(scene.image(band, 0)) for band in detector.bands)
    people, alone = detector.detect(thermal, visible=visible[:100]), detector.detect(thermal)
    both, beyond = people.confidence[np.argsort(people.xyxy[:, 1])]
    assert both > beyond == pytest.approx(alone.confidence[0])


def test_the_background_is_learned_from_a_filtered_preview(tmp_path):
    street = Simulated(width=320, height=240, rate=1)
    images = {f"{step}.png": street.image("thermal", step) for step in range(8)}
    turned = {name: on_its_side(image) for name, image in images.items()}
    plain, filtered = (
        next(pitviper.stream(pitviper.load("fixed-camera", changes), folder)).detections
        for changes, folder in (
            ({}, rigs.write(tmp_path / "plain", images)),
            ({"filters": [UPRIGHT]}, rigs.write(tmp_path / "turned", turned)),
        )
    )
    assert len(plain) > 1
    assert filtered.confidence == pytest.approx(plain.confidence)


def test_training_sees_filtered_frames_and_the_model_keeps_the_filters(tmp_path):
    samples = [
        replace(
            sample,
            images={"thermal": lambda sample=sample: on_its_side(sample.frame("thermal").image)},
            people=sideways(sample.people),
        )
        for sample in scene.samples()
    ]
    plain = toys.train(tmp_path)
    toys.train(tmp_path, samples=samples, overrides={"filters": [UPRIGHT]}).save(
        tmp_path / "turned.pitviper"
    )
    turned = pitviper.load(tmp_path / "turned.pitviper", plugins=[toys.FILE])
    for key, array in plain.arrays().items():
        assert turned.arrays()[key] == pytest.approx(array)
    people = turned.detect(on_its_side(scene.image("thermal", 2)))
    assert people.xyxy == pytest.approx(sideways(plain.detect(scene.image("thermal", 2)).xyxy))


def test_people_who_are_cropped_away_are_not_learned():
    sample = filtered_sample(scene.samples()[0], [Crop(box=(5, 0, 195, 160))], "thermal")
    first, second = (scene.people(0) - (5, 0, 5, 0)).tolist()
    assert (sample.people.tolist(), sample.ignored.tolist()) == ([first], [second])
    assert sample.frame("thermal").size == sample.size == (190, 160)


def test_faults_in_filters_and_sinks_name_their_place(tmp_path):
    (path := tmp_path / "bad.yaml").write_text(
        "extends: ir-acf\nfilters:\n  - clahe\n  - {use: rotate, degrees: 45}\nsinks: [jsonn]\n"
    )
    with pytest.raises(PitviperError, match=r"(?s):4: filters.1.degrees.*:5: sinks.0.*'jsonl'"):
        pitviper.load(path)
    changes = ["filters.0.tiles=2", "filters.1=denoise", "sinks=[]"]
    first, second = pitviper.load(path, changes).recipe.filters
    assert (first.tiles, second.name) == (2, "denoise")


def test_a_filter_is_compared_like_any_key(tmp_path, toy_model):
    swaps = {"filters": [[], [{"use": "crop", "box": [0, 0, 224, 80]}]]}
    rows = pitviper.compare(
        str(toy_model), [scene.samples()], swaps=swaps, plugins=[toys.FILE], protocol="coco"
    ).rows
    assert sorted(row.evaluation.figures["found"] for row in rows) == [8, 16]
