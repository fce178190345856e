import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from skimage.filters import threshold_otsu

from pitviper import Frame, Regions
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.features._sdh_contours import otsu
from pitviper_plugins.features.sdh import Sdh


@parametrize_with_checks([Sdh()])
def test_conforms(check):
    check()


def ellipse(width, height, maps=None):
    image = np.zeros((120, 120), np.uint8)
    cv2.ellipse(image, ((60, 60), (width, height), 0), 200, cv2.FILLED, cv2.LINE_AA)
    return Regions(Frame(cv2.GaussianBlur(image, (5, 5), 0)), [0, 0, 120, 120], maps=maps)


@pytest.mark.parametrize("diameter", [50, 100])
def test_a_circle_of_any_size_gives_the_distribution_of_chords(diameter):
    row = Sdh(pairs=50_000, bins=5).describe(ellipse(diameter, diameter))[0]
    assert row == pytest.approx(np.diff(2 / np.pi * np.arcsin(np.linspace(0, 1, 6))), abs=0.03)


def test_many_pairs_approach_all_pairs_of_a_thin_contour():
    feature, regions = Sdh(pairs=100_000, bins=13), ellipse(30, 90)
    contour = feature.explain(regions)["contours"]
    assert not cv2.erode(contour, np.ones((2, 2), np.uint8)).any()
    distances = pdist(np.argwhere(contour))
    expected = np.histogram(distances, 13, (0, distances.max()))[0] / len(distances)
    assert feature.describe(regions)[0] == pytest.approx(expected, abs=0.01)


def test_the_candidates_saliency_chooses_the_contours():
    saliency = np.zeros((120, 120), np.float32)
    saliency[:60] = 5
    contour = Sdh().explain(ellipse(50, 50, {"saliency": saliency}))["contours"]
    assert contour[:60].any() and not contour[60:].any()


def test_noise_is_no_contour():
    noise = np.random.default_rng(0).normal(100, 5, (120, 120))
    assert not Sdh().describe(Regions(Frame(noise), [10, 10, 40, 70])).any()


def test_the_seed_chooses_the_pairs():
    rows = [Sdh(seed=seed).describe(ellipse(30, 90)).tolist() for seed in (1, 1, 2)]
    assert rows[0] == rows[1] != rows[2]


@given(st.integers(0, 2**31))
def test_otsu_matches_scikit_image(seed):
    histogram = np.random.default_rng(seed).random(40) + 0.01
    assert otsu(histogram) == threshold_otsu(hist=histogram)
