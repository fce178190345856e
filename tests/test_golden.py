"""Every built-in recipe finds what it found when `tests/golden.py` recorded it."""

from pathlib import Path

import pytest

import pitviper
from tests import golden

RECIPES = sorted(path.stem for path in Path(__file__).parents[1].glob("recipes/*.yaml"))


@pytest.mark.parametrize("name", RECIPES)
def test_detections_on_seeded_frames(name):
    golden.assert_same(golden.detections(golden.in_floats(name)), golden.known_detections(name))


# The other two only add sensors to a recipe that is measured.
@pytest.mark.parametrize("name", [name for name in RECIPES if name not in ("demo", "tau2-gopro")])
def test_accuracy_on_real_data(name, data):
    figures, slack = golden.accuracy(pitviper.load(name), data)
    known = golden.read(name)["accuracy"]
    assert figures == {key: pytest.approx(known[key], abs=slack[key]) for key in slack}


def test_a_moved_box_or_a_changed_score_is_noticed():
    known = golden.read("ir-acf")["detections"]
    for change in ([2, 0, 2, 0, 0], [0, 0, 0, 0, -0.01]):
        found = [rows + change for rows in golden.detections(pitviper.load("ir-acf"))]
        with pytest.raises(AssertionError):
            golden.assert_same(found, known)
