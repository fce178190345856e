import cv2
import numpy as np
import pytest
from skimage.feature import hog

from pitviper import Frame, Regions
from pitviper.scanning.planes import PlaneView
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.candidates.sliding_window import SlidingWindow
from pitviper_plugins.features.hog import Hog

FRAME = Frame(cv2.blur(np.random.default_rng(0).integers(0, 255, (150, 120), np.uint8), (5, 5)))


@parametrize_with_checks([Hog()])
def test_conforms(check):
    check()


@pytest.mark.parametrize(("cell", "block", "bins"), [(4, 2, 9), (8, 2, 9), (5, 3, 7), (6, 1, 12)])
def test_it_matches_scikit_image(cell, block, bins):
    feature = Hog(cell=cell, block=block, bins=bins, span=8, window=(8, 6))
    ours = feature.describe(Regions(FRAME, [20, 30, 20 + 6 * cell, 30 + 8 * cell]))
    # scikit-image has no gradient on its border, so it gets one more cell all round.
    wider = FRAME.grey[30 - cell : 30 + 9 * cell, 20 - cell : 20 + 7 * cell]
    theirs = hog(wider, bins, (cell, cell), (block, block), feature_vector=False)[1:-1, 1:-1]
    assert ours[0] == pytest.approx(theirs.transpose(2, 3, 4, 0, 1).ravel(), abs=1e-5)


def test_shared_planes_give_the_rows_of_single_windows():
    grid = SlidingWindow(per_octave=2).propose(FRAME)
    view, indices = Hog().view(grid), np.arange(0, len(grid), 17)
    assert isinstance(view, PlaneView)
    shared, single = view.take(indices), Hog().describe(grid.take(indices))
    assert shared[indices < grid.starts[1]] == pytest.approx(single[indices < grid.starts[1]])
    assert np.abs(shared - single).mean() < 0.003
