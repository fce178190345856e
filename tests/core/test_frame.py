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


def kelvin(grey):
    noise = np.random.default_rng(0).normal(0, 0.03, grey.shape)
    return (283 + grey * 0.1 + noise).astype(np.float32)


@pytest.mark.parametrize("share", [0.015, 0.1, 1 / 3])
@pytest.mark.parametrize("extreme", [(700, 1100), (520, 530), (150, 200)], ids=str)
@pytest.mark.parametrize(
    "stored",
    [lambda k: k, lambda k: k - 273.15, lambda k: (k * 25).astype(np.uint16)],
    ids=["kelvin", "celsius", "counts"],
)
def test_a_fire_a_furnace_or_the_sky_costs_nothing_elsewhere(share, extreme, stored):
    scene = kelvin(np.vstack([GREY, GREY[::-1]]))
    rows = round(len(scene) * share / (1 - share))
    beside = np.random.default_rng(1).uniform(*extreme, (rows, 160)).astype(np.float32)
    pixels = Frame(stored(np.vstack([scene, beside]))).pixels
    assert np.abs(pixels[:230] - Frame(stored(scene)).pixels[:230].astype(int)).max() <= 3
    assert np.median(pixels[-rows:]) == (255 if extreme[0] > 300 else 0)


def test_a_fire_under_a_cold_sky():
    scene = kelvin(np.vstack([GREY, GREY[::-1]]))
    image = np.vstack([np.full((60, 160), 200), scene, np.full((30, 160), 900)])
    inner = Frame(image).pixels[70:290]
    assert np.abs(inner - Frame(scene).pixels[10:230].astype(int)).max() <= 3


def test_someone_close_by_in_the_snow_is_no_fire():
    image = kelvin(np.zeros((120, 160))) - 25
    image[20:100, 60:90] += np.linspace(35, 48, 80)[:, None]
    person = Frame(image).pixels[22:98, 75].tolist()
    assert person[0] == pytest.approx(187, abs=4)
    assert person[-1] == pytest.approx(253, abs=3)


def test_8_bits_stored_deeper_hold_no_fire():
    dark = GREY // 40
    dark[20:100, 60:90] = np.linspace(150, 255, 80)[:, None]
    assert np.array_equal(Frame(dark * np.uint16(257)).pixels, Frame(dark).pixels)
