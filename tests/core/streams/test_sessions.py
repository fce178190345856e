"""A detector is shared, and each stream has its own memory."""

import copy
import pickle
from itertools import zip_longest

import numpy as np
import pytest

import pitviper
from pitviper.testing import scene
from pitviper_plugins.sensors.simulated import Simulated
from tests import golden, rigs, toys

STREETS = [f"simulated:seed={seed},width=320,height=240,rate=2,length=8" for seed in (1, 2)]


def records(results):
    return [result.record() for result in results]


@pytest.mark.parametrize("name", ["fixed-camera", "sdh-svm"])
def test_streams_and_single_images_on_one_detector_leave_each_other_alone(name):
    detector = pitviper.load(name)
    alone = [records(pitviper.stream(detector, street)) for street in STREETS]
    together = []
    for pair in zip_longest(*(pitviper.stream(detector, street) for street in STREETS)):
        detector.start()
        detector.detect(scene.image("thermal", 0))
        together.append(records(pair))
    assert list(map(list, zip(*together, strict=True))) == alone
    assert all(sum(len(record["detections"]) for record in run) > 8 for run in alone)


def test_detect_remembers_until_start_whatever_streams_run(toy_model):
    detector = pitviper.load(toy_model, ["candidate=toy-drifting"], [toys.FILE])

    def drift():
        return detector.detect(scene.image("thermal", 0), min_score=0).xyxy[0, 0] % 1

    first = drift()
    list(pitviper.stream(detector, STREETS[0]))
    second = drift()
    detector.start()
    assert (first, second, drift()) == pytest.approx((0.1, 0.2, 0.1))


def test_a_frozen_band_is_one_streams_trouble(tmp_path):
    detector = rigs.load(tmp_path)
    stuck, other = detector.session(), detector.session()
    for step in range(3):
        frozen = stuck.update(rigs.frames(step) | {"thermal": rigs.frames(0)["thermal"]})
    assert frozen["thermal"].health.state == "frozen"
    assert other.update(rigs.frames(0))["thermal"].health.state == "ok"


@pytest.mark.parametrize("name", ["thermal", "dual", "m2d", "fixed-camera", "sdh-msrc", "hog-svm"])
def test_detectors_pickle_and_copy(name):
    detector = pitviper.load(name, {"filters": ["denoise"]})
    expected = golden.detections(detector)
    for twin in (pickle.loads(pickle.dumps(detector)), copy.deepcopy(detector)):
        assert all(map(np.array_equal, golden.detections(twin), expected))
        assert twin.recipe.data() == detector.recipe.data()
        assert twin.trained_on == detector.trained_on


def test_a_copy_takes_no_memory_along():
    detector = pitviper.load("fixed-camera")
    street = Simulated(rate=1)
    counts = [len(detector.detect(street.image("thermal", step))) for step in range(4)]
    assert counts[0] == 0 < counts[-1]
    assert not len(copy.copy(detector).detect(street.image("thermal", 4)))
    assert len(detector.detect(street.image("thermal", 4)))
