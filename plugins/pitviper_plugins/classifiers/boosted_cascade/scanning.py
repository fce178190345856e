"""Running a soft cascade of complete binary trees.

A tree's nodes are numbered from the root, level by level. A value at or above a node's threshold
goes right. A window is rejected as soon as its running score is below the trace.
"""

from typing import Any

import numpy as np
from numpy import uint32, uint64

from pitviper import kernel
from pitviper.types import Array, Indices

_BLOCK = 1024
_DENSE_ROUND = 4
_SPARSE_SHARE = 24
"""Trees run on all of a block until fewer than one window in this many is left."""


@kernel(inline="always")
def output(
    values: Array, origin: Any, offsets: Array, thresholds: Array, leaves: Array, tree: Any
) -> Any:
    """What a tree adds to the score of the window at `origin`."""
    nodes = uint64(offsets.shape[1])
    if nodes == 3:
        # Both branches are read, so that no load waits for another and no jump is guessed.
        right = uint64(values[origin + offsets[tree, 0]] >= thresholds[tree, 0])
        low = uint64(values[origin + offsets[tree, 1]] >= thresholds[tree, 1])
        high = uint64(values[origin + offsets[tree, 2]] >= thresholds[tree, 2])
        return leaves[tree, right + right + (high & right | low & (right ^ uint64(1)))]
    node = uint64(0)
    while node < nodes:
        right = uint64(values[origin + offsets[tree, node]] >= thresholds[tree, node])
        node += node + uint64(1) + right
    return leaves[tree, node - nodes]


@kernel(inline="always")
def group_end(first: Any, trees: Any) -> Any:
    """Trees run in groups, with no jump between them. The longer a window has lasted, the less
    likely it is to fail soon, so the groups grow."""
    return min(first + uint64(4) + (first >> uint64(3)), trees)


@kernel(_nrt=False)
def sift(
    values: Array,
    offsets: Array,
    thresholds: Array,
    leaves: Array,
    trace: Array,
    origins: Array,
    scores: Array,
) -> int:
    """Run trees on the windows at `origins`. Move those that pass to the front, and count them."""
    alive, first, trees = uint64(len(origins)), uint64(0), uint64(len(trace))
    while alive and first < trees:
        kept, last = uint64(0), group_end(first, trees)
        for window in range(alive):
            origin, score, passes = uint64(origins[window]), scores[window], True
            for tree in range(first, last):
                score += output(values, origin, offsets, thresholds, leaves, tree)
                passes &= score >= trace[tree]
            origins[kept], scores[kept] = origin, score
            kept += uint64(passes)
        alive, first = kept, last
    return int(alive)


@kernel(_nrt=False)
def add_tree(
    values: Array, offsets: Array, thresholds: Array, leaves: Array, least: float, scores: Array
) -> None:
    """One tree of depth 2 on consecutive windows, in vectors. Rejection is minus infinity."""
    a, b, c = values[offsets[0] :], values[offsets[1] :], values[offsets[2] :]
    at_a, at_b, at_c = thresholds[0], thresholds[1], thresholds[2]
    first, second, third, fourth = leaves[0], leaves[1], leaves[2], leaves[3]
    for x in range(len(scores)):
        low = second if b[x] >= at_b else first
        high = fourth if c[x] >= at_c else third
        score = scores[x] + (high if a[x] >= at_a else low)
        scores[x] = score if score >= least else np.float32(-np.inf)


@kernel(_nrt=False)
def _count_alive(scores: Array) -> int:
    alive = np.int32(0)
    for x in range(len(scores)):
        alive = np.int32(alive + np.int32(scores[x] > np.float32(-np.inf)))
    return int(alive)


@kernel(_nrt=False)
def place(cells: Array, height: int, width: int, offsets: Array) -> None:
    """Where in planes of this size each node's channel, row and column lie from a window."""
    channels, rows, columns = cells[0], cells[1], cells[2]
    for node in range(len(offsets)):
        offsets[node] = (channels[node] * height + rows[node]) * width + columns[node]


@kernel
def scan_planes(
    values: Array,
    starts: Indices,
    sizes: Indices,
    shapes: Indices,
    cells: Array,
    thresholds: Array,
    leaves: Array,
    trace: Array,
) -> tuple[Indices, Array]:
    """The indices and scores of the windows of a `PlaneView` that pass every tree."""
    windows = np.empty((shapes[:, 0] * shapes[:, 1]).sum(), np.intp)
    found = np.empty(len(windows), np.float32)
    flat_offsets = np.empty(thresholds.size, uint32)
    offsets = flat_offsets.reshape(thresholds.shape)
    origins, scores = np.empty(_BLOCK + 1, uint32), np.empty(_BLOCK + 1, np.float32)
    dense_trees = len(trace) - _DENSE_ROUND if thresholds.shape[1] == 3 else 0
    count = first_window = 0
    for level in range(len(shapes)):
        rows, columns, width = shapes[level, 0], shapes[level, 1], sizes[level, 1]
        place(cells, sizes[level, 0], width, flat_offsets)
        # A level is one long row, in which the windows that wrap around are rejected at once.
        length = (rows - 1) * width + columns
        for start in range(0, length, _BLOCK):
            planes = values[starts[level] + start :]
            block = scores[: min(_BLOCK, length - start)]
            for x in range(len(block)):
                block[x] = 0
            for row_start in range(-(start % width), len(block), width):
                for x in range(max(row_start + columns, 0), min(row_start + width, len(block))):
                    block[x] = -np.inf
            done = 0
            while done < dense_trees and _count_alive(block) * _SPARSE_SHARE > len(block):
                for t in range(done, done + _DENSE_ROUND):
                    add_tree(planes, offsets[t], thresholds[t], leaves[t], trace[t], block)
                done += _DENSE_ROUND
            alive = uint64(0)
            for x in range(len(block)):
                if block[x] > -np.inf:
                    origins[alive], scores[alive] = x, block[x]
                    alive += uint64(1)
            rest = offsets[done:], thresholds[done:], leaves[done:], trace[done:]
            for survivor in range(sift(planes, *rest, origins[:alive], scores[:alive])):
                row, column = divmod(start + origins[survivor], width)
                windows[count] = first_window + row * columns + column
                found[count] = scores[survivor]
                count += 1
        first_window += rows * columns
    return windows[:count], found[:count]
