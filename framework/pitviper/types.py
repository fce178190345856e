"""Names for the types that every part shares."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Band: TypeAlias = Literal["thermal", "visible"]
BANDS: tuple[Band, ...] = ("thermal", "visible")

Array: TypeAlias = NDArray[Any]
Boxes: TypeAlias = NDArray[np.float64]
"""(N, 4) corners x1, y1, x2, y2 in zero-based pixels; a box covers x1 <= x < x2."""
Matrix: TypeAlias = NDArray[np.float32]
"""(N, D) features, one row a region."""
Scores: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
