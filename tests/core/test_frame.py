import numpy as np
import pytest

from pitviper import Frame, PitviperError
from tests.footage import thermal, visible

GREY = thermal()
CLEAN = Frame(GREY).pixels.astype(int)
COUNTS = GREY * np.uint16(3) + np.uint16(7000)


def error(image):
    return np.abs(Frame(image).pixels - CLEAN)


@pytest.mark.parametrize(
    "image",
    [
        COUNTS,
        COUNTS.astype(">u2"),
        COUNTS.astype(np.int64) - 9000,
        GREY * np.uint16(257),
        GREY * np.float32(0.05) + 280,
        GREY / 255,
        GREY[..., None],
        np.dstack([GREY, np.full_like(GREY, 255)]),
        np.dstack([GREY] * 3),
        np.dstack([COUNTS] * 3),
        np.dstack([GREY / 10 - 5] * 3),
        np.dstack([GREY] * 3 + [np.zeros_like(GREY)]),
        np.asfortranarray(GREY),
    ],
    ids=lambda image: f"{image.dtype}{image.shape[2:]}",
)
def test_every_form_of_a_frame_gives_its_pixels(image):
    before = image.copy()
    assert error(image).max() <= 1
    assert np.array_equal(image, before)


@pytest.mark.parametrize("bad", [0, 16383, 65535, np.nan, np.inf, -1e300])
def test_dead_and_hot_pixels_vanish(bad):
    image = COUNTS.astype(np.uint16 if isinstance(bad, int) else np.float64)
    image[5::17, 3::19] = bad
    assert error(image).mean() < 1


@pytest.mark.parametrize("bad", [0, 16383, np.nan])
@pytest.mark.parametrize("place", [np.s_[:5, :5], np.s_[-2:], np.s_[:, :6]])
def test_dead_clusters_and_borders_leave_the_rest_alone(bad, place):
    image = COUNTS.astype(np.uint16 if isinstance(bad, int) else np.float32)
    image[place] = bad
    assert error(image)[8:-8, 8:].max() <= 2


@pytest.mark.parametrize("band", ["thermal", "visible"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 9), (9, 1, 4)])
@pytest.mark.parametrize("value", [np.uint8(9), np.uint16(0), np.nan, True])
def test_tiny_and_flat_frames(band, shape, value):
    grey = Frame(np.full(shape, value), band).grey
    assert (grey.shape, grey.dtype) == (shape[:2], np.uint8)


def test_8k():
    assert Frame(np.tile(GREY, (36, 48))).pixels.shape == (4320, 7680)


@pytest.mark.parametrize("scale", [np.uint16(257), np.uint16(4), 1 / 255])
def test_a_deep_visible_frame_keeps_its_brightness(scale):
    assert np.abs(Frame(visible() * scale, "visible").pixels - visible().astype(int)).max() <= 1


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((3, 48, 64)), r"not \(3, 48, 64\)"),
        (np.zeros((0, 4)), r"not \(0, 4\)"),
        (np.zeros(5), r"not \(5,\)"),
        (np.full((4, 4), "a"), "real numbers"),
        (np.broadcast_to(0, (9000, 9000)), "limit"),
        (np.broadcast_to(0, (2, 40_000)), "limit"),
    ],
)
def test_what_is_no_image_is_refused(image, cause):
    with pytest.raises(PitviperError, match=cause):
        Frame(image)
