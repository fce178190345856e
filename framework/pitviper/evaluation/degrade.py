"""Spoiling one camera's pictures on purpose, to see what a detector makes of a failure."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from pitviper.errors import PitviperError, suggest
from pitviper.frame import Frame
from pitviper.sample import Sample
from pitviper.types import BANDS, Array, Band

# For each fault, the least and the most that may follow the colon.
_AMOUNTS: dict[str, tuple[float, float] | None] = {
    "dark": (0, 1),
    "saturated": (0, 1),
    "noise": (0, 1000),
    "frozen": None,
    "missing": None,
    "shift": (-1000, 1000),
}
_LIGHT_LEFT = 0.02
_READ_NOISE = 1.5
_CLIPPED_SHARE = 0.95
_GLARE = 16


@dataclass(frozen=True)
class Degradation:
    """One fault of one band."""

    band: Band
    fault: str
    amount: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Degradation":
        """From `BAND=FAULT` or `BAND=FAULT:AMOUNT`."""
        name, _, rest = text.lower().replace(" ", "").partition("=")
        fault, colon, number = rest.partition(":")
        bands = [band for band in BANDS if band == name]
        if not bands or not fault:
            raise PitviperError(
                f"--degrade {text}: give BAND=FAULT, where BAND is thermal or visible, as in "
                "thermal=saturated or visible=shift:8."
            )
        if fault not in _AMOUNTS:
            raise PitviperError(f"--degrade {text}: unknown fault. {suggest(fault, _AMOUNTS)}")
        if not colon and fault != "shift":
            return cls(bands[0], fault)
        if (bounds := _AMOUNTS[fault]) is None:
            raise PitviperError(f"--degrade {text}: {fault} takes no amount.")
        try:
            amount = float(number)
        except ValueError:
            amount = math.nan
        if not bounds[0] <= amount <= bounds[1]:
            raise PitviperError(
                f"--degrade {text}: write {fault}:N, with N from {bounds[0]} to {bounds[1]}."
            )
        return cls(bands[0], fault, amount)

    def apply(self, samples: Iterable[Sample]) -> list[Sample]:
        """The samples with this fault. A frozen camera repeats its recording's first picture."""
        spoiled = []
        firsts: dict[str, Sample] = {}
        for sample in samples:
            images = dict(sample.images)
            if self.fault == "missing":
                images.pop(self.band, None)
            elif self.band in images and self.fault == "frozen":
                images[self.band] = firsts.setdefault(sample.sequence, sample).images[self.band]
            elif self.band in images:
                images[self.band] = partial(self._read, sample)
            spoiled.append(replace(sample, images=images))
        return spoiled

    def spoil(self, frame: Frame, seed: int = 0) -> Array:
        """The frame's image made dark, saturated, noisy or shifted."""
        if self.fault == "shift":
            to_right = np.array([[1, 0, self.amount], [0, 1, 0]], np.float64)
            size = frame.size
            return cv2.warpAffine(frame.pixels, to_right, size, borderMode=cv2.BORDER_REPLICATE)
        rng, pixels = np.random.default_rng(seed), frame.pixels.astype(np.float32)
        if self.fault == "saturated":
            clipped = _CLIPPED_SHARE if self.amount is None else self.amount
            white = float(np.quantile(frame.grey, 1 - clipped))
            pixels = (pixels + _GLARE) * (255 / (white + _GLARE))
        elif self.fault == "dark":
            pixels *= _LIGHT_LEFT if self.amount is None else self.amount
            pixels += _READ_NOISE * rng.standard_normal(pixels.shape, np.float32)
        elif self.amount is None:
            return rng.integers(0, 256, pixels.shape, np.uint8)
        else:
            pixels += self.amount * rng.standard_normal(pixels.shape, np.float32)
        return np.rint(pixels).clip(0, 255).astype(np.uint8)

    def _read(self, sample: Sample) -> Array:
        seed = zlib.crc32(ascii((sample.name, self.band)).encode())
        return self.spoil(sample.frame(self.band), seed)


def degraded(samples: Sequence[Sample], faults: Iterable[str]) -> Sequence[Sample]:
    """The samples with each fault of `--degrade`, the same on every run. Labels do not change."""
    for degradation in [Degradation.parse(text) for text in faults]:
        if not any(degradation.band in sample.images for sample in samples):
            raise PitviperError(f"--degrade: the data set has no {degradation.band} images.")
        samples = degradation.apply(samples)
    return samples
