import numpy as np
import pytest

from pitviper import Frame, PitviperError
from pitviper.multiband.registration.lenses import distort
from pitviper.multiband.registration.settings import Lens, RegistrationSettings
from pitviper.multiband.registration.warp import Registration

NOISE = np.random.default_rng(0).integers(0, 256, (121, 163, 3), np.uint8)


def warp(homography, image=NOISE, size=(163, 121)):
    registration = Registration(RegistrationSettings(homography=np.array(homography).tolist()))
    return registration.apply(Frame(image, "visible", 7, "name", 1.5), size)


@pytest.mark.parametrize("scale", [1, -3, 1e-4])
def test_the_identity_at_any_scale_changes_nothing(scale):
    warped = warp(scale * np.eye(3))
    assert (warped.image == NOISE).all()
    assert (warped.covered, warped.index, warped.name, warped.time) == (None, 7, "name", 1.5)


def test_a_partial_view_knows_what_it_covers():
    warped = warp([[1, 0, 60], [0, 1, 0], [0, 0, 1]])
    assert (warped.image[:, 60:] == NOISE[:, :-60]).all()
    assert warped.covered[:, 60:].all()
    assert not warped.covered[:, :60].any()
    assert warped.sees(np.array([[10.0, 0, 30, 50], [100, 0, 120, 50]])).tolist() == [False, True]


def test_a_much_larger_image_is_averaged_and_not_sampled():
    warped = warp([[0.25, 0, -0.375], [0, 0.25, -0.375], [0, 0, 1]], size=(40, 30))
    means = NOISE[:120, :160].reshape(30, 4, 40, 4, 3).mean(axis=(1, 3))
    assert np.abs(warped.image - means).max() <= 1


def test_views_that_do_not_meet_are_refused():
    with pytest.raises(PitviperError, match="no overlap"):
        warp([[1, 0, 5000], [0, 1, 0], [0, 0, 1]])


def test_rays_outside_a_lens_field_do_not_fold_back_into_the_picture():
    lens = Lens(matrix=[[100, 0, 0], [0, 100, 0], [0, 0, 1]], distortion=(-0.3, 0, 0, 0))
    inside, outside = distort(lens, np.array([[50.0, 0], [170, 0]]))
    assert np.allclose(inside, (46.25, 0))
    assert np.isnan(outside).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"homography": [[1, 2, 3], [2, 4, 6], [0, 0, 1]]}, "no inverse"),
        ({"homography": np.eye(3).tolist(), "calibration": "a.mat"}, "or else"),
        ({"thermal": "left"}, "of a `calibration`"),
        ({"thermal_lens": {"matrix": np.eye(3).tolist()}}, "One lens alone"),
    ],
)
def test_contradictory_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        RegistrationSettings(**settings)
