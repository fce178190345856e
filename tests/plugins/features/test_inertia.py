import numpy as np
import pytest

from pitviper import Frame, Regions
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.features.inertia import Inertia


@parametrize_with_checks([Inertia()])
def test_conforms(check):
    check()


@pytest.mark.parametrize("body", [200, 20], ids=["warm", "cold"])
def test_a_mass_counts_by_its_squared_distance_from_the_centre(body):
    image = np.full((30, 6), 100, np.uint8)
    image[1:5, 1:5] = image[19:23, 1:5] = body
    row = Inertia(cells=(5, 1)).describe(Regions(Frame(image), [0, 0, 6, 30]))[0]
    own = 2 * np.var(range(4))
    moments = np.array([12**2 + own, 0, 0, 6**2 + own, 0])
    assert row == pytest.approx(moments / moments.sum())
