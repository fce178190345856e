"""Colour, gradient magnitude and six orientations, averaged over cells.

The image streams through row by row. Each loop is short and on 16-bit numbers, so that LLVM
vectorises it and its rows stay in the first-level cache.
"""

import numpy as np
from numpy import float32, int16, uint16

from pitviper import kernel
from pitviper.types import Array

MARGIN = 6
"""Pixels needed around the cells: one for the gradient, and five to normalise it."""
GRADIENT_CHANNELS = 7
UNIT = 128
"""The stored value of a normalised magnitude of 1."""

_RING = 11
_LANES = 32
_ROOT_3 = float32(3**0.5)
_QUARTERS = float32(4)
# The two passes of the triangle filter weigh 36 each, and five bits are dropped between them.
_TRIANGLE_GAIN = float32(4 * 36 * 36 / 32)


@kernel(_nrt=False)
def _gradients(image: Array, y: int, across: Array, down: Array, length: Array) -> None:
    """Central differences about row `y + 1` in the strongest plane; their length in quarters."""
    width = image.shape[2] - 2
    above, row, below = image[0, y], image[0, y + 1], image[0, y + 2]
    for x in range(width):
        across[x] = int16(row[x + 2]) - int16(row[x])
        down[x] = int16(below[x + 1]) - int16(above[x + 1])
    for plane in range(1, len(image)):
        above, row, below = image[plane, y], image[plane, y + 1], image[plane, y + 2]
        for x in range(width):
            dx = float32(row[x + 2]) - float32(row[x])
            dy = float32(below[x + 1]) - float32(above[x + 1])
            best_x, best_y = float32(across[x]), float32(down[x])
            stronger = dx * dx + dy * dy > best_x * best_x + best_y * best_y
            across[x] = int16(dx if stronger else best_x)
            down[x] = int16(dy if stronger else best_y)
    for x in range(len(length)):
        dx, dy = float32(across[x]), float32(down[x])
        length[x] = int16(np.sqrt(dx * dx + dy * dy) * _QUARTERS + float32(0.5))


@kernel(_nrt=False)
def _triangle(ring: Array, y: int, column: Array, around: Array) -> None:
    """The ring's rows from `y` on, under a triangle of radius 5 in both directions."""
    a, b, c, d = ring[y % 11], ring[(y + 1) % 11], ring[(y + 2) % 11], ring[(y + 3) % 11]
    e, f, g, h = ring[(y + 4) % 11], ring[(y + 5) % 11], ring[(y + 6) % 11], ring[(y + 7) % 11]
    i, j, k = ring[(y + 8) % 11], ring[(y + 9) % 11], ring[(y + 10) % 11]
    for x in range(len(column)):
        outer = a[x] + k[x] + 2 * (b[x] + j[x]) + 3 * (c[x] + i[x])
        inner = 4 * (d[x] + h[x]) + 5 * (e[x] + g[x]) + 6 * f[x]
        column[x] = uint16(outer + inner + 16) >> uint16(5)
    for x in range(len(around)):
        total = 0
        for tap in range(11):
            total += (6 - abs(tap - 5)) * column[x + tap]
        around[x] = total


@kernel(_nrt=False)
def _normalise(
    across: Array, down: Array, length: Array, around: Array, floor: float, parts: Array
) -> None:
    """The normalised magnitude, then its x and y, then those times the root of 3."""
    magnitude, dx, dy, long_dx, long_dy = parts[0], parts[1], parts[2], parts[3], parts[4]
    offset = float32(floor) * _TRIANGLE_GAIN
    for x in range(len(around)):
        scale = float32(UNIT) * _TRIANGLE_GAIN / (float32(around[x]) + offset)
        unit_x, unit_y = float32(across[x + 5]) * scale, float32(down[x + 5]) * scale
        magnitude[x] = int16(float32(length[x + 5]) * scale * float32(0.25))
        dx[x], long_dx[x] = int16(unit_x), int16(unit_x * _ROOT_3)
        dy[x], long_dy[x] = int16(unit_y), int16(unit_y * _ROOT_3)


