"""One cascade's response over position and scale, worked out only where it is asked for."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import float32, uint64

from pitviper import PlaneView, kernel
from pitviper.types import Array, Indices
from pitviper_plugins.classifiers.boosted_cascade.forest import Forest, Trees
from pitviper_plugins.classifiers.boosted_cascade.scanning import add_tree, group_end, output, place

Real: TypeAlias = Any
"""A scalar in a kernel, where Python's numbers and NumPy's are the same thing."""
Window: TypeAlias = tuple[int, int, int]
"""A level, a row and a column."""

_SAME_SCALE = 0.3
"""A level answers for heights within this many octaves of its own."""
LANES = 16
_CLIMBS = 6
_MOVES = np.array(
    [(across, down, 0) for across in (-1, 0, 1) for down in (-1, 0, 1)]
    + [(0, end * round(0.7 * up), up) for up in (-4, -2, -1, 1, 2, 4) for end in (-1, 0, 1)]
)
"""Steps in columns, rows and levels. A change of scale keeps the head, the middle or the feet."""
SHIFTS, ALL_MOVES = 9, len(_MOVES)


class ResponseMap(NamedTuple):
    """A cascade with the planes of one frame."""

    values: Array
    thresholds: Array
    leaves: Array
    trace: Array
    offsets: Array
    """(L, trees, nodes) where each node's value lies from a window of each level."""
    layout: Indices
    """(L, 5) rows, columns, the first window's index, its place in `values`, the planes' width."""
    geometry: Array
    """(L, 5) x and y of the first window's centre, windows per pixel, a box's width and height."""
    levels: Indices
    """For each level of the search space, the level here of about that height, or -1."""
    horizon: int
    """How many of the trees make up a response."""
    finalists: int
    """How many windows at a peak are scored by all the trees."""
    known: Array
    """Each window's response, or 0 until it has been asked for."""


def response_map(
    forest: Forest, view: PlaneView, heights: Array, horizon: int | None, finalists: int = 1
) -> ResponseMap:
    """`heights` are those of the search space's levels."""
    grid, trees = view.regions, forest.on(view)
    key = forest, view.window, heights.tobytes()
    tables = grid.remembered(key, lambda: _tables(trees, view, heights))
    horizon = min(horizon or len(trees.trace), len(trees.trace))
    known = np.zeros(len(grid), float32)
    return ResponseMap(view.values, *trees[1:], *tables, horizon, finalists, known)


def _tables(trees: Trees, view: PlaneView, heights: Array) -> tuple[Array, Array, Array, Array]:
    grid = view.regions
    offsets = np.empty((len(view.sizes), *trees.thresholds.shape), np.uint32)
    for level, (height, width) in enumerate(view.sizes.tolist()):
        place(trees.cells, height, width, offsets[level].reshape(-1))
    own = grid.strides * grid.span
    apart = np.abs(np.log2(heights[:, None] / own))
    return (
        offsets,
        np.column_stack([grid.shapes, grid.starts[:-1], view.starts[:-1], view.sizes[:, 1]]),
        np.column_stack([grid.firsts, 1 / grid.strides, own * grid.aspect, own]).astype(float32),
        np.where(apart.min(axis=1) <= _SAME_SCALE, apart.argmin(axis=1), -1),
    )


@kernel(_nrt=False, forceinline=True)
def run_cascade(
    responses: ResponseMap, count: int, level: int, row: int, column: int
) -> tuple[int, Real]:
    """How many of the first `count` trees a window passes, and its score if that is all of them."""
    origin = uint64(responses.layout[level, 3] + row * responses.layout[level, 4] + column)
    offsets, trees = responses.offsets[level], uint64(count)
    score, passed, alive, first = float32(0), 0, True, uint64(0)
    while alive and first < trees:
        last = group_end(first, trees)
        for tree in range(first, last):
            score += output(
                responses.values, origin, offsets, responses.thresholds, responses.leaves, tree
            )
            alive &= score >= responses.trace[tree]
            passed += alive
        first = last
    return passed, score


@kernel(_nrt=False, forceinline=True)
def respond(responses: ResponseMap, level: int, row: int, column: int) -> Real:
    """The number of trees passed, plus a fraction that grows with the score."""
    index = uint64(responses.layout[level, 2] + row * responses.layout[level, 1] + column)
    if responses.known[index] == 0:
        passed, score = run_cascade(responses, responses.horizon, level, row, column)
        responses.known[index] = float32(passed) + float32(0.5) + score / (abs(score) * 2.02 + 16)
    return responses.known[index]


