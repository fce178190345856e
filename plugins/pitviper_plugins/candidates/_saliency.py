"""The whole-frame loops of the background model."""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_HALF = np.float32(0.5)
_RESTLESS = np.float32(3)
"""Unrest raises the threshold at most so many times, so nobody can fidget out of sight."""


@kernel(fastmath=True)
def contour_saliency(
    picture: Array,
    difference: Array,
    unrest: Array,
    floor: float,
    times: float,
    slip: float,
    change: Array,
    saliency: Array,
    threshold: Array,
) -> int:
    """Fill `change` with ‖∇(I − B)‖, `saliency` with Eq. 1, and `threshold` with its limit.

    The threshold is the highest of `floor`, `times` the pixel's unrest, and `slip` times the
    background's own gradient. The outermost pixels are left alone. Returns how many
    pixels have changed clearly by losing an edge.
    """
    height, width = picture.shape
    floor32, times32, slip32 = np.float32(floor), np.float32(times), np.float32(slip)
    ceiling = _RESTLESS * floor32
    faded = 0
    for y in range(1, height - 1):
        above, here, below = picture[y - 1], picture[y], picture[y + 1]
        over, level, under = difference[y - 1], difference[y], difference[y + 1]
        usual, changes, saliencies, limits = unrest[y], change[y], saliency[y], threshold[y]
        for x in range(width - 2):
            across, down = here[x + 2] - here[x], below[x + 1] - above[x + 1]
            new_across, new_down = level[x + 2] - level[x], under[x + 1] - over[x + 1]
            old_across, old_down = across - new_across, down - new_down
            seen = _HALF * np.sqrt(across * across + down * down)
            new = _HALF * np.sqrt(new_across * new_across + new_down * new_down)
            old = _HALF * np.sqrt(old_across * old_across + old_down * old_down)
            changes[x + 1], saliencies[x + 1] = new, min(seen, new)
            limits[x + 1] = max(floor32, min(times32 * usual[x + 1], ceiling), slip32 * old)
            faded += (_HALF * new > floor32) & (seen < _HALF * _HALF * new)
    return faded


@kernel(fastmath=True)
def blend(
    planes: tuple[Array, ...], rate: float, unrest_rate: float, gain: float, person: float
) -> None:
    """Learn where `ageing` is 0. Elsewhere add it to `waited`, and give in when that reaches 1.

    Unrest is learned wherever `ageing` is not that of a `person`. The planes are flat.
    """
    background, unrest, waited, difference, change, threshold, ageing = planes
    zero, one = np.float32(0), np.float32(1)
    rate32, unrest_rate32, gain32 = np.float32(rate), np.float32(unrest_rate), np.float32(gain)
    person32 = np.float32(person)
    for i in range(len(background)):
        free = ageing[i] == zero
        age = waited[i] + ageing[i]
        held = zero if age < one else one
        background[i] += (rate32 if free else held) * difference[i]
        waited[i] = zero if free or age >= one else age
        unrest[i] *= gain32
        step = min(change[i], threshold[i]) - unrest[i]
        unrest[i] += (zero if ageing[i] == person32 else unrest_rate32) * step
