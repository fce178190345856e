"""Features that overlapping windows share."""

import numpy as np
from numpy.typing import DTypeLike

from pitviper.scanning.grid import WindowGrid
from pitviper.scanning.views import FeatureView
from pitviper.types import Array, Indices, Matrix


class PlaneView(FeatureView):
    """Channel planes over each level of a grid, with one cell for each stride.

    The row of the window at `row, column` of a level is
    `planes(level)[:, row : row + height, column : column + width].ravel()`.
    A feature makes the view and fills every `planes(level)`; a classifier may read them in place.
    """

    regions: WindowGrid

    def __init__(self, grid: WindowGrid, window: tuple[int, int, int], dtype: DTypeLike) -> None:
        self.regions = grid
        self.window = window
        """The channels, height and width of one window, in cells."""
        self.sizes: Indices = grid.shapes + window[1:] - 1
        """(L, 2) the height and width of each level's planes."""
        lengths = window[0] * self.sizes.prod(axis=1)
        self.starts: Indices = np.concatenate([[0], np.cumsum(lengths)])
        """(L + 1,) where each level's planes begin in `values`, then its length."""
        self.values: Array = np.empty(self.starts[-1], dtype)
        """Every level's planes, end to end."""

    def planes(self, level: int) -> Array:
        """(channels, height, width), a view of `values`."""
        values = self.values[self.starts[level] : self.starts[level + 1]]
        return values.reshape(self.window[0], *self.sizes[level].tolist())

    def take(self, indices: Indices) -> Matrix:
        _, height, width = self.window
        windows = np.empty((len(indices), *self.window), np.float32)
        levels, rows, columns = self.regions.locate(indices)
        planes = {level: self.planes(level) for level in set(levels.tolist())}
        places = zip(levels.tolist(), rows.tolist(), columns.tolist(), strict=True)
        for window, (level, row, column) in zip(windows, places, strict=True):
            window[:] = planes[level][:, row : row + height, column : column + width]
        return windows.reshape(len(indices), np.prod(self.window))
