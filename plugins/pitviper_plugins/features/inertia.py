"""The inertia of a region's brightness: after Fang et al. 2004."""

from typing import Annotated

import numpy as np
from pydantic import Field

from pitviper import Feature, Regions
from pitviper.types import Matrix

Cells = Annotated[int, Field(ge=1, le=16)]

_CELL = 6


class Inertia(Feature):
    """Each cell's share of the region's moment of inertia about its centre.

    A pixel's mass is how far it is from the level of the region's border, warmer or colder.
    """

    name = "inertia"

    cells: tuple[Cells, Cells] = (5, 4)
    """Rows and columns of cells."""

    def describe(self, regions: Regions) -> Matrix:
        rows, columns = self.cells
        crops = regions.crops(rows * _CELL, columns * _CELL).astype(np.float32)
        border = np.hstack([crops[:, 0], crops[:, -1], crops[:, 1:-1, 0], crops[:, 1:-1, -1]])
        mass = np.abs(crops - np.median(border, axis=1)[:, None, None])
        down, across = (np.arange(side) - (side - 1) / 2 for side in crops.shape[1:])
        moments = mass * (down[:, None] ** 2 + across**2)
        cells = moments.reshape(len(crops), rows, _CELL, columns, _CELL).sum(axis=(2, 4))
        cells = cells.reshape(len(crops), rows * columns)
        return (cells / np.maximum(cells.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32)
