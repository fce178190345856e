"""Photometric augmentation: making a crop look as if another camera had taken it."""

import cv2
import numpy as np

from pitviper.types import Array, Boxes
from pitviper_plugins.network.augmentation.noise import grain, ripples
from pitviper_plugins.network.augmentation.rng import Rng

_LEVELS = np.arange(256, dtype=np.float32) / 255
_READABLE = 18
"""The sensor is made coarser only as far as leaves the smallest person this many pixels."""


def retone(picture: Array, rng: Rng) -> Array:
    """An 8-bit picture through a random tone curve."""
    curve, style = _LEVELS, rng.random()
    if style < 0.25:  # plateau equalisation, as most automatic gain controls do it
        counts = cv2.calcHist([picture[::3]], [0], None, [256], [0, 256]).ravel()
        equalised = np.cumsum(np.sqrt(counts) + 0.3)
        curve = curve + rng.random() * (equalised / equalised[-1] - curve)
    elif style < 0.45:  # a narrow window, in which people burn out
        black = rng.between(0, 0.8) * cv2.mean(picture)[0] / 255
        white = max(int(picture.max()) / 255, 0.15) * rng.between(0.45, 1)
        curve = ((curve - black) / max(white - black, 0.12)).clip(0, 1)
    elif style < 0.55:  # a palette that was not quite undone
        knots = np.cumsum(rng.random(7) ** 2 + 0.02)
        curve = np.interp(curve, np.linspace(0, 1, 7), (knots - knots[0]) / np.ptp(knots))
    curve = curve ** rng.log_uniform(0.65, 1.5)
    if rng.chance(0.3):  # something hotter or colder elsewhere takes up the range
        gain = rng.log_uniform(0.35, 1)
        curve = curve * gain + rng.between(0, 1 - gain)
    return cv2.LUT(picture, np.rint(curve * 255).astype(np.uint8))


def cool_clothes(picture: Array, people: Boxes, rng: Rng) -> None:
    """Fade a band of some people towards their surroundings, as a thick coat does."""
    for x1, y1, x2, y2 in people.clip(0).astype(int).tolist():
        patch = picture[y1:y2, x1:x2]
        if len(patch) < 30 or not patch.size or rng.chance(0.5):
            continue
        top = rng.between(0.12, 0.2)
        bottom = top + rng.between(0.3, 0.65)
        knots = [top - 0.02, top + 0.02, bottom - 0.03, bottom + 0.03]
        fade = np.interp(np.linspace(0, 1, len(patch)), knots, [0, 1, 1, 0])[:, None]
        behind = float(np.median(patch[:, [0, -1]]))
        patch[:] = patch - rng.between(0.4, 0.9) * fade * np.maximum(patch - behind, 0)


def degrade(picture: Array, smallest: float, rng: Rng) -> Array:
    """Another lens, sensor, codec and polarity. `smallest` is the size of the smallest person."""
    size = picture.shape[::-1]
    if smallest > 1.4 * _READABLE and rng.chance(0.3):  # a small sensor, whose picture is enlarged
        factor = rng.log_uniform(1.4, min(smallest / _READABLE, 6))
        picture = cv2.resize(
            cv2.blur(picture, (int(factor),) * 2), None, fx=1 / factor, fy=1 / factor
        )
    optics = rng.random()
    if optics < 0.2:
        picture = cv2.GaussianBlur(picture, (5, 5), rng.between(0.4, min(0.4 + smallest / 40, 1.4)))
    elif optics < 0.35:  # detail enhancement, with its halos
        amount, radius = rng.between(0.3, 1.5), 3 + 2 * rng.below(4)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (radius,) * 2), -amount, 0)
    if rng.chance(0.4):
        noise = grain(picture.shape, rng)
        picture = cv2.addWeighted(picture, 1, noise, rng.log_uniform(0.5, 7), 0, dtype=cv2.CV_8U)
    if picture.shape != size[::-1]:
        smooth = rng.chance(0.85)
        picture = cv2.resize(
            picture, size, interpolation=cv2.INTER_CUBIC if smooth else cv2.INTER_NEAREST_EXACT
        )
    if rng.chance(0.04):
        picture = picture & (255 << 2 + rng.below(3) & 255)
    if rng.chance(0.1):
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.between(25, 80)))
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_GRAYSCALE)
    return ~picture if rng.chance(0.2) else picture


def lens_cap(shape: tuple[int, int], rng: Rng) -> Array:
    """Nothing but sensor noise, stretched as an empty frame would be."""
    noise = ripples(shape, rng.between(2, 8), rng) if rng.chance(0.4) else grain(shape, rng)
    return (noise * rng.log_uniform(1, 80) + rng.between(30, 220)).clip(0, 255).astype(np.uint8)
