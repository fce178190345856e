"""Whether a frame shows a known scene, and at what gain and offset."""

from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array

_CELLS = 1400
_LANDMARK_SHARE = 0.3
_AGREEMENT = 0.5
_FEW, _MANY = 0.03, 0.25
"""Shares of the cells with a clear edge: a scene that is blank, and one that surely is not."""


def median(values: Array) -> float:
    """The upper median, several times faster than NumPy's on small arrays."""
    middle = values.size // 2
    return float(np.partition(values, middle, axis=None)[middle])


class Sketch:
    """A picture at a size where noise has averaged out."""

    def __init__(self, picture: Array) -> None:
        self.shape = height, width = picture.shape
        side = max(round((picture.size / _CELLS) ** 0.5), 1)
        side = min(side, height // 3, width // 3)
        rows, columns = height // side, width // side
        whole = picture[: rows * side, : columns * side]
        cells = cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)
        self.levels: Array = cells[1:-1, 1:-1].ravel()
        self.across: Array = (cells[1:-1, 2:] - cells[1:-1, :-2]).ravel()
        self.down: Array = (cells[2:, 1:-1] - cells[:-2, 1:-1]).ravel()
        self.energy: Array = self.across**2 + self.down**2
        noise = median(np.abs(picture[::side, 2::side] - picture[::side, :-2:side]))
        self.clear: Array = self.energy > (1 + noise * 20 / side) ** 2
        """The cells with an edge that is no accident."""


class Exposure(NamedTuple):
    """frame = gain × scene + offset"""

    gain: float
    offset: float


def exposure(scene: Sketch, frame: Sketch) -> Exposure | None:
    """None if the frame shows something else: most of the scene's edges are gone or turned."""
    if scene.shape != frame.shape:
        return None
    cells = len(scene.energy)
    landmarks = np.flatnonzero(scene.clear)
    blank = len(landmarks) < _FEW * cells
    if (spare := len(landmarks) - int(_LANDMARK_SHARE * cells)) > 0:
        landmarks = landmarks[np.argpartition(scene.energy[landmarks], spare)[spare:]]
    along = (scene.across * frame.across + scene.down * frame.down)[landmarks]
    energy = scene.energy[landmarks]
    agreeing = along > 0.9 * np.sqrt(energy * frame.energy[landmarks])
    if np.count_nonzero(agreeing) > _AGREEMENT * len(landmarks):
        gain = median((along / energy)[agreeing])
    elif blank and np.count_nonzero(frame.clear) < _MANY * cells:
        gain = 1.0
    else:
        return None
    return Exposure(gain, median(frame.levels - gain * scene.levels))
