"""Resampling 8-bit planes at any step and offset, with the same blur at every phase."""

import numpy as np
from numpy import uint16, uint32, uint64

from pitviper import kernel
from pitviper.types import Array

_ALTERNATE_BYTES = uint32(0x00FF00FF)
_LANES = 32
_BATCH = 1024


@kernel
def _taps(first: float, step: float, count: int, length: int, blur: float) -> tuple[Array, Array]:
    """For each sample, where its four taps begin, and their weights. The edge is repeated.

    The weights are linear interpolation convolved with [side, 1 - 2 side, side], whose variances
    add up to `blur`.
    """
    begins = np.empty(count, np.intp)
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


@kernel(inline="always")
def _blend_rows(pixels: Array, starts: Array, weights: Array, line: Array, length: int) -> None:
    a, b, c, d = pixels[starts[0] :], pixels[starts[1] :], pixels[starts[2] :], pixels[starts[3] :]
    wa, wb, wc, wd = weights[0], weights[1], weights[2], weights[3]
    for x in range(min(length, len(d))):
        total = uint16(a[x] * wa + b[x] * wb + c[x] * wc + d[x] * wd + uint16(64))
        line[x] = min(uint16(total >> uint16(7)), uint16(255))


@kernel(inline="always")
def _blend_columns(lines: Array, taps: Array, picked: Array, out: Array) -> None:
    begins, evens, odds = taps[0], taps[1], taps[2]
    for x in range(len(out)):
        # LLVM makes one load of these four.
        at = uint64(begins[x])
        low = uint32(lines[at]) | uint32(lines[at + uint64(1)]) << uint32(8)
        high = uint32(lines[at + uint64(2)]) | uint32(lines[at + uint64(3)]) << uint32(8)
        picked[x] = low | high << uint32(16)
    # One multiplication weighs two bytes, and leaves their sum in the upper half.
    for x in range(len(out)):
        even = uint32(picked[x] & _ALTERNATE_BYTES) * evens[x]
        odd = uint32(picked[x] >> uint32(8) & _ALTERNATE_BYTES) * odds[x]
        out[x] = uint32(even + odd + uint32(1 << 23)) >> uint32(24)


@kernel(_nrt=False)
def _blend(
    pixels: Array,
    starts: Array,
    down: Array,
    across: Array,
    picked: Array,
    lines: Array,
    out: Array,
) -> None:
    """One plane, flattened, a few rows at a time so that narrow planes too fill long loops."""
    width = len(out) // len(starts)
    batch = len(picked) // width
    pitch = len(lines) // batch
    for first in range(0, len(starts), batch):
        last = min(first + batch, len(starts))
        for row in range(first, last):
            _blend_rows(pixels, starts[row], down[row], lines[(row - first) * pitch :], pitch)
        _blend_columns(lines, across, picked, out[first * width : last * width])


@kernel
def resample(
    source: Array, x: float, y: float, step: float, blur: float, gains: Array, out: Array
) -> None:
    """Fill the planes `out` from the planes `source`, each times its gain, which is below 2.

    The first sample is centred on `x, y`, where the source's first pixel covers 0 to 1.
    `blur` is a variance in source pixels.
    """
    (planes, height, width), (_, source_height, source_width) = out.shape, source.shape
    tops, row_weights = _taps(y, step, height, source_height, blur)
    begins, column_weights = _taps(x, step, width, source_width, blur)
    left = begins[0]
    pitch = -(-(begins[-1] - left + 4) // _LANES) * _LANES
    batch = min(_BATCH // width + 1, height)
    across = np.empty((3, batch * width), np.uint32)
    for column in range(width):
        a, b, c, d = _whole(column_weights, column, 256.0)
        for row in range(batch):
            across[0, row * width + column] = row * pitch + begins[column] - left
            across[1, row * width + column] = (a << 16) + c
            across[2, row * width + column] = (b << 16) + d
    starts, down = np.empty((height, 4), np.intp), np.empty((height, 4), np.uint16)
    for row in range(height):
        for tap in range(4):
            starts[row, tap] = min(tops[row] + tap, source_height - 1) * source_width + left
    picked, lines = np.empty(batch * width, np.uint32), np.zeros(batch * pitch, np.uint8)
    sources, outs = source.reshape(planes, -1), out.reshape(planes, -1)
    for plane in range(planes):
        if plane == 0 or gains[plane] != gains[plane - 1]:
            for row in range(height):
                a, b, c, d = _whole(row_weights, row, 128.0 * gains[plane])
                down[row, 0], down[row, 1], down[row, 2], down[row, 3] = a, b, c, d
        _blend(sources[plane], starts, down, across, picked, lines, outs[plane])
