import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pitviper import Frame, load_dataset
from pitviper.evaluation.degrade import Degradation
from pitviper.multiband.health import Monitor, assess, working
from pitviper.testing import scene
from pitviper.types import BANDS
from tests import rigs


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("fault", ["dark", "saturated", "noise"])
def test_each_fault_is_named_from_one_frame(band, fault):
    spoiled = Degradation(band, fault).spoil(rigs.frames()[band])
    health = assess(Frame(spoiled, band))
    assert (health.state, health.trust) == (fault, 0)


@pytest.mark.parametrize(
    ("level", "state"),
    [
        (np.uint8(0), "dark"),
        (np.uint8(128), "blank"),
        (np.uint8(255), "saturated"),
        (np.uint16(16383), "saturated"),
        (np.float32("nan"), "dark"),
    ],
)
def test_a_flat_frame_is_named_by_its_level(level, state):
    assert assess(Frame(np.full((48, 64), level))).state == state


def test_one_small_person_on_an_empty_ground_is_a_working_camera_at_any_depth():
    image = np.random.default_rng(0).normal(20, 1, (512, 640))
    image[200:240, 300:316] += 40
    counts = (image + 8000).astype(np.uint16)
    counts[0, 0] = 0
    celsius = (image / 40 + 20).astype(np.float32)
    celsius[:9] = np.nan
    assert [assess(Frame(i)).trust for i in (image.astype(np.uint8), counts, celsius)] == [1, 1, 1]


def test_trust_falls_as_noise_grows():
    frame = rigs.frames()["thermal"]
    trusts = [
        assess(Frame(Degradation("thermal", "noise", n).spoil(frame))).trust for n in (5, 120)
    ]
    assert 1 == trusts[0] > trusts[1] > 0


@given(
    st.sampled_from(BANDS),
    arrays.arrays(
        st.sampled_from([np.uint8, np.uint16, np.int32, np.float16]),
        arrays.array_shapes(min_dims=2, max_dims=2, max_side=9),
    ),
)
def test_any_image_has_a_trust(band, image):
    assert 0 <= assess(Frame(image, band)).trust <= 1


def test_with_no_working_band_the_one_that_shows_the_most_is_kept():
    frames = {
        "thermal": Frame(np.zeros((40, 40), np.uint8)),
        "visible": Frame(scene.image("visible", 0) // 16, "visible"),
    }
    assert list(working(Monitor().update_health(frames))) == ["visible"]


def film(step):
    """A person walks slowly before a detailed scene."""
    image = cv2.resize(np.random.default_rng(0).integers(0, 200, (8, 8), np.uint8), (224, 160))
    image[50:110, 2 * step : 2 * step + 24] = 255
    return image


def thermal_states(shown, rate=30):
    monitor = Monitor()
    return [
        monitor.update_health(
            {
                b: Frame(film(s), b, time=rate and n / rate)
                for b, s in zip(BANDS, steps, strict=True)
            }
        )["thermal"].health.state
        for n, steps in enumerate(shown)
    ]


@pytest.mark.parametrize(("rate", "delay"), [(30, 15), (None, 4)])
def test_a_freeze_is_noticed_within_half_a_second_and_its_end_at_once(rate, delay):
    states = thermal_states([(0 if n < 40 else n, n) for n in range(45)], rate)
    assert states == ["ok"] * delay + ["frozen"] * (40 - delay) + ["ok"] * 5


@pytest.mark.parametrize("rate", [30, None])
def test_a_slow_core_or_a_still_scene_is_no_freeze(rate):
    assert set(thermal_states([(n // 4 * 4, n) for n in range(40)], rate)) == {"ok"}
    assert set(thermal_states([(0, 0)] * 40, rate)) == {"ok"}


def test_a_frame_that_its_sensor_marks_is_frozen_at_once():
    assert assess(Frame(film(0), frozen=True)).state == "frozen"


@pytest.mark.parametrize("name", ["msrs/train", "llvip/train", "flir/train", "osu"])
def test_real_footage_works_by_day_and_night(data, name):
    samples = load_dataset(data / name)
    for sample in samples[:: len(samples) // 12]:
        assert {assess(frame).state for frame in sample.frames(BANDS).values()} == {"ok"}
