"""The one step that takes a frame from its native depth to 8 bits."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# The range reaches at most this many spans past the central 98% of the pixels, so that the sun or
# an exhaust pipe cannot squeeze the rest of the scene into a few grey levels.
_REACH = 3.0
_SAMPLED_PIXELS = 4096
# What dead clusters and empty borders hold. Far from the scene's values, they set no range.
_NO_READING = (0, 16383, 65535, -9999, -32768)
_ABSURD = 1e30


def stretch(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Map a single-channel image onto 0..255, whatever its depth, gain and offset.

    8-bit images are stretched too, so a scene gives the same pixels however it was stored.
    Dead, hot and NaN pixels take the value of their neighbours.
    """
    if image.dtype not in (np.uint8, np.uint16):
        image = _finite(image)
    smooth = cv2.medianBlur(image, 3)
    low, high = _useful_range(smooth)
    if high <= low:
        return np.zeros(image.shape, np.uint8)
    margin = (high - low) / 2
    darkest, brightest = cv2.minMaxLoc(image)[:2]
    if darkest < low - margin or brightest > high + margin:
        image = np.where((image < low - margin) | (image > high + margin), smooth, image)
    gain = 255 / (high - low)
    # The nudge settles exact halves the same way at every depth.
    stretched = cv2.addWeighted(image, gain, image, 0, 0.002 - low * gain, dtype=cv2.CV_8U)
    return np.asarray(stretched, np.uint8)


def to_eight_bits(colour: NDArray[Any]) -> NDArray[np.uint8]:
    """Bring a visible image to 8 bits without brightening it: a dark frame stays dark."""
    if colour.dtype == np.uint8:
        return colour
    values = np.nan_to_num(colour.astype(np.float32), posinf=0, neginf=0)
    brightest = float(values.max())
    whites = (1, 255, 1023, 4095, 16383) if colour.dtype.kind == "f" else (255, 1023, 4095, 16383)
    # Resampling lets floats overshoot their nominal white a little.
    slack = 1.5 if colour.dtype.kind == "f" else 1
    white = next((w for w in whites if brightest <= w * slack), max(brightest, 65535))
    return np.asarray(np.rint(values * (255 / white)).clip(0, 255), np.uint8)


def _finite(image: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        values = image.astype(np.float32, copy=False)
    if values.min() > -_ABSURD and values.max() < _ABSURD:
        return values
    holes = ~(np.abs(values) < _ABSURD)
    if holes.all():
        return np.zeros_like(values)
    values = np.where(holes, np.median(values[~holes]), values)
    return np.where(holes, cv2.medianBlur(values, 3), values)


def _useful_range(smooth: NDArray[Any]) -> tuple[float, float]:
    darkest, brightest = cv2.minMaxLoc(smooth)[:2]
    if smooth.dtype != np.uint8 and (darkest in _NO_READING or brightest in _NO_READING):
        readings = smooth[(smooth != darkest) | (darkest not in _NO_READING)]
        readings = readings[(readings != brightest) | (brightest not in _NO_READING)]
        if readings.size > smooth.size / 4:
            low, high = float(readings.min()), float(readings.max())
            if 0 < high - low < max(low - darkest, brightest - high):
                return _within_reach(readings[:: 1 + readings.size // _SAMPLED_PIXELS], low, high)
    step = max(1, int((smooth.size / _SAMPLED_PIXELS) ** 0.5))
    return _within_reach(smooth[::step, ::step], darkest, brightest)


def _within_reach(sample: NDArray[Any], darkest: float, brightest: float) -> tuple[float, float]:
    sample = np.sort(sample.astype(np.float32), axis=None)
    tail = len(sample) // 100
    low, high = float(sample[tail]), float(sample[-1 - tail])
    if high == low:
        return darkest, brightest
    reach = _REACH * (high - low)
    return max(darkest, low - reach), min(brightest, high + reach)
