"""Searching a part of the frame."""

import numpy as np
from pydantic import NonNegativeInt, field_validator

from pitviper import Filter, Frame, PitviperError
from pitviper.types import Array

Box = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]


class Crop(Filter):
    """Keeps one rectangle, so that the rest costs no time and sets no tone."""

    name = "crop"

    box: Box
    """x1, y1, x2 and y2 in pixels. It may reach past the right and the lower edge."""

    @field_validator("box")
    @classmethod
    def _is_not_empty(cls, box: Box) -> Box:
        if box[0] >= box[2] or box[1] >= box[3]:
            raise ValueError("A box is [x1, y1, x2, y2], with x1 < x2 and y1 < y2")
        return box

    def apply(self, frame: Frame) -> Array:
        x1, y1, x2, y2 = self.box
        if x1 >= frame.width or y1 >= frame.height:
            raise PitviperError(
                f"The crop {list(self.box)} is outside the frame of {frame.width}×{frame.height}."
            )
        return frame.image[y1:y2, x1:x2]

    def matrix(self, width: int, height: int) -> Array:
        return np.array([[1, 0, -self.box[0]], [0, 1, -self.box[1]], [0, 0, 1]], np.float64)
