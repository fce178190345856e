from dataclasses import replace

import numpy as np
import pytest

import pitviper
from pitviper import PitviperError, boxes
from pitviper.testing import scene
from pitviper.training.borrowing import borrow


def test_people_under_the_least_height_are_counted_aloud(caplog):
    samples = scene.samples()
    heights = np.concatenate([boxes.heights(sample.people) for sample in samples])
    short = int((heights < heights.max()).sum())
    assert short
    pitviper.train("sdh-svm", samples, overrides={"training.min_height": float(heights.max())})
    assert f"{short} of {len(heights)} people are under training.min_height" in caplog.text


def test_the_other_band_is_borrowed_as_grey():
    colour = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    photograph = replace(scene.samples()[0], images={"visible": lambda: colour})
    (borrowed,) = borrow([photograph], pitviper.load("sdh-svm").recipe)
    assert list(borrowed.images) == ["thermal"]
    luma = colour @ (0.299, 0.587, 0.114)
    np.testing.assert_allclose(borrowed.frame("thermal").image, luma, atol=1)
    with pytest.raises(PitviperError, match="no thermal images"):
        borrow([photograph], pitviper.load("acf").recipe)
