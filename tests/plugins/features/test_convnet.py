from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import pitviper
from pitviper.frame import Frame
from pitviper.regions import Regions
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.features.convnet import ConvnetFeature
from pitviper_plugins.sensors.simulated import Simulated


@pytest.mark.skipif(not find_spec("torch"), reason="needs pitviper[train]")
@parametrize_with_checks([ConvnetFeature(steps=2, batch=2)])
def test_conforms(check, monkeypatch):
    monkeypatch.setenv("PITVIPER_THREADS", "1")
    check()


def test_a_person_looks_the_same_at_twice_the_size_and_unlike_the_ground():
    feature = pitviper.load("thermal").stages[0].feature
    sample = Simulated(people=1, person_height=80).sample(0)
    image = sample.frame("thermal").image
    person, ground = feature.describe(Regions(Frame(image), [sample.people[0], (20, 20, 50, 100)]))
    doubled = Frame(cv2.resize(image, None, fx=2, fy=2))
    (larger,) = feature.describe(Regions(doubled, 2 * sample.people))
    assert np.linalg.norm(larger - person) < 0.2 * np.linalg.norm(ground - person)
