"""Covers a silhouette with as few standing figures as explain it.

A figure is three rectangles: head, trunk and legs. It gains the value of the pixels that it
covers and no other figure does. Figures are placed greedily, and each then moves to its best
place given the others, or is dropped.
"""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_TILE = 32
_NUDGE = 7
_ROUNDS = 3


@kernel
def arrange(
    values: Array, shapes: Array, costs: Array, reach: int, starters: int
) -> tuple[float, Array, Array]:
    """The total gain; each figure's centre row, centre column and shape; and its own gain.

    `shapes` is (S, 3, 4): top, bottom, left and right about the centre, all within `reach`.
    `values` has a border of `reach` pixels where no centre goes. Figures start as one of the
    first `starters` shapes.
    """
    height, width = values.shape
    covered = np.zeros((height, width), np.int32)
    rows, columns = -((2 * reach - height) // _TILE), -((2 * reach - width) // _TILE)
    offers, worth = np.zeros((rows * columns, 3), np.intp), np.full(rows * columns, np.inf)
    figures = np.empty((values.size // 30 + 1, 3), np.intp)
    count = 0
    while count < len(figures):
        best = 0
        for tile in range(len(worth)):
            if worth[tile] > worth[best]:
                best = tile
        if worth[best] <= 0:
            break
        row, column = divmod(best, columns)
        if worth[best] == np.inf:
            top, left = reach + row * _TILE, reach + column * _TILE
            worth[best] = _best(
                values, covered, shapes[:starters], costs, reach, top, left, _TILE, offers[best]
            )
            continue
        for part in range(3):
            figures[count, part] = offers[best, part]
        _stamp(covered, shapes, figures[count], 1)
        count += 1
        for near_row in range(max(row - 1, 0), min(row + 2, rows)):
            for near_column in range(max(column - 1, 0), min(column + 2, columns)):
                if worth[near_row * columns + near_column] > 0:
                    worth[near_row * columns + near_column] = np.inf
    gains = np.ones(count)
    for _ in range(_ROUNDS if count > 1 else 1):
        for index in range(count):
            if gains[index] > 0:
                figure = figures[index]
                _stamp(covered, shapes, figure, -1)
                top, left, side = figure[0] - _NUDGE, figure[1] - _NUDGE, 2 * _NUDGE + 1
                gains[index] = _best(values, covered, shapes, costs, reach, top, left, side, figure)
                if gains[index] > 0:
                    _stamp(covered, shapes, figure, 1)
    total = 0.0
    for y in range(height):
        for x in range(width):
            total += values[y, x] if covered[y, x] else 0
    for index in range(count):
        total -= costs[figures[index, 2]] if gains[index] > 0 else 0
    return total, figures[:count], gains


@kernel
def _stamp(covered: Array, shapes: Array, figure: Array, step: int) -> None:
    for part in shapes[figure[2]]:
        for y in range(figure[0] + part[0], figure[0] + part[1]):
            for x in range(figure[1] + part[2], figure[1] + part[3]):
                covered[y, x] += step


@kernel(fastmath=True)
def _best(
    values: Array,
    covered: Array,
    shapes: Array,
    costs: Array,
    reach: int,
    top: int,
    left: int,
    side: int,
    figure: Array,
) -> float:
    """The most that a figure gains with its centre in this square. That one goes in `figure`."""
    bottom, right = min(top + side, len(values) - reach), min(left + side, values.shape[1] - reach)
    top, left = max(top, reach), max(left, reach)
    rows, columns = bottom - top, right - left
    sums = np.zeros((rows + 2 * reach + 1, columns + 2 * reach + 1), np.float32)
    for y in range(rows + 2 * reach):
        line, taken = (
            values[top - reach + y, left - reach :],
            covered[top - reach + y, left - reach :],
        )
        running = np.float32(0)
        for x in range(columns + 2 * reach):
            running += line[x] if taken[x] == 0 else np.float32(0)
            sums[y + 1, x + 1] = sums[y, x + 1] + running
    best = -1e9
    gains = np.empty(columns, np.float32)
    for shape in range(len(shapes)):
        for y in range(rows):
            for x in range(columns):
                gains[x] = -costs[shape]
            for part in range(3):
                upper, lower = (
                    y + reach + shapes[shape, part, 0],
                    y + reach + shapes[shape, part, 1],
                )
                first, last = reach + shapes[shape, part, 2], reach + shapes[shape, part, 3]
                for x in range(columns):
                    a, b = np.uint64(first + x), np.uint64(last + x)
                    gains[x] += sums[lower, b] - sums[lower, a] - sums[upper, b] + sums[upper, a]
            for x in range(columns):
                if gains[x] > best:
                    best = gains[x]
                    figure[0], figure[1], figure[2] = top + y, left + x, shape
    return best
