import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError
from pitviper.testing import check_plugin
from pitviper_plugins.sensors.simulated import Simulated
from tests.footage import SCENE, likeness


def test_conforms():
    check_plugin(SCENE)


@pytest.mark.parametrize("band", ["thermal", "visible"])
def test_a_true_box_fits_what_is_drawn(band):
    size = {"width": 320, "height": 240, "person_height": 80, "rate": 1, "length": 8}
    empty = Simulated(people=0, **size)
    for index, sample in enumerate(Simulated(people=1, **size).samples()):
        change = np.abs(sample.frame(band).image.astype(int) - empty.image(band, index))
        rows, columns = np.nonzero(np.atleast_3d(change).max(2) > 20)
        drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert np.abs(sample.people[0] - drawn).max() < 2.5


def test_the_seed_chooses_the_scene_and_the_size_does_not():
    wide = SCENE.model_copy(update={"width": 240}).image("thermal", 5)[:, 40:200]
    other = SCENE.model_copy(update={"seed": 1}).image("thermal", 5)
    assert likeness(wide, SCENE.image("thermal", 5)) > 0.95 > likeness(other, wide)


@given(st.integers(32, 90), st.integers(32, 90), st.floats(4, 200), st.integers(0, 99))
def test_any_size_keeps_everyone_in_the_frame(width, height, person_height, index):
    scene = Simulated(width=width, height=height, person_height=person_height, people=2, rate=1)
    sample = scene.sample(index)
    xyxy = np.vstack([sample.people, sample.ignored])
    assert len(xyxy) == 2
    assert (xyxy[:, 2:] > xyxy[:, :2]).all()
    assert sample.frame("thermal").image.shape == (height, width)


def test_the_source_spelling():
    sensor = Simulated.for_source("simulated:depth=16,rate=7.5,length=null,width=64,height=48")
    assert (sensor.rate, sensor.count()) == (7.5, None)
    assert next(sensor.frames("thermal")).image.dtype == np.uint16
    assert Simulated.for_source(sensor.label) == sensor
    with pytest.raises(PitviperError, match="peple"):
        Simulated.for_source("simulated:peple=3")
