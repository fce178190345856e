"""The state of each band: working, or else dark, saturated, blank, noise, frozen or missing."""

import math
import threading
from dataclasses import dataclass, replace

import cv2
import numpy as np

from pitviper.frame import Frame, Frames, Health
from pitviper.imaging import tone
from pitviper.types import Array, Band

OK, MISSING, FROZEN = "ok", "missing", "frozen"

_SAMPLED_PIXELS = 128 * 96
_BLOCK = 4
# Clarity is the strongest contrast of any block over the grain. Pure noise has about 1, a grainy
# thermal camera 5, and most footage over 12.
_LOST, _CLEAR = 1.6, 3.2
_MIN_GRAIN: dict[Band, float] = {"thermal": 4, "visible": 10}
"""In grey levels or counts. A contrast of a few levels is no picture, however clean."""
_HARMLESS_CLIPPING: dict[Band, float] = {"thermal": 0.04, "visible": 0.25}
"""A share of the pixels. In a photograph the sky clips first; in a thermal frame, people do."""
_MOSTLY_CLIPPED = 0.75
_WHITE = 250

_FROZEN_SECONDS = 0.5
_FROZEN_REPEATS = 4  # a 7.5 Hz core in a 30 Hz stream repeats each picture three times
_MOVEMENT = 0.05
"""A change in a block, as a share of the picture's contrast."""
_SAME_VIEW = 0.8
"""The correlation below which two pictures are of different views."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """One frame's `Health`, with what the next frame is compared to."""

    state: str
    trust: float
    clarity: float
    contrast: float
    sample: Array
    blocks: Array


def assess(frame: Frame) -> Assessment:
    """Judge a frame by itself, from some ten thousand of its pixels."""
    sample = _sample(frame)
    size = [max(1, side // _BLOCK) for side in sample.shape[::-1]]
    whole = sample[: size[1] * _BLOCK, : size[0] * _BLOCK]
    blocks = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
    level, (darkest, brightest) = _median(blocks), cv2.minMaxLoc(blocks)[:2]
    contrast = max(brightest - level, level - darkest)
    rows = sample[::_BLOCK]
    grain = _median(np.abs(rows[:, 1:] - rows[:, :-1])) if rows.shape[1] > 1 else 0
    has_levels = frame.band == "visible" or frame.image.dtype.kind != "f"
    least = _MIN_GRAIN[frame.band] if has_levels else 1e-6 * max(abs(level), 1e-6)
    clarity = contrast / max(grain, least)
    is_deep = frame.band == "thermal" and frame.image.dtype != np.uint8
    clipped = np.count_nonzero(sample >= (sample.max() if is_deep else _WHITE)) / sample.size
    washed_out = _ramp(clipped, _HARMLESS_CLIPPING[frame.band], _MOSTLY_CLIPPED)
    trust = min(_ramp(clarity, _LOST, _CLEAR), 1 - washed_out)
    if trust > 0:
        state = FROZEN if frame.frozen else OK
    elif clarity > _LOST:
        state = "saturated"
    elif grain > least:
        state = "noise"
    else:
        shade = float(tone.to_eight_bits(np.array([level], np.float32))[0]) if is_deep else level
        state = "dark" if shade < 64 else "saturated" if shade > 192 else "blank"
    trust = trust if state == OK else 0
    return Assessment(state, trust, clarity * (1 - clipped), contrast, sample, blocks)


def working(frames: Frames) -> Frames:
    """Only the bands that work or, if none does, the one that shows the most."""
    bands = [band for band, frame in frames.items() if frame.health.state == OK]
    bands = bands or sorted(frames, key=lambda band: frames[band].health.clarity)[-1:]
    return {band: frames[band] for band in bands}


@dataclass
class _Picture:
    """A band's latest picture, and what the other band has seen since it first appeared."""

    health: Assessment
    since: float | None
    first_witness: Assessment | None = None
    last_witness: Assessment | None = None
    repeats: int = 0
    frozen: bool = False

    def is_repeated_by(self, health: Assessment) -> bool:
        # A video codec redraws a frozen picture a little differently at each key frame.
        redrawn = self.frozen and not _moved(self.health, health)
        return redrawn or np.array_equal(self.health.sample, health.sample)

    def is_stale(self, witness: Assessment, time: float | None) -> bool:
        if self.last_witness and not np.array_equal(self.last_witness.sample, witness.sample):
            self.repeats += 1
        self.first_witness, self.last_witness = self.first_witness or witness, witness
        if self.first_witness is witness or not _moved(self.first_witness, witness):
            return False
        if time is not None and self.since is not None:
            return self.frozen or time - self.since >= _FROZEN_SECONDS
        is_late = self.repeats >= _FROZEN_REPEATS
        return self.frozen or is_late or _is_other_view(self.first_witness, witness)


class Monitor:
    """Follows a recording. A band is frozen if it repeats itself while the other sees a change.

    A still scene, or one pair given twice, is thus not a fault.
    """

    def __init__(self) -> None:
        self._pictures: dict[Band, _Picture] = {}
        self._lock = threading.Lock()

    def update_health(self, frames: Frames) -> Frames:
        alone = {band: assess(frame) for band, frame in frames.items()}
        health = {band: Health(a.state, a.trust, a.clarity) for band, a in alone.items()}
        with self._lock:
            for band, frame in frames.items():
                picture = self._pictures.get(band)
                if picture is None or not picture.is_repeated_by(alone[band]):
                    picture = self._pictures[band] = _Picture(alone[band], frame.time)
                witnesses = [h for other, h in alone.items() if other != band and h.state == OK]
                if witnesses and alone[band].state == OK:
                    picture.frozen = picture.is_stale(witnesses[0], frame.time)
                if picture.frozen:
                    health[band] = Health(FROZEN, 0, alone[band].clarity)
        return {band: replace(frame, health=health[band]) for band, frame in frames.items()}


def _sample(frame: Frame) -> Array:
    is_plain = frame.band == "thermal" or frame.image.dtype == np.uint8
    step = max(1, round(math.sqrt(frame.width * frame.height / _SAMPLED_PIXELS)))
    image = (frame.image if is_plain else frame.pixels)[::step, ::step]
    if image.ndim == 3:
        # Green carries most of a photograph's brightness, and may be flat in a thermal palette.
        image = image[..., 1] if frame.band == "visible" else image @ np.full(3, 1 / 3)
    sample = image.astype(np.float32)
    if image.dtype.kind == "f" and not (finite := np.isfinite(sample)).all():
        sample[~finite] = _median(sample[finite]) if finite.any() else 0
    return sample


def _median(values: Array) -> float:
    return float(np.sort(values, axis=None)[values.size // 2])


def _ramp(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`, on a logarithmic scale."""
    return math.log(min(max(value, low), high) / low) / math.log(high / low)


def _moved(before: Assessment, after: Assessment) -> bool:
    if before.blocks.shape != after.blocks.shape:
        return True
    return cv2.norm(before.blocks, after.blocks, cv2.NORM_INF) > _MOVEMENT * before.contrast


def _is_other_view(before: Assessment, after: Assessment) -> bool:
    if before.blocks.shape != after.blocks.shape:
        return True
    return bool(np.corrcoef(before.blocks.ravel(), after.blocks.ravel())[0, 1] < _SAME_VIEW)
