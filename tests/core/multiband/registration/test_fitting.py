import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError, boxes
from pitviper.multiband.registration.fitting import fit_people, fit_points
from pitviper.multiband.registration.lenses import transform
from pitviper.multiband.registration.points import read_points

TRUE = np.array([[0.62, -0.015, -70], [0.015, 0.64, 22], [1e-5, -1e-5, 1]])
CORNERS = np.array([[200.0, 50], [1100, 60], [1080, 680], [180, 650]])


def crowd(random, rows):
    """Visible boxes, and thermal ones: each detector is a little off, and misses and invents."""
    count = random.integers(1, 5)
    centres = random.uniform((200, rows[0]), (1100, rows[1]), (count, 2))
    heights = random.uniform(70, 200, (count, 1))
    bands = []
    for middle, tall in ((transform(TRUE, centres), 0.64 * heights), (centres, heights)):
        found = boxes.from_centres(
            middle + 0.5 + random.normal(0, 0.02, (count, 2)) * tall,
            tall * random.normal(1, 0.05, (count, 1)) * (0.4, 1),
        )
        invented = boxes.from_centres(random.uniform(50, 500, (1, 2)), [(30, 80)])
        bands.append(np.vstack([found[random.random(count) < 0.8], invented[: random.integers(2)]]))
    return tuple(bands)


@pytest.mark.parametrize(("rows", "allowed"), [((100, 620), 2), ((340, 380), 8)])
def test_people_give_the_homography_even_along_one_horizon(rows, allowed):
    random = np.random.default_rng(0)
    fit = fit_people([crowd(random, rows) for _ in range(100)], 640)
    assert np.abs(transform(fit.homography, CORNERS) - transform(TRUE, CORNERS)).max() < allowed


def test_unrelated_still_or_empty_footage_is_refused():
    random = np.random.default_rng(0)
    unrelated = [(crowd(random, (340, 380))[0], crowd(random, (340, 380))[1]) for _ in range(100)]
    for sightings in (unrelated, [crowd(random, (100, 600))] * 100, [(boxes.as_boxes(),) * 2]):
        with pytest.raises(PitviperError, match="too few to register by"):
            fit_people(sightings, 640)


def test_four_points_give_the_homography():
    fit = fit_points(transform(TRUE, CORNERS), CORNERS)
    assert np.allclose(fit.homography / fit.homography[2, 2], TRUE, rtol=1e-3, atol=1e-7)


def test_too_few_points_or_one_line_are_refused():
    line = np.array([[0.0, 0], [100, 101], [200, 199], [300, 300], [400, 401]])
    for points, message in ((CORNERS[:3], "at least 4"), (line, "one line")):
        with pytest.raises(PitviperError, match=message):
            fit_points(points, points)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,3,4\n",
        "# corners\n1.5 2 3 4  # the door\n\n",
        "\ufeffthermal_x;thermal_y;visible_x;visible_y\r\n1,5;2;3;4\r\n;;;\r\n",
        'Our rig\nplace,RGB x,RGB y,IR x,IR y\ndoor,"3",4,1.5,2\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "points.csv").write_text(text, "utf-8")
    assert read_points(tmp_path / "points.csv")[0].tolist() == [[1.5, 2, 3, 4]]


@given(text=st.text("0123456789.,;e- \t\n#xy", max_size=60))
def test_any_text_gives_points_or_names_the_line(tmp_path, text):
    (tmp_path / "points.csv").write_text(text)
    try:
        rows, lines = read_points(tmp_path / "points.csv")
    except PitviperError as error:
        assert "points.csv:" in str(error)
    else:
        assert rows.shape == (len(lines), 4)
        assert np.isfinite(rows).all()
