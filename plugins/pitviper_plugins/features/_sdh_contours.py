"""The inner loops of `sdh`."""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_LEVELS = 256
_TAN_22_5 = 0.41421356


@kernel
def fill_histograms(
    grey: Array, saliency: Array, noise: float, boxes: Array, draws: Array, out: Array
) -> None:
    """Eq. 4 to 6. `draws` is (K, 2) in [0, 1), and `out` starts as zeros."""
    pairs, bins = len(draws), out.shape[1]
    distances = np.empty(pairs)
    for index in range(len(boxes)):
        points = contour(grey, saliency, noise, boxes[index])
        count = len(points)
        if count < 2:
            continue
        longest = 0.0
        for pair in range(pairs):
            first, second = int(draws[pair, 0] * count), int(draws[pair, 1] * (count - 1))
            second += second >= first
            down = points[first, 0] - points[second, 0]
            across = points[first, 1] - points[second, 1]
            distances[pair] = np.sqrt(down * down + across * across)
            longest = max(longest, distances[pair])
        for distance in distances:
            out[index, int(np.ceil(distance / longest * bins)) - 1] += 1
        for slot in range(bins):
            out[index, slot] /= pairs


@kernel
def contour(grey: Array, saliency: Array, noise: float, box: Array) -> Array:
    """Eq. 2 and 3: the row and column of each ridge pixel that passes Otsu's threshold."""
    left, top = box[0], box[1]
    height, width = max(box[3] - top, 0), max(box[2] - left, 0)
    strength, heading = _gradients(grey, top - 1, left - 1, height + 2, width + 2)
    points, values = np.empty((height * width, 2), np.intp), np.empty(height * width)
    count, highest = 0, 0.0
    for y in range(1, height + 1):
        for x in range(1, width + 1):
            down, across = ((0, 1), (1, 1), (1, 0), (1, -1))[heading[y, x]]
            here = strength[y, x]
            if here > strength[y - down, x - across] and here >= strength[y + down, x + across]:
                row, column = top + y - 1, left + x - 1
                value = saliency[row, column] if saliency.size else here
                if 0 < value < np.inf:
                    points[count, 0], points[count, 1], values[count] = row, column, value
                    count, highest = count + 1, max(highest, value)
    if highest <= noise:
        return points[:0]
    # What thinning removed stays in the histogram as zeros, so an even contour is kept whole.
    histogram = np.zeros(_LEVELS)
    histogram[0] = height * width - count
    for point in range(count):
        values[point] = int(values[point] / highest * (_LEVELS - 1))
        histogram[int(values[point])] += 1
    threshold, kept = otsu(histogram), 0
    for point in range(count):
        if values[point] > threshold:
            points[kept, 0], points[kept, 1] = points[point, 0], points[point, 1]
            kept += 1
    return points[:kept]


@kernel
def otsu(histogram: Array) -> int:
    """The highest level of the lower class."""
    total, moment = 0.0, 0.0
    for level in range(len(histogram)):
        total, moment = total + histogram[level], moment + level * histogram[level]
    below, moment_below, best, widest = 0.0, 0.0, 0, 0.0
    for level in range(len(histogram)):
        below, moment_below = below + histogram[level], moment_below + level * histogram[level]
        if 0 < below < total:
            between = (moment * below - moment_below * total) ** 2 / (below * (total - below))
            if between > widest:
                best, widest = level, between
    return best


@kernel
def _gradients(grey: Array, top: int, left: int, height: int, width: int) -> tuple[Array, Array]:
    """Sobel's magnitude, and its direction in eighths of a turn. The frame's edge is repeated."""
    patch = np.empty((height + 2, width + 2), np.float32)
    for y in range(height + 2):
        line = grey[min(max(top + y - 1, 0), len(grey) - 1)]
        for x in range(width + 2):
            patch[y, x] = line[min(max(left + x - 1, 0), len(line) - 1)]
    strength, heading = np.empty((height, width), np.float32), np.empty((height, width), np.uint8)
    for y in range(height):
        a, b, c = patch[y], patch[y + 1], patch[y + 2]
        for x in range(width):
            across = a[x + 2] - a[x] + 2 * (b[x + 2] - b[x]) + c[x + 2] - c[x]
            down = c[x] - a[x] + 2 * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2]
            strength[y, x] = np.sqrt(across * across + down * down)
            diagonal = 1 if across * down > 0 else 3
            steep = 2 if abs(across) <= _TAN_22_5 * abs(down) else diagonal
            heading[y, x] = 0 if abs(down) <= _TAN_22_5 * abs(across) else steep
    return strength, heading
