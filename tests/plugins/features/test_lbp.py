import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from pitviper import Frame, Regions
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.features.lbp import Lbp


@parametrize_with_checks([Lbp()])
def test_conforms(check):
    check()


@pytest.mark.parametrize("cells", [(1, 1), (3, 2)])
def test_it_matches_scikit_image(cells):
    frame = Frame(np.random.default_rng(0).integers(0, 255, (60, 60), np.uint8))
    ours = Lbp(cells=cells).describe(Regions(frame, [10, 20, 34, 52]))
    labels = local_binary_pattern(frame.grey, 8, 1, "nri_uniform")[21:51, 11:33].astype(int)
    theirs = [
        np.bincount(cell.ravel(), minlength=59)
        for strip in np.vsplit(labels, cells[0])
        for cell in np.hsplit(strip, cells[1])
    ]
    assert ours[0] == pytest.approx(np.ravel(theirs) / labels.size)
