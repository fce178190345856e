import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from pitviper import Frame, Regions
from pitviper.scanning.planes import PlaneView
from pitviper.testing import parametrize_with_checks, scene
from pitviper_plugins.candidates.sliding_window import SlidingWindow
from pitviper_plugins.features.acf import Acf, IrAcf
from pitviper_plugins.features.acf.channels import MARGIN, UNIT, aggregate
from pitviper_plugins.features.acf.resampling import resample


@parametrize_with_checks([IrAcf(), Acf(cell=3, surround=0.2)])
def test_conforms(check):
    check()


def texture(shape, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), (0, 2, 2))
    return np.clip(128 + 50 * noise / noise.std(), 0, 255).astype(np.uint8)


def textbook_channels(image, cell, floor):
    """In floating point, with the angle worked out and split linearly between two bins."""
    down, across = np.gradient(image.astype(float), axis=(1, 2))
    strongest = np.hypot(across, down).argmax(axis=0)[None]
    across, down = (np.take_along_axis(g, strongest, 0)[0] for g in (across, down))
    length = np.hypot(across, down)
    triangle = np.convolve(np.ones(6), np.ones(6)) / 36
    length /= ndimage.convolve(length, np.outer(triangle, triangle)) + floor / 2
    apart = (np.arctan2(down, across) * 6 / np.pi - np.arange(6)[:, None, None] + 3) % 6 - 3
    planes = np.vstack([image, UNIT * length[None], UNIT * length * (1 - abs(apart)).clip(0)])
    inner = planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    return inner.reshape(len(inner), -1, cell, inner.shape[2] // cell, cell).mean(axis=(2, 4))


@pytest.mark.parametrize(("colours", "cell"), [(1, 4), (1, 3), (3, 2)])
def test_channels_are_the_textbook_s(colours, cell):
    image = texture((colours, 9 * cell + 2 * MARGIN, 21 * cell + 2 * MARGIN))
    channels = np.empty((colours + 7, 9, 21), np.uint8)
    aggregate(image, cell, 2.55, channels)
    error = abs(channels - textbook_channels(image, cell, 2.55).clip(0, 255))
    assert error[:colours].max() <= 0.5
    assert error.max() < 0.06 * UNIT
    assert error.mean() < 0.01 * UNIT


@given(st.integers(1, 40), st.integers(1, 70), st.floats(-9, 30), st.floats(0.2, 2), st.booleans())
def test_resampling_without_blur_is_bilinear_with_the_edge_repeated(height, width, x, step, dim):
    source = np.random.default_rng(width).integers(0, 256, (2, height, width), np.uint8)
    out, gains = np.empty((2, 35, 45), np.uint8), np.array([1, 0.5 if dim else 1])
    resample(source, x, -x, step, 0.0, gains, out)
    places = np.mgrid[:35, :45] * step + np.array([-x, x])[:, None, None] - 0.5
    for plane, gain, ours in zip(source, gains, out, strict=True):
        exact = ndimage.map_coordinates(plane.astype(float), places, order=1, mode="nearest")
        assert abs(ours - gain * exact).max() < 3


def test_a_blur_of_one_half_is_the_papers_filter():
    source = np.random.default_rng(0).integers(0, 256, (1, 20, 30), np.uint8)
    out = np.empty_like(source)
    resample(source, 0.5, 0.5, 1.0, 0.5, np.ones(1), out)
    taps = np.array([1, 2, 1]) / 4
    exact = ndimage.convolve(source[0].astype(float), np.outer(taps, taps), mode="nearest")
    assert abs(out[0] - exact).max() <= 1


@pytest.mark.parametrize(
    "feature", [IrAcf(), IrAcf(exact_per_octave=3), Acf(cell=3, span=16, surround=0.2)]
)
def test_a_window_has_the_same_row_in_the_pyramid_in_a_patch_and_alone(feature):
    frame = Frame(scene.image("visible", 2)[:-1, :-3], "visible")
    candidate = SlidingWindow(min_height=35).suited_to(feature)
    for grid in candidate.propose(frame), candidate.near(frame, scene.people(2)):
        view = feature.view(grid)
        assert isinstance(view, PlaneView)
        chosen = np.append(grid.starts[:-1], grid.starts[1:] - 1)
        error = abs(view.take(chosen) - feature.describe(grid.take(chosen)))
        assert error.mean() < 0.02
        assert error.max() <= 3


def test_resampled_scales_are_close_to_exact_ones():
    frame = Frame(texture((1, 200, 200))[0])
    heights = 48 * 2 ** (np.arange(1, 8) / 8)
    regions = Regions(frame, [[80, 50, 120, 50 + height] for height in heights])
    fast, exact = (IrAcf(exact_per_octave=n).describe(regions) for n in (1, 8))
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(fast, exact, strict=True)) > 0.97


def test_a_grid_of_another_span_is_described_box_by_box():
    grid = SlidingWindow(span=3).propose(Frame(scene.image("thermal", 0)))
    rows = IrAcf().view(grid).take(np.arange(5))
    assert np.array_equal(rows, IrAcf().describe(grid.take(np.arange(5))))


def test_the_surround_takes_away_an_offset_in_brightness():
    image = np.dstack([texture((1, 120, 120))[0] // 2] * 3)
    frames = [Frame(cv2.add(image, np.full_like(image, lift)), "visible") for lift in (0, 100)]
    for surround, shift in (0, 100), (0.2, 0):
        dark, light = (
            IrAcf(surround=surround).describe(Regions(frame, [40, 30, 65, 90])) for frame in frames
        )
        assert (light - dark)[0, :128].mean() == pytest.approx(shift, abs=1)


def test_wild_boxes_give_rows():
    wild = [[0, 0, 0, 0], [5, 9, 2, 1], [-1e30, -1e30, 1e30, 1e30], [np.nan, 0, np.inf, 9]]
    for shape in (1, 1), (50, 40):
        rows = IrAcf(surround=1).describe(Regions(Frame(np.ones(shape, np.uint8)), wild))
        assert rows.shape == (4, 8 * 16 * 8)


def test_each_channel_has_a_picture():
    pictures = Acf().explain(Regions(Frame(scene.image("visible", 0), "visible")))
    assert {picture.shape for picture in pictures.values()} == {(scene.HEIGHT, scene.WIDTH)}
    assert len(pictures) == 10
    assert pictures["L"][35, 21] > pictures["L"][35, 100] + 50
