import numpy as np
import pytest
from pydantic import ValidationError

from pitviper import Frame, PitviperError
from pitviper.testing import parametrize_with_checks, scene
from pitviper_plugins.filters.clahe import Clahe
from pitviper_plugins.filters.crop import Crop
from pitviper_plugins.filters.denoise import Denoise
from pitviper_plugins.filters.rotate import Rotate

METHODS = ["bilateral", "median", "gaussian"]


@parametrize_with_checks(
    [
        Clahe(),
        Crop(box=(40, 5, 500, 120)),
        *(Denoise(method=method) for method in METHODS),
        *(Rotate(degrees=degrees) for degrees in (90, 180, 270, -90)),
    ]
)
def test_conforms(check):
    check()


def test_rotation_is_clockwise_and_keeps_the_depth():
    turned = Rotate(degrees=90).apply(Frame(np.uint16([[1, 2, 3], [4, 5, 6]])))
    assert (turned.tolist(), turned.dtype) == ([[4, 1], [5, 2], [6, 3]], np.uint16)


@pytest.mark.parametrize("band", ["thermal", "visible"])
def test_clahe_brings_out_faint_detail_beside_something_bright(band):
    image = np.random.default_rng(0).integers(40, 50, (320, 320), np.uint8)
    image[:, 240:] = 250
    frame = Frame(image, band)
    assert Clahe().apply(frame)[:, :200].std() > 1.5 * frame.pixels[:, :200].std()


@pytest.mark.parametrize("method", METHODS)
def test_denoising_comes_nearer_to_the_clean_frame(method):
    clean = scene.image("visible", 0)
    noisy = (clean + np.random.default_rng(0).normal(0, 20, clean.shape)).clip(0, 255)
    after = Denoise(method=method).apply(Frame(noisy.astype(np.uint8), "visible"))
    assert np.abs(after - clean.astype(int)).mean() < 0.8 * np.abs(noisy - clean).mean()


def test_a_crop_with_nothing_in_it_is_refused():
    with pytest.raises(ValidationError, match="x1 < x2"):
        Crop(box=(50, 0, 40, 40))
    with pytest.raises(PitviperError, match="outside the frame of 224×160"):
        Crop(box=(300, 0, 400, 40)).apply(Frame(scene.image("thermal", 0)))
