"""Noise to cut pieces from, as drawing it afresh would cost more than the rest of a crop."""

from functools import cache

import cv2
import numpy as np

from pitviper.types import Array
from pitviper_plugins.network.augmentation.rng import Rng

_SIDE = 1280


def grain(shape: tuple[int, ...], rng: Rng) -> Array:
    """Unit Gaussian noise, at times with the column stripes of a microbolometer."""
    noise = _piece(_bank(1), shape, rng)
    if rng.chance(0.3):
        return noise + _piece(_bank(1), (1, shape[1]), rng) * rng.between(0.3, 1.2)
    return noise


def ripples(shape: tuple[int, ...], wavelength: float, rng: Rng) -> Array:
    """Smooth unit noise that changes over about `wavelength` pixels."""
    return _piece(_bank(2 ** round(np.log2(max(wavelength, 2)))), shape, rng)


def _piece(bank: Array, shape: tuple[int, ...], rng: Rng) -> Array:
    top, left = rng.below(_SIDE - shape[0]), rng.below(_SIDE - shape[1])
    return bank[top : top + shape[0], left : left + shape[1]]


@cache
def _bank(wavelength: int) -> Array:
    coarse = Rng(wavelength).standard_normal((_SIDE // wavelength + 1,) * 2, np.float32)
    side = len(coarse) * wavelength
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)
