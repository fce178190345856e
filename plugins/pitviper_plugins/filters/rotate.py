"""Standing people upright."""

from typing import Literal

import numpy as np

from pitviper import Filter, Frame
from pitviper.types import Array


class Rotate(Filter):
    """Turns the frame of a camera that is mounted on its side or upside down."""

    name = "rotate"

    degrees: Literal[0, 90, 180, 270, -90]
    """Clockwise."""

    def apply(self, frame: Frame) -> Array:
        return np.ascontiguousarray(np.rot90(frame.image, -self.degrees // 90))

    def matrix(self, width: int, height: int) -> Array:
        matrix = np.eye(3)
        for _ in range(self.degrees // 90 % 4):
            matrix = np.array([[0, -1, height], [1, 0, 0], [0, 0, 1]]) @ matrix
            width, height = height, width
        return matrix
