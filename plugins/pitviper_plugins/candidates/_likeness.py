"""Whether a frame shows a known scene, and at what gain and offset."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array

_CELLS = 1400
_LANDMARK_SHARE = 0.3
_AGREEMENT = 0.4
"""The share of a scene's strongest edges that a frame of it shows in direction and in ratio."""
_SURELY = 0.7
_FEW, _MANY = 0.12, 0.3
"""Shares of the cells with a clear edge: a scene that is blank, and one that surely is not."""


def median(values: Array) -> float:
    """The upper median, several times faster than NumPy's on small arrays."""
    middle = values.size // 2
    ordered = values.flatten()
    ordered.partition(middle)
    return float(ordered[middle])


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
    agreement: float


def exposure(scene: Sketch, frame: Sketch) -> Exposure | None:
    """None if the frame shows something else: too few of the scene's edges are in it."""
    if scene.shape != frame.shape:
        return None
    cells = len(scene.energy)
    landmarks = np.flatnonzero(scene.clear)
    blank = len(landmarks) < _FEW * cells
    if (spare := len(landmarks) - int(_LANDMARK_SHARE * cells)) > 0:
        landmarks = landmarks[np.argpartition(scene.energy[landmarks], spare)[spare:]]
    along = (scene.across * frame.across + scene.down * frame.down)[landmarks]
    energy = scene.energy[landmarks]
    ratios = (along / energy)[along > 0.9 * np.sqrt(energy * frame.energy[landmarks])]
    gain = median(ratios) if len(ratios) else 1.0
    agreeing = np.count_nonzero((ratios > gain / 1.6) & (ratios < gain * 1.6))
    agreement = float(agreeing / max(len(landmarks), 1))
    if agreement <= _AGREEMENT:
        if not blank or np.count_nonzero(frame.clear) >= _MANY * cells:
            return None
        gain = 1.0
    return Exposure(gain, median(frame.levels - gain * scene.levels), agreement)


def recognise(scenes: Iterable[Sketch], frame: Sketch) -> tuple[int, Exposure] | None:
    """Which of the scenes the frame shows, if any."""
    best = None
    for place, scene in enumerate(scenes):
        if (fit := exposure(scene, frame)) and (best is None or fit.agreement > best[1].agreement):
            best = place, fit
            if fit.agreement > _SURELY:
                break
    return best
