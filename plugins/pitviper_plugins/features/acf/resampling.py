"""Resampling 8-bit planes at any step and offset, with the same blur at every phase."""

import numpy as np
from numpy import uint16, uint32

from pitviper.kernels import kernel
from pitviper.types import Array

_ODD_BYTES = uint32(0x00FF00FF)


@kernel
def _taps(first: float, step: float, count: int, length: int, blur: float) -> tuple[Array, Array]:
    """For each sample, where its four taps begin, and their weights. The edge is repeated.

    The weights are linear interpolation convolved with [side, 1 - 2 side, side], whose variances
    add up to `blur`.
    """
    begins = np.empty(count, np.uint32)
    weights = np.zeros((count, 4), np.float32)
    for sample in range(count):
        position = min(max(first + sample * step - 0.5, -2.0), length + 1.0)
        below = int(np.floor(position))
        past = position - below
        side = min(max((blur - past * (1 - past)) / 2, 0.0), 1 / 3)
        begin = min(max(below - 1, 0), length - 1)
        begins[sample] = begin
        for tap in range(3):
            weight = 1 - 2 * side if tap == 1 else side
            weights[sample, min(max(below + tap - 1, 0), length - 1) - begin] += weight * (1 - past)
            weights[sample, min(max(below + tap, 0), length - 1) - begin] += weight * past
    return begins, weights


@kernel(inline="always")
def _whole(weights: Array, sample: int, total: float) -> tuple[int, int, int, int]:
    """Integer weights that add up to `total`."""
    one = int(weights[sample, 0] * total + 0.5)
    two = int((weights[sample, 0] + weights[sample, 1]) * total + 0.5)
    three = max(int((1 - weights[sample, 3]) * total + 0.5), two)
    return one, two - one, three - two, int(total + 0.5) - three


@kernel(_nrt=False)
def _blend_rows(
    plane: Array, top: int, left: int, weights: tuple[int, int, int, int], line: Array
) -> None:
    last = len(plane) - 1
    a, b = plane[top, left:], plane[min(top + 1, last), left:]
    c, d = plane[min(top + 2, last), left:], plane[min(top + 3, last), left:]
    wa, wb, wc, wd = uint16(weights[0]), uint16(weights[1]), uint16(weights[2]), uint16(weights[3])
    for x in range(len(line)):
        total = uint16(a[x] * wa + b[x] * wb + c[x] * wc + d[x] * wd + uint16(64))
        line[x] = min(uint16(total >> uint16(7)), uint16(255))


@kernel(_nrt=False)
def _blend_columns(
    fours: Array, begins: Array, evens: Array, odds: Array, picked: Array, out: Array
) -> None:
    for x in range(len(out)):
        picked[x] = fours[begins[x]]
    # One multiplication weighs two bytes, and leaves their sum in the upper half.
    for x in range(len(out)):
        even = uint32(picked[x] & _ODD_BYTES) * evens[x]
        odd = uint32(picked[x] >> uint32(8) & _ODD_BYTES) * odds[x]
        out[x] = uint32(even + odd + uint32(1 << 23)) >> uint32(24)


@kernel
def resample(
    source: Array, x: float, y: float, step: float, blur: float, gains: Array, out: Array
) -> None:
    """Fill the planes `out` from the planes `source`, each times its gain, which is below 2.

    The first sample is centred on `x, y`, where the source's first pixel covers 0 to 1.
    `blur` is a variance in source pixels.
    """
    planes, height, width = out.shape
    tops, down = _taps(y, step, height, source.shape[1], blur)
    begins, across = _taps(x, step, width, source.shape[2], blur)
    left = int(begins[0])
    used = min(int(begins[-1]) + 4, source.shape[2]) - left
    evens, odds = np.empty(width, np.uint32), np.empty(width, np.uint32)
    for column in range(width):
        begins[column] -= left
        a, b, c, d = _whole(across, column, 256.0)
        evens[column], odds[column] = (a << 16) + c, (b << 16) + d
    words = np.zeros(used // 4 + 2, np.uint32)
    line = words.view(np.uint8)[:used]
    # Overlapping words fetch all four taps of a sample in one load.
    fours = np.lib.stride_tricks.as_strided(words, (used,), (1,))
    picked = np.empty(width, np.uint32)
    for plane in range(planes):
        pixels, total = source[plane], 128.0 * gains[plane]
        for row in range(height):
            _blend_rows(pixels, tops[row], left, _whole(down, row, total), line)
            _blend_columns(fours, begins, evens, odds, picked, out[plane, row])
