"""Arithmetic on boxes."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pitviper.types import Array, Boxes, Indices

PERSON_ASPECT = 0.41
"""A walking person's usual width over their height."""

Measure: TypeAlias = Literal["union", "smaller", "first"]
"""What an intersection is divided by: the union, the smaller box, or the first argument's box."""


def as_boxes(xyxy: ArrayLike = ()) -> Boxes:
    return np.asarray(xyxy, np.float64).reshape(-1, 4)


def from_xywh(xywh: ArrayLike) -> Boxes:
    boxes = as_boxes(xywh)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def from_centres(centres: ArrayLike, sizes: ArrayLike) -> Boxes:
    """Boxes from (N, 2) centres and (N, 2) widths and heights."""
    half = np.asarray(sizes) / 2
    return as_boxes(np.hstack([np.asarray(centres) - half, np.asarray(centres) + half]))


def centres(xyxy: Boxes) -> Array:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def sizes(xyxy: Boxes) -> Array:
    """(N, 2) widths and heights."""
    return xyxy[:, 2:] - xyxy[:, :2]


def heights(xyxy: Boxes) -> Array:
    return xyxy[..., 3] - xyxy[..., 1]


def areas(xyxy: Boxes) -> Array:
    return (xyxy[..., 2] - xyxy[..., 0]) * heights(xyxy)


def with_aspect(xyxy: Boxes, aspect: float) -> Boxes:
    """The same centres and heights, with widths of `aspect` times the height."""
    return from_centres(centres(xyxy), heights(xyxy)[:, None] * (aspect, 1))


def clip(xyxy: Boxes, width: float, height: float) -> Boxes:
    return np.clip(xyxy, 0, (width, height, width, height))


def mirror(xyxy: Boxes, width: float) -> Boxes:
    return xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


def transform(xyxy: Boxes, matrix: Array) -> Boxes:
    """The boxes around these ones' corners, once a 3×3 affine matrix has moved them."""
    corners = xyxy[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] @ matrix[:2, :2].T + matrix[:2, 2]
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def overlaps(first: Boxes, second: Boxes, measure: Measure = "union") -> Array:
    """(N, M) overlaps between 0 and 1; an empty box overlaps nothing."""
    return paired_overlaps(first[:, None], second[None], measure)


def paired_overlaps(first: Array, second: Array, measure: Measure = "union") -> Array:
    """The overlap of each of `first` with its counterpart in `second`, as NumPy broadcasts them."""
    wide = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    high = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    shared = np.maximum(wide, 0) * np.maximum(high, 0)
    whole = areas(first)
    if measure == "union":
        whole = whole + areas(second) - shared
    elif measure == "smaller":
        whole = np.minimum(whole, areas(second))
    return shared / np.maximum(whole, 1e-12)


def best_overlap(first: Boxes, second: Boxes, measure: Measure = "union") -> Array:
    """For each of `first`, its highest overlap with any of `second`."""
    return overlaps(first, second, measure).max(axis=1, initial=0)


def suppress(xyxy: Boxes, scores: Array, overlap: float, measure: Measure = "union") -> Indices:
    """Greedy non-maximum suppression (NMS): the indices of the boxes kept, best first."""
    waiting = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    # Blocks bound the memory, and spare a NumPy call for each box.
    while len(waiting):
        block, waiting = waiting[:64], waiting[64:]
        clashes = overlaps(xyxy[block], xyxy[block], measure) > overlap
        beaten = np.zeros(len(block), bool)
        first_new = len(kept)
        for position, index in enumerate(block.tolist()):
            if not beaten[position]:
                kept.append(index)
                beaten |= clashes[position]
        if len(waiting):
            covered = overlaps(xyxy[kept[first_new:]], xyxy[waiting], measure) > overlap
            waiting = waiting[~covered.any(axis=0)]
    return np.array(kept, np.intp)