@kernel(_nrt=False, forceinline=True)
def nearest(responses: ResponseMap, level: int, x: Real, y: Real) -> tuple[int, int]:
    """The row and column of the level's window that is nearest to a point."""
    per_pixel = responses.geometry[level, 2]
    row = int((y - responses.geometry[level, 1]) * per_pixel + float32(0.5))
    column = int((x - responses.geometry[level, 0]) * per_pixel + float32(0.5))
    return (
        min(max(row, 0), responses.layout[level, 0] - 1),
        min(max(column, 0), responses.layout[level, 1] - 1),
    )


@kernel(_nrt=False, forceinline=True)
def centre(responses: ResponseMap, level: int, row: int, column: int) -> tuple[Real, Real]:
    x, y, per_pixel = (
        responses.geometry[level, 0],
        responses.geometry[level, 1],
        responses.geometry[level, 2],
    )
    return float32(x + column / per_pixel), float32(y + row / per_pixel)


@kernel(_nrt=False)
def glance(responses: ResponseMap, trees: int, level: int, row: int, room: Array) -> None:
    """Score a whole row by its first trees, in vectors. They must be of depth 2."""
    planes = responses.values[responses.layout[level, 3] + row * responses.layout[level, 4] :]
    rows, columns, width = (
        responses.layout[level, 0],
        responses.layout[level, 1],
        responses.layout[level, 4],
    )
    # Running on into the next row spares the loop its scalar tail.
    scores = room[: min(-(-columns // LANES) * LANES, (rows - 1 - row) * width + columns)]
    for column in range(len(scores)):
        scores[column] = 0
    for t in range(trees):
        offsets = responses.offsets[level, t]
        add_tree(
            planes,
            offsets,
            responses.thresholds[t],
            responses.leaves[t],
            responses.trace[t],
            scores,
        )


@kernel(_nrt=False, forceinline=True)
def _moved(responses: ResponseMap, window: Window, move: int) -> Window:
    x, y = centre(responses, window[0], window[1], window[2])
    stride = 1 / responses.geometry[window[0], 2]
    level = min(max(window[0] + _MOVES[move, 2], 0), len(responses.layout) - 1)
    x, y = float32(x + _MOVES[move, 0] * stride), float32(y + _MOVES[move, 1] * stride)
    row, column = nearest(responses, level, x, y)
    return level, row, column


@kernel(_nrt=False)
def _best_around(
    responses: ResponseMap, window: Window, moves: int, below: Real
) -> tuple[Window, Real]:
    """Where one of the first so many `moves` leads to the highest response under `below`."""
    chosen, best = window, float32(-1)
    for move in range(moves):
        other = _moved(responses, window, move)
        response = respond(responses, other[0], other[1], other[2])
        if best < response < below:
            chosen, best = other, response
    return chosen, best


@kernel(_nrt=False)
def inspect(
    responses: ResponseMap, scale: int, x: Real, y: Real, moves: int, verdict: Array
) -> None:
    """Write the four corners, the share of trees passed and the score of the window at a point,
    or of the peak that the first so many `moves` lead to from there."""
    verdict[:] = 0
    level = responses.levels[scale]
    if level < 0:
        return
    row, column = nearest(responses, level, x, y)
    peak, height = (level, row, column), respond(responses, level, row, column)
    for _ in range(_CLIMBS):
        window, response = _best_around(responses, peak, moves, float32(np.inf))
        if response <= height:
            break
        peak, height = window, response
    (level, row, column), trees = peak, len(responses.trace)
    passed, score = run_cascade(responses, trees, level, row, column)
    # The first trees' peak is seldom that of them all, but it is among the next best.
    for _ in range(responses.finalists - 1):
        window, height = _best_around(responses, peak, moves, height)
        if height < responses.horizon:
            break
        outcome = run_cascade(responses, trees, window[0], window[1], window[2])
        if outcome > (passed, score):
            (passed, score), (level, row, column) = outcome, window
    verdict[5] = score
    x, y = centre(responses, level, row, column)
    half_width, half_height = responses.geometry[level, 3] / 2, responses.geometry[level, 4] / 2
    verdict[0], verdict[1] = x - half_width, y - half_height
    verdict[2], verdict[3] = x + half_width, y + half_height
    verdict[4] = passed / len(responses.trace)
