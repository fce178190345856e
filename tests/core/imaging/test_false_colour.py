import cv2
import matplotlib
import numpy as np
import pytest

from pitviper import Frame, PitviperError, load_dataset
from pitviper.imaging.palettes import NAMES, palette
from pitviper.imaging.reading import list_images, read_image
from tests.footage import likeness, thermal, visible

GREY = Frame(cv2.resize(thermal(), None, fx=2, fy=2)).pixels


def as_jpeg(rgb):
    return cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1])[1], cv2.IMREAD_COLOR)[..., ::-1]


def painted(name):
    return matplotlib.colormaps[name](GREY, bytes=True)[..., :3]


@pytest.mark.parametrize("name", NAMES)
def test_a_listed_palette_is_undone(name):
    rgb = palette(name).round().astype(np.uint8)[GREY]
    assert np.abs(Frame(rgb).pixels - GREY.astype(int)).mean() < 2


@pytest.mark.parametrize(
    "name", ["jet", "turbo", "rainbow", "gist_rainbow_r", "CMRmap", "afmhot", "copper", "bone"]
)
def test_matplotlibs_palettes_under_lettering_and_compression(name):
    rgb = np.ascontiguousarray(painted(name))
    cv2.putText(rgb, "36.5", (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
    rgb[:20, -40:] = 90, 160, 160
    assert likeness(Frame(as_jpeg(rgb)).pixels[24:], GREY[24:]) > 0.95


@pytest.mark.parametrize("scale", [np.uint16(257), 1 / 255])
def test_false_colour_of_other_depths(scale):
    assert np.array_equal(Frame(painted("jet") * scale).pixels, Frame(painted("jet")).pixels)


@pytest.mark.parametrize("paint", [(255, 0, 0), (255, 255, 0), (0, 255, 0)])
@pytest.mark.parametrize("share", [2, 45, 70])
def test_an_isotherm_of_any_size_stays_hot(paint, share):
    rgb, hot = np.dstack([GREY] * 3), np.percentile(GREY, 100 - share) < GREY
    rgb[hot] = paint
    assert Frame(rgb).pixels[hot].min() > 240
    assert np.median(Frame(as_jpeg(rgb)).pixels[hot]) > 220


def test_a_grabbers_colour_cast_is_still_grey():
    noise = np.random.default_rng(0).integers(-1, 2, (*GREY.shape, 3))
    rgb = (GREY[..., None] * 0.9 + [12, 4, 8] + noise).astype(np.uint8)
    assert likeness(Frame(rgb).pixels, GREY) > 0.995


def test_a_photograph_points_to_visible():
    with pytest.raises(PitviperError, match=r"street\.jpg .* --visible"):
        _ = Frame(visible(), name="street.jpg").pixels


def test_real_false_colour_puts_people_above_their_background(data):
    contrasts = []
    for sample in load_dataset(data / "false-colour" / "test"):
        pixels = sample.frame("thermal").pixels
        for x1, y1, x2, y2 in sample.people.clip(0).astype(int):
            contrasts.append(np.percentile(pixels[y1:y2, x1:x2], 80) - np.median(pixels))
    assert len(contrasts) > 10
    assert min(contrasts) > 0


def test_real_photographs_are_refused(data):
    for folder in ("msrs/test/visible", "llvip/test/visible", "pennfudan/images"):
        for path in list_images(data / folder)[::15]:
            with pytest.raises(PitviperError, match="--visible"):
                _ = Frame(read_image(path)).pixels
