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
# How far above (1) or below (-1) its median a scene may reach: in spreads of its commonest values,
# and in steps of its noise, whichever is further. Saturating people costs far more than squeezing
# them, so the warm side is generous. No frame that would fit in 8 bits has anything this far out.
_SCENE_REACH = {1: (12, 400), -1: (6, 128)}
_FAR_OUT = 2.5
# In kelvin and in cameras' counts, no person reads this many times what the scene does.
_NO_PERSON = 1.25
_COMMONEST = 0.6
_BLURRED_EDGE = np.ones((11, 11), np.uint8)


def stretch(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Map a single-channel image onto 0..255, whatever its depth, gain and offset.

    8-bit images are stretched too, so a scene gives the same pixels however it was stored.
    Dead, hot and NaN pixels take the value of their neighbours. A fire, a furnace or a cold sky
    in up to a third of a deep frame turns white or black, and leaves the levels to the scene.
    """
    if image.dtype not in (np.uint8, np.uint16):
        image = _finite(image)
    smooth = cv2.medianBlur(image, 3)
    sample = _sorted(_grid(smooth))
    low, high = _useful_range(smooth, sample)
    if image.dtype != np.uint8:
        low, high = _without_extremes(image, smooth, sample, low, high)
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


def _grid(image: NDArray[Any]) -> NDArray[Any]:
    step = max(1, int((image.size / _SAMPLED_PIXELS) ** 0.5))
    return image[::step, ::step]


def _sorted(values: NDArray[Any]) -> NDArray[np.float32]:
    return np.sort(values.astype(np.float32), axis=None)


def _without_extremes(
    image: NDArray[Any], smooth: NDArray[Any], sample: NDArray[Any], low: float, high: float
) -> tuple[float, float]:
    """The range of the scene alone, if over 1% of the frame lies far outside it."""
    middle, tail = float(sample[len(sample) // 2]), len(sample) // 100
    common = int(_COMMONEST * len(sample))
    spread = float((sample[common:] - sample[: len(sample) - common]).min())
    ends = {-1: (low, float(sample[tail]))}
    if high > _NO_PERSON * middle:
        ends[1] = high, float(sample[-1 - tail])
    bounds = []
    for side, values in ends.items():
        spreads, steps = _SCENE_REACH[side]
        furthest, percentile = (side * (value - middle) for value in values)
        if furthest > _FAR_OUT * spreads * spread and percentile > spreads * spread:
            reach = max(spreads * spread, steps * _noise(image, smooth, sample))
            if furthest > _FAR_OUT * reach and percentile > reach:
                bounds.append((np.greater if side > 0 else np.less, middle + side * reach))
    if not bounds:
        return low, high
    outside = np.logical_or.reduce([beyond(smooth, bound) for beyond, bound in bounds])
    scene = smooth.copy()
    scene[cv2.dilate(outside.view(np.uint8), _BLURRED_EDGE).view(bool)] = middle
    darkest, brightest = _useful_range(scene, _sorted(_grid(scene)))
    return (darkest, brightest) if darkest < brightest else (low, high)


def _noise(image: NDArray[Any], smooth: NDArray[Any], sample: NDArray[Any]) -> float:
    """The typical noise of a pixel, or the step between values if that is larger."""
    gaps = np.diff(sample)
    residuals = _sorted(cv2.absdiff(_grid(image), _grid(smooth)))
    return max(float(residuals[len(residuals) // 2]), gaps[gaps > 0].min(initial=np.inf))


def _useful_range(smooth: NDArray[Any], sample: NDArray[Any]) -> tuple[float, float]:
    darkest, brightest = cv2.minMaxLoc(smooth)[:2]
    if smooth.dtype != np.uint8 and (darkest in _NO_READING or brightest in _NO_READING):
        readings = smooth[(smooth != darkest) | (darkest not in _NO_READING)]
        readings = readings[(readings != brightest) | (brightest not in _NO_READING)]
        if readings.size > smooth.size / 4:
            low, high = float(readings.min()), float(readings.max())
            if 0 < high - low < max(low - darkest, brightest - high):
                fewer = readings[:: 1 + readings.size // _SAMPLED_PIXELS]
                return _within_reach(_sorted(fewer), low, high)
    return _within_reach(sample, darkest, brightest)


def _within_reach(sample: NDArray[Any], darkest: float, brightest: float) -> tuple[float, float]:
    tail = len(sample) // 100
    low, high = float(sample[tail]), float(sample[-1 - tail])
    if high == low:
        return darkest, brightest
    reach = _REACH * (high - low)
    return max(darkest, low - reach), min(brightest, high + reach)
