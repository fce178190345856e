"""Making a training picture look as if another camera had taken it."""

from functools import cache

import cv2
import numpy as np

from pitviper.types import Array
from pitviper_plugins.network.dice import Dice

_NOISE_SIDE = 512


def retone(picture: Array, dice: Dice) -> Array:
    """An 8-bit picture through a random tone curve, as floats."""
    curve = np.arange(256, dtype=np.float32) / 255
    style = dice.random()
    if style < 0.3:  # plateau equalisation, as most automatic gain controls do it
        counts = cv2.calcHist([picture], [0], None, [256], [0, 256]).ravel()
        equalised = np.cumsum(np.sqrt(counts) + 0.3)
        curve += dice.random() * (equalised / equalised[-1] - curve)
    elif style < 0.55:  # a narrow window, in which people burn out
        black = dice.between(0, 0.8) * cv2.mean(picture)[0] / 255
        white = max(int(picture.max()) / 255, 0.15) * dice.between(0.35, 1)
        curve = ((curve - black) / max(white - black, 0.08)).clip(0, 1)
    curve **= dice.factor(0.6, 1.5)
    if dice.chance(0.4):  # something hotter or colder elsewhere takes up the range
        gain = dice.factor(0.35, 1)
        curve = curve * gain + dice.between(0, 1 - gain)
    return cv2.LUT(picture, curve * 255)


def degrade(picture: Array, dice: Dice) -> Array:
    """Another lens, sensor, codec and polarity, from floats to 8 bits."""
    optics = dice.random()
    if optics < 0.2:
        picture = cv2.GaussianBlur(picture, (5, 5), dice.between(0.5, 1.3))
    elif optics < 0.35:
        picture = picture + dice.between(0.3, 1.5) * (picture - cv2.blur(picture, (5, 5)))
    if dice.chance(0.4):
        picture = picture + noise(picture.shape, dice) * dice.factor(0.5, 7)
    stored = picture.clip(0, 255).astype(np.uint8)
    if dice.chance(0.08):
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(dice.between(25, 80)))
        stored = cv2.imdecode(cv2.imencode(".jpg", stored, quality)[1], cv2.IMREAD_GRAYSCALE)
    return ~stored if dice.chance(0.25) else stored


def lens_cap(shape: tuple[int, int], dice: Dice) -> Array:
    """Nothing but sensor noise, stretched as an empty frame would be."""
    grain = noise(shape, dice)
    if dice.chance(0.4):
        grain = cv2.GaussianBlur(grain, (0, 0), sigma := dice.between(0.5, 2.5)) * (2 * sigma)
    return grain * dice.factor(1, 80) + dice.between(30, 220)


def noise(shape: tuple[int, ...], dice: Dice) -> Array:
    """Unit Gaussian noise, at times with the column stripes of a microbolometer."""
    height, width = shape
    top, left = (int(dice.between(0, _NOISE_SIDE - side)) for side in shape)
    grain = _noise_bank()[top : top + height, left : left + width]
    if dice.chance(0.3):
        return grain + _noise_bank()[left, top : top + width] * dice.between(0.3, 1.2)
    return grain


@cache
def _noise_bank() -> Array:
    return np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE), np.float32)
