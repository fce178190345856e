"""Local binary patterns: Ojala, Pietikäinen and Mäenpää 2002."""

from functools import cache
from math import sqrt
from typing import Annotated

import numpy as np
from pydantic import Field

from pitviper import Feature, Regions
from pitviper.types import Array, Matrix

Side = Annotated[int, Field(ge=8, le=128)]
Cells = Annotated[int, Field(ge=1, le=8)]

_LABELS = 59
_NEIGHBOURS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
# A diagonal neighbour lies on the unit circle, so it is a blend of four pixels.
_CORNER, _BESIDE = 0.5, sqrt(0.5) - 0.5


class Lbp(Feature):
    """Histograms of the 59 uniform local binary patterns of 8 neighbours at radius 1."""

    name = "lbp"

    size: tuple[Side, Side] = (32, 24)
    """The height and width that a region is resampled to. Its outermost pixels get no pattern."""
    cells: tuple[Cells, Cells] = (1, 1)
    """Rows and columns of histograms."""

    def describe(self, regions: Regions) -> Matrix:
        crops = regions.crops(*self.size)
        labels = _labels()[_patterns(crops)]
        (rows, columns), (count, height, width) = self.cells, labels.shape
        cell = (np.arange(height) * rows // height)[:, None] * columns
        cell = cell + np.arange(width) * columns // width
        length = rows * columns * _LABELS
        slots = labels + cell * _LABELS + np.arange(count)[:, None, None] * length
        counts = np.bincount(slots.ravel(), minlength=count * length).reshape(count, length)
        counts[np.ptp(crops, axis=(1, 2)) == 0] = 0
        return (counts / (height * width)).astype(np.float32)


def _patterns(crops: Array) -> Array:
    pixels = crops.astype(np.float32)
    _, height, width = pixels.shape

    def step(down: int, across: int) -> Array:
        moved = pixels[:, 1 + down : height - 1 + down, 1 + across : width - 1 + across]
        return moved - pixels[:, 1:-1, 1:-1]

    steps = {offset: step(*offset) for offset in _NEIGHBOURS}
    patterns = np.zeros(steps[0, 1].shape, np.uint8)
    for bit, ((down, across), rise) in enumerate(steps.items()):
        if down and across:
            rise = _CORNER * rise + _BESIDE * (steps[down, 0] + steps[0, across])
        patterns |= (rise >= 0).view(np.uint8) << bit
    return patterns


@cache
def _labels() -> Array:
    """Each pattern's label: none set, the runs of 1 to 7 in each rotation, all set, the rest."""
    labels = np.full(256, _LABELS - 1, np.intp)
    labels[0], labels[255] = 0, _LABELS - 2
    for ones in range(1, 8):
        for turn in range(8):
            labels[((2**ones - 1) * 0x101 >> turn) & 0xFF] = 1 + (ones - 1) * 8 + turn
    return labels
