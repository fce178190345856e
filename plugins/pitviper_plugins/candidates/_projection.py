"""Splits a silhouette at the peaks that heads make in its vertical projection."""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_LOWEST_PEAK = 0.4
"""In people's heights."""
_VALLEY = 0.95
"""Between two heads the projection falls to this share of the lower one."""
_LINE = 2
"""A centre line takes in this many columns on each side."""


@kernel
def split(cover: Array, body: int) -> Array:
    """The centre's x and y and the height of each person, who is about `body` pixels tall."""
    height, width = cover.shape
    shoulders = body // 4
    projection = np.zeros(width + 2)
    for y in range(height):
        for x in range(width):
            for neighbour in range(x, x + 3):
                projection[neighbour] += cover[y, x] / 3
    heads = head_peaks(projection[1:-1], _LOWEST_PEAK * body, shoulders - 1)
    people, count = np.empty((len(heads) * (2 * height // body + 2), 3)), 0
    for place, head in enumerate(heads):
        left, right = max(head - shoulders, 0), min(head + shoulders + 1, width)
        if place:
            left = max(left, (heads[place - 1] + head + 1) // 2)
        if place + 1 < len(heads):
            right = min(right, (head + heads[place + 1]) // 2 + 1)
        # People may stand one above another, which no vertical projection shows.
        top, bottom = -1, -1
        for y in range(height + 1):
            covered = False
            for x in range(max(head - _LINE, 0), min(head + _LINE + 1, width)):
                covered |= y == height or cover[y, x] > 0.5
            if not covered:
                continue
            if top >= 0 and (y == height or (y > bottom + 1 and y - top > 0.9 * body)):
                stacked = int((bottom - top) / body + 0.55)
                tall = body if stacked > 1 else bottom - top
                for index in range(stacked):
                    first = top + round(index * (bottom - top - tall) / max(stacked - 1, 1))
                    people[count, 0] = left + _centre(cover[first : first + tall, left:right])
                    people[count, 1], people[count, 2] = first + tall / 2, tall
                    count += 1
                top = -1
            top, bottom = y if top < 0 else top, y + 1
    return people[:count]


@kernel
def head_peaks(projection: Array, lowest: float, apart: int) -> Array:
    """The columns, in order, of peaks that are high enough and stand apart from higher ones."""
    width = len(projection)
    heads, count = np.empty(width, np.intp), 0
    for peak in range(width):
        height, alone = projection[peak], projection[peak] >= lowest
        for step in (-1, 1):
            x, valley = peak + step, height
            while (
                alone and 0 <= x < width and (abs(x - peak) < apart or valley >= _VALLEY * height)
            ):
                alone = projection[x] < height or (step > 0 and projection[x] == height)
                x, valley = x + step, min(valley, projection[x])
        if alone:
            heads[count], count = peak, count + 1
    return heads[:count]


@kernel
def _centre(strip: Array) -> float:
    mass, moment = 0.0, 0.0
    for y in range(len(strip)):
        for x in range(strip.shape[1]):
            mass, moment = mass + strip[y, x], moment + strip[y, x] * (x + 0.5)
    return moment / mass if mass else strip.shape[1] / 2
