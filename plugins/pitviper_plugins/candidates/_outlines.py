"""The inner loops that turn contours into silhouettes."""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_HALO = 0.7
"""Some sensors ring a body with the opposite sign: up to this share of its blurred contrast."""
_HALO_REACH = 9
_OUTLINE = 0.32
"""An outline runs at this share of the highest contrast nearby, so that a faint person keeps
their shape beside a bright one."""
_NEARBY = 3
_OF_PEAK = 0.15
_OPPOSITE = 0.7
"""How much a part of the opposite sign counts: an umbrella, or a coat in the sun."""


@kernel
def fuse(parts: Array, reach: Array) -> Array:
    """Join rectangles that overlap, or whose centres are within the `reach` of either."""
    parts, reach, count = parts.copy(), reach.copy(), len(parts)
    joined = True
    while joined:
        joined, first = False, 0
        while first < count:
            for second in range(count - 1, first, -1):
                a, b = parts[first], parts[second]
                across, down = a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3]
                limit = max(reach[first], reach[second])
                near = across * across + down * down <= 4 * limit * limit
                if near or (a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]):
                    count -= 1
                    for side in range(4):
                        a[side] = min(a[side], b[side]) if side < 2 else max(a[side], b[side])
                        b[side] = parts[count, side]
                    reach[first], reach[second], joined = limit, reach[count], True
            first += 1
    return parts[:count]


@kernel(fastmath=True)
def silhouette(patch: Array, ground: float, least: float) -> tuple[Array, Array]:
    """From 0 to 1, how surely each pixel of a difference is body; and the same for the stronger
    sign alone. `ground` is the difference round it, and `least` the lowest outline."""
    height, width = patch.shape
    balance = 0.0
    for value in patch.ravel():
        balance += (value - ground) * abs(value - ground)
    sign, peak = 1.0 if balance >= 0 else -1.0, 0.0
    main, cover = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    sums = np.zeros((height + 1, width + 1))
    for y in range(height):
        running = 0.0
        for x in range(width):
            main[y, x] = sign * (patch[y, x] - ground)
            running += max(main[y, x], 0.0)
            sums[y + 1, x + 1], peak = sums[y, x + 1] + running, max(peak, main[y, x])
    for y in range(height):
        top, bottom = max(y - _HALO_REACH, 0), min(y + _HALO_REACH + 1, height)
        for x in range(width):
            left, right = max(x - _HALO_REACH, 0), min(x + _HALO_REACH + 1, width)
            glow = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
            cover[y, x] = -main[y, x] - _HALO * glow / ((bottom - top) * (right - left))
    least = max(least, _OF_PEAK * peak)
    _outline(main, least)
    _outline(cover, least)
    for y in range(height):
        for x in range(width):
            cover[y, x] = max(main[y, x], _OPPOSITE * cover[y, x])
    return cover, main


@kernel(fastmath=True)
def _outline(contrast: Array, least: float) -> None:
    """Turn contrast into a value that passes one half at the outline."""
    height, width = contrast.shape
    highest = np.zeros((height, width + 2 * _NEARBY), np.float32)
    for y in range(height):
        for row in range(max(y - _NEARBY, 0), min(y + _NEARBY + 1, height)):
            for x in range(width):
                highest[y, x + _NEARBY] = max(highest[y, x + _NEARBY], contrast[row, x])
    for y in range(height):
        for x in range(width):
            nearby = highest[y, x]
            for step in range(1, 2 * _NEARBY + 1):
                nearby = max(nearby, highest[y, x + step])
            share = contrast[y, x] / max(_OUTLINE * nearby, least)
            contrast[y, x] = min(max(share - 0.5, 0.0), 1.0)
