"""The background model, through both recipes that stand on it."""

import cv2
import numpy as np
import pytest

import pitviper
from pitviper import Frame
from pitviper.sample import spread
from tests.plugins.candidates.footage import HEIGHT, WIDTH, are_at, ground, paint, shoot

YARD = ground()


@pytest.fixture(scope="module", params=["sdh-msrc", "fixed-camera"])
def loaded(request):
    return pitviper.load(request.param)


@pytest.fixture
def live(loaded):
    """With no preview, after a few empty frames."""
    loaded.start()
    for seed in range(1000, 1005):
        assert not len(loaded.detect(shoot(YARD, seed)))
    return loaded


def play(detector, frames, min_score=None):
    detector.start(lambda band, count: spread(frames, count))
    return [detector.detect(frame, min_score=min_score) for frame in frames]


@pytest.mark.parametrize("scene", [YARD, np.full_like(YARD, 100)], ids=["textured", "flat"])
def test_an_empty_scene_gives_nothing(loaded, scene):
    frames = [shoot(scene, seed) for seed in range(30)]
    assert not any(map(len, play(loaded, frames)))
    assert not len(loaded.candidate.propose(shoot(scene, 99)))


@pytest.mark.parametrize("contrast", [70, -70])
@pytest.mark.parametrize("scene", [YARD, np.full_like(YARD, 100)], ids=["textured", "flat"])
def test_warm_and_cold_people_are_found_with_no_empty_frame(loaded, scene, contrast):
    places = [(20 + 9 * step, 70) for step in range(12)]
    frames = [shoot(paint(scene, *at, contrast=contrast), at[0]) for at in places]
    assert all(map(are_at, play(loaded, frames), places))


@pytest.mark.parametrize("height", [14, 80])
def test_the_size_of_people_comes_from_the_scene(loaded, height):
    places = [(25 + 9 * step, 66) for step in range(11)]
    frames = [shoot(paint(YARD, *at, height), at[0]) for at in places]
    for found, place in zip(play(loaded, frames, 0), places, strict=True):
        assert are_at(found, place, within=height / 5)
        assert 0.9 * height < found.xyxy[0, 3] - found.xyxy[0, 1] < 1.5 * height


def test_flicker_neither_hides_nor_invents(live):
    random = np.random.default_rng(0)
    for step in range(30):
        # A camera that levels each frame itself, to 8 bits and with some clipping.
        scene = paint(YARD, 20 + 3 * step, 70) + random.normal(0, 2, YARD.shape)
        levelled = (scene - 100) * random.uniform(0.6, 2.2) + random.uniform(80, 150)
        assert are_at(live.detect(levelled.clip(0, 255).astype(np.uint8)), (20 + 3 * step, 70))


def test_someone_who_stands_for_a_minute_is_kept_while_the_scene_drifts(live):
    drift = ground(1) - 100
    for step in range(300):
        scene = paint(YARD + drift * step / 400, 60, 70)
        gain, offset = (1, 0) if step < 150 else (1.6, 300)
        assert are_at(live.detect(shoot(scene, step, gain, offset, time=step / 4)), (60, 70))
    for step in range(300, 305):
        assert not len(live.detect(shoot(YARD + 0.75 * drift, step, time=step / 4)))


def test_what_stays_past_the_patience_becomes_background(live):
    standing = paint(YARD, 60, 70)
    counts = [len(live.detect(shoot(standing, step, time=5.0 * step))) for step in range(70)]
    assert counts[:58] == [1] * 58 and counts[63:] == [0] * 7


@pytest.mark.parametrize("standing", [range(2, 30), range(0, 28)], ids=["arrives", "leaves"])
def test_someone_who_stands_through_most_of_a_recording_is_not_background(loaded, standing):
    frames = [shoot(paint(YARD, 60, 70) if i in standing else YARD, i) for i in range(30)]
    assert [len(found) for found in play(loaded, frames)] == [i in standing for i in range(30)]


def test_someone_in_a_streams_first_frame_leaves_no_ghost(loaded):
    loaded.start()
    path = [*range(40, 100, 4), *range(100, 36, -4)]
    found = [loaded.detect(shoot(paint(YARD, x, 70), step)) for step, x in enumerate(path)]
    assert all(are_at(people, (x, 70)) for people, x in list(zip(found, path, strict=True))[5:])


def test_someone_who_hides_a_post_does_not_erase_it(live):
    for step in range(10):
        live.detect(shoot(paint(YARD, 142, 46, 36, contrast=-30), step))
    assert not any(len(live.detect(shoot(YARD, step))) for step in range(5))


def test_frozen_frames_teach_nothing_and_the_jump_after_them_floods_nothing(live):
    held = shoot(paint(YARD, 60, 70), 0).image
    for step in range(70):
        assert are_at(live.detect(Frame(held, time=5.0 * step, frozen=True)), (60, 70))
    random = np.random.default_rng(1)
    across, down = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(-1, 1, HEIGHT))
    corrected = random.normal(0, 2, WIDTH) + 10 * (across**2 + down**2)
    for step in range(10):
        frame = shoot(paint(YARD, 60, 70) + corrected, step, 1.2, 150, time=350.0 + step)
        assert are_at(live.detect(frame), (60, 70))


@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (200, 150)], ids=["cut", "resized"])
def test_another_view_starts_afresh_and_the_first_is_remembered(live, size):
    other = ground(5, size)[::-1, ::-1]
    assert not any(len(live.detect(shoot(other, step))) for step in range(4))
    assert are_at(live.detect(shoot(paint(other, 80, 60), 4)), (80, 60))
    assert not len(live.detect(np.zeros((HEIGHT, WIDTH), np.uint8)))
    assert are_at(live.detect(shoot(paint(YARD, 60, 70), 5)), (60, 70))


def test_a_shaking_mast_invents_nobody(live):
    random = np.random.default_rng(0)
    for step in range(30):
        shift = np.column_stack([np.eye(2), random.uniform(-0.6, 0.6, 2)])
        shaken = cv2.warpAffine(YARD, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        assert not len(live.detect(shoot(shaken, step)))


def test_a_single_frame_says_why_nobody_is_found(loaded, caplog):
    assert not len(play(loaded, [shoot(paint(YARD, 60, 70), 0)])[0])
    assert "fixed camera" in caplog.text