@kernel(inline="always")
def _share(magnitude: int, off_axis: int) -> int16:
    """A bin's share of a gradient whose component across the bin is half of `off_axis`.

    1 - 2 |sin(angle)| falls from 1 to 0 over 30°, within 0.02 of a straight line, so no angle
    has to be worked out.
    """
    return max(int16(magnitude - int16(abs(int16(off_axis)))), int16(0))


@kernel(_nrt=False)
def _vote(parts: Array, sums: Array) -> None:
    magnitude, dx, dy = parts[0], parts[1], parts[2]
    total, at_0, at_90 = sums[0], sums[1], sums[4]
    for x in range(len(magnitude)):
        total[x] += magnitude[x]
        at_0[x] += _share(magnitude[x], 2 * dy[x])
        at_90[x] += _share(magnitude[x], 2 * dx[x])
    for turn in range(2):
        p, q = parts[1 + 2 * turn], parts[4 - 2 * turn]
        rising, falling = sums[2 + turn], sums[6 - turn]
        for x in range(len(magnitude)):
            rising[x] += _share(magnitude[x], p[x] - q[x])
            falling[x] += _share(magnitude[x], p[x] + q[x])


@kernel(inline="always")
def _average(sums: Array, cell: int, out: Array) -> None:
    share = float32(1 / cell**2)
    for x in range(len(out)):
        total = 0
        for tap in range(cell):
            total += sums[cell * x + tap]
        out[x] = np.int32(min(float32(np.int32(total)) * share + float32(0.5), float32(255)))


@kernel(_nrt=False)
def _flush(sums: Array, cell: int, out: Array, row: int) -> None:
    for channel in range(len(out)):
        # With a constant cell, the strided loads become shuffles.
        if cell == 4:
            _average(sums[channel], 4, out[channel, row])
        elif cell == 3:
            _average(sums[channel], 3, out[channel, row])
        else:
            _average(sums[channel], 2, out[channel, row])
        line = sums[channel]
        for x in range(len(line)):
            line[x] = 0


@kernel(_nrt=False)
def _add_colours(image: Array, y: int, sums: Array) -> None:
    for plane in range(len(image)):
        row, total = image[plane, y], sums[plane]
        for x in range(image.shape[2] - 2 * MARGIN):
            total[x] += row[x + MARGIN]


@kernel
def aggregate(image: Array, cell: int, floor: float, out: Array) -> None:
    """Fill `out` (K + 7, H, W) from `image` (K, H * cell + 12, W * cell + 12); `cell` is 2 to 4.

    A magnitude is divided by the mean magnitude around it plus `floor`, in grey levels over two
    pixels.
    """
    colours = len(image)
    # Whole vectors, so that no loop ends in a scalar tail.
    width = -(-out.shape[2] * cell // _LANES) * _LANES
    ring = np.zeros((3, _RING, width + _LANES), np.int16)
    across, down, length = ring[0], ring[1], ring[2]
    column, around = np.empty(width + _LANES, np.uint16), np.empty(width, np.uint16)
    parts = np.empty((5, width), np.int16)
    sums = np.zeros((len(out), width), np.uint16)
    gradient_sums = sums[colours:]
    for y in range(image.shape[1] - 2):
        _gradients(image, y, across[y % _RING], down[y % _RING], length[y % _RING])
        row = y - _RING + 1
        if row >= 0:
            middle = (y - 5) % _RING
            _triangle(length, row, column, around)
            _normalise(across[middle], down[middle], length[middle], around, floor, parts)
            _vote(parts, gradient_sums)
            _add_colours(image, row + MARGIN, sums)
            if row % cell == cell - 1:
                _flush(sums, cell, out, row // cell)
