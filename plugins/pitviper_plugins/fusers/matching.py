"""Telling which boxes of two detectors are the same person."""

import numpy as np

from pitviper import Detections, Frame, Pipeline, boxes
from pitviper.types import Array, Boxes, Indices

MAX_BOXES = 2000
"""Of one detector in one frame, the best."""


def scan(detector: Pipeline, frame: Frame, floor: float, quick: bool = False) -> Detections:
    """The people in the part of the frame that its camera saw, best first.

    With `quick`, a candidate that gives scores answers alone.
    """
    people = detector.run(frame, floor, quick=quick)
    return people[np.flatnonzero(frame.sees(people.xyxy))[:MAX_BOXES]]


def likeness(first: Boxes, second: Boxes, tolerance: float) -> Array:
    """(N, M) IoU, once each pair has moved up to `tolerance` pixels closer along each axis.

    Only heights and centres count, as detectors differ in how wide they draw a person.
    """
    apart = np.abs(boxes.centres(first)[:, None] - boxes.centres(second))
    # Of two boxes within the tolerance, the nearer is still the better match.
    apart -= 0.9 * np.minimum(apart, tolerance)
    ours = boxes.heights(first)[:, None, None] * (boxes.PERSON_ASPECT, 1)
    theirs = boxes.heights(second)[None, :, None] * (boxes.PERSON_ASPECT, 1)
    shared = np.clip((ours + theirs) / 2 - apart, 0, np.minimum(ours, theirs)).prod(axis=2)
    return shared / np.maximum(ours.prod(axis=2) + theirs.prod(axis=2) - shared, 1e-12)


def match(first: Boxes, second: Boxes, tolerance: float, least: float) -> Indices:
    """For each of `first` in turn, the most alike of `second` that is still free, or -1.

    `second` is sorted best first, and a better box wins over a slightly more alike one.
    """
    partners = np.full(len(first), -1, np.intp)
    if not len(first) or not len(second):
        return partners
    alike = likeness(first, second, tolerance)
    alike[alike < least] = 0
    for row in np.flatnonzero(alike.any(axis=1)):
        column = int(np.argmax(alike[row] >= 0.8 * alike[row].max()))
        if alike[row, column]:
            partners[row] = column
            alike[:, column] = 0
    return partners
