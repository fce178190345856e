import numpy as np
import pytest

from pitviper import Sample, boxes
from pitviper_plugins.network.architecture import built_in
from pitviper_plugins.network.augmentation.rng import Rng
from pitviper_plugins.network.training import frame_cache
from pitviper_plugins.network.training.frame_cache import FrameCache
from pitviper_plugins.network.training.sampler import MAX_BOXES, Role, Sampler

PERSON = boxes.as_boxes([200, 100, 240, 200])


def oval():
    y, x = np.indices((300, 400)) + 0.5
    return np.uint8(255) * (((x - 220) / 20) ** 2 + ((y - 150) / 50) ** 2 < 1)


def sampler_of(*samples):
    frames = FrameCache({"": samples}, "thermal", Rng(0))
    return Sampler(frames, built_in("candidate"), Rng(0))


def test_labels_follow_the_picture_however_it_is_turned():
    sampler, fits = sampler_of(Sample("a", {"thermal": oval}, PERSON)), []
    for picture, (box,), _ in (sampler._cut(320, 320, True) for _ in range(300)):
        if box.min() > 2 and box.max() < 318:
            rows, columns = np.nonzero(picture > 127)
            drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            fits.append((np.abs(box - drawn).max(), (box[2] - box[0]) / (box[3] - box[1])))
    errors, aspects = np.array(fits).T
    assert errors.max() < 3
    assert 5 < (aspects > 1.5).sum() < len(fits) / 4


def test_a_crowd_past_the_limit_becomes_an_ignore_region():
    corners = np.mgrid[0:400:14, 0:300:24].reshape(2, -1).T
    crowd = np.hstack([corners, corners + np.array([12, 22])]).astype(float)
    roles = sampler_of(Sample("a", {"thermal": oval}, crowd)).batch(20).labels[..., 4]
    full = roles[(roles == Role.PERSON).sum(axis=1) >= MAX_BOXES - 1]
    assert len(full)
    assert (full[:, -1] == Role.IGNORED).all()


def test_partly_labelled_frames_give_no_background():
    sampler = sampler_of(Sample("a", {"thermal": oval}, PERSON, exhaustive=False))
    assert sampler._cut(320, 320, False).ignored.tolist() == [[0, 0, 320, 320]]


def test_a_small_data_set_and_a_short_recording_get_more_than_their_share():
    def frames(count, sequence=""):
        return [Sample(str(number), {}, sequence=sequence) for number in range(count)]

    small, large, video = (frame_cache.balance(frames(count)).sum() for count in (25, 900, 90_000))
    assert large / small == pytest.approx(6)
    assert video < 1.1 * large
    weights = frame_cache.balance(frames(10, "short") + frames(160, "long"))
    assert weights[10:].sum() / weights[:10].sum() == pytest.approx(4)


def test_data_too_large_for_memory_is_visited_in_shares(monkeypatch):
    monkeypatch.setattr(frame_cache, "MAX_PIXELS", 2 * oval().size)
    read = []
    samples = [
        Sample(name, {"thermal": lambda name=name: read.append(name) or oval()}, size=(400, 300))
        for name in "abcdef"
    ]
    assert not FrameCache({"": samples}, "thermal", Rng(0)).is_whole
    assert len(read) == 2
    for share in range(1, 20):
        FrameCache({"": samples}, "thermal", Rng(share))
    assert set(read) == set("abcdef")
