import numpy as np
import pytest

from pitviper import PitviperError
from pitviper.evaluation.degrade import Degradation, degraded
from pitviper.testing import scene


def images(fault, band="visible"):
    return [sample.frame(band).image for sample in degraded(scene.samples(), [fault])]


def test_faults_do_what_they_say_to_one_band_only():
    assert images("visible=dark")[0].max() < 12
    assert (images("visible=saturated")[0] == 255).mean() > 0.9
    assert (
        abs(np.corrcoef(images("visible=noise")[0].flat, scene.image("visible", 0).flat)[0, 1])
        < 0.02
    )
    assert (images("visible=frozen")[5] == scene.image("visible", 0)).all()
    assert (images("visible=shift:8")[1][:, 8:] == scene.image("visible", 1)[:, :-8]).all()
    assert (images("visible=dark", "thermal")[1] == scene.image("thermal", 1)).all()
    assert list(degraded(scene.samples(), ["thermal=missing"])[0].images) == ["visible"]


def test_noise_differs_between_frames_and_not_between_runs():
    first, again = images("visible=noise"), images("visible=noise")
    assert np.array_equal(first, again)
    assert not np.array_equal(first[0], first[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dark", "BAND=FAULT"),
        ("visible=drak", "Did you mean 'dark'"),
        ("visible=shift", "shift:N"),
        ("visible=shift:nan", "shift:N"),
        ("thermal=frozen:2", "no amount"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(PitviperError, match=message):
        Degradation.parse(text)
