"""Running filters, and moving boxes between their input and their output."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from pitviper import boxes
from pitviper.detections import Detections
from pitviper.frame import Frame
from pitviper.interfaces import Filter
from pitviper.types import Array
from pitviper.utils.stopwatch import timed


def filtered(filters: Sequence[Filter], frame: Frame) -> tuple[Frame, Array | None]:
    """The frame to search, and the map from input boxes to its own. None without filters."""
    whole = None
    for step in filters:
        with timed("filter"):
            matrix, image, covered = step.matrix(*frame.size), step.apply(frame), frame.covered
            if covered is not None:
                covered = warp(covered.astype(np.uint8), matrix, image.shape[1::-1]) > 0
            frame = replace(frame, image=image, covered=covered)
            whole = matrix if whole is None else matrix @ whole
    return frame, whole


def unfiltered(people: Detections, matrix: Array | None, frame: Frame) -> Detections:
    """The people in the pixels of the input `frame`."""
    if matrix is None:
        return people
    xyxy = boxes.transform(people.xyxy, np.linalg.inv(matrix))
    return replace(people, xyxy=boxes.clip(xyxy, *frame.size))


def warp(image: Array, matrix: Array, size: Sequence[int]) -> Array:
    # OpenCV counts from a pixel's centre, and boxes from its corner.
    moved = np.column_stack([matrix[:2, :2], matrix[:2] @ (0.5, 0.5, 1) - 0.5])
    return cv2.warpAffine(image, moved, size, flags=cv2.INTER_NEAREST)
