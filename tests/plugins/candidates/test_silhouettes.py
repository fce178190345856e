import cv2
import numpy as np
import pytest

import pitviper
from pitviper import boxes
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.candidates._heights import Heights, Sighting
from pitviper_plugins.candidates.silhouettes import Silhouettes
from tests.plugins.candidates.footage import are_at, ground, paint, shoot

YARD = ground()


@parametrize_with_checks([Silhouettes()])
def test_conforms(check):
    check()


@pytest.fixture
def detector():
    """It has seen someone walk by."""
    detector = pitviper.load("fixed-camera", overrides={"candidate.tight": True})
    detector.start(lambda *_: [shoot(paint(YARD, x, 70), x) for x in range(20, 120, 15)])
    return detector


def test_tight_boxes_fit_the_body(detector):
    found = detector.detect(shoot(paint(YARD, 60, 70), 0))
    assert boxes.overlaps(found.xyxy, boxes.from_centres([(60, 70)], [(11.5, 28)])) > 0.75


def test_a_knot_of_people_is_counted(detector):
    places, scene = [(64, 50), (50, 68), (60, 72), (71, 70)], YARD
    for place in places:
        scene = paint(scene, *place)
    assert are_at(detector.detect(shoot(scene, 0)), *places)


def test_a_long_stride_is_one_person(detector):
    scene = paint(YARD, 60, 70, 34)
    for foot in (46, 86), (74, 86):
        cv2.line(scene, (60, 70), foot, 170, 4)
    assert are_at(detector.detect(shoot(scene, 0)), (60, 70))


def test_a_car_and_a_dog_are_not_people(detector):
    scene = paint(YARD, 115, 90)
    cv2.ellipse(scene, ((45, 50), (70, 30), 0), 160, cv2.FILLED)
    cv2.ellipse(scene, ((40, 100), (14, 6), 0), 160, cv2.FILLED)
    assert are_at(detector.detect(shoot(scene, 0)), (115, 90))


def test_a_reflection_is_not_a_person_but_someone_as_faint_elsewhere_is(detector):
    scene = paint(YARD, 60, 50)
    for place in (60, 80), (100, 80):
        scene += 0.28 * (paint(np.full_like(YARD, 100), *place) - 100)
    assert are_at(detector.detect(shoot(scene, 0)), (60, 50), (100, 80))


def test_heights_follow_perspective_and_ignore_specks():
    heights = Heights(400)
    heights.add([Sighting(row, 9, 5) for row in range(0, 400, 5)])
    heights.add([Sighting(row, 20 + row / 5, 40) for row in range(50, 350, 20)])
    assert [heights.at(100), heights.at(300)] == pytest.approx([40, 80])
