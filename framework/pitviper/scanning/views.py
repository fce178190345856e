"""Features that are worked out only when they are asked for."""

from collections.abc import Callable, Iterator

import numpy as np

from pitviper.regions import Regions
from pitviper.types import Indices, Matrix
from pitviper.utils.stopwatch import timed

_CHUNK_VALUES = 2**22
_FIRST_CHUNK = 256


class FeatureView:
    """The features of a batch of regions, which may be too many to hold as one matrix.

    A subclass may offer a faster way in, as `PlaneView` does. A classifier that knows nothing of
    it still gets rows from `take`.
    """

    def __init__(self, regions: Regions, describe: Callable[[Regions], Matrix]) -> None:
        self.regions = regions
        self._describe = describe

    def __len__(self) -> int:
        return len(self.regions)

    def take(self, indices: Indices) -> Matrix:
        """The rows of these regions."""
        with timed("feature"):
            return np.asarray(self._describe(self.regions.take(indices)), np.float32)

    def chunks(self) -> Iterator[tuple[Indices, Matrix]]:
        """Every row with its index, in pieces of bounded size."""
        start, rows = 0, _FIRST_CHUNK
        while start < len(self):
            indices = np.arange(start, min(start + rows, len(self)))
            matrix = self.take(indices)
            yield indices, matrix
            start += len(indices)
            rows = min(max(_CHUNK_VALUES // max(matrix.shape[1], 1), 1), 16 * _FIRST_CHUNK)
