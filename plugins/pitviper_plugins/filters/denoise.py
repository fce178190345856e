"""Smoothing a noisy frame."""

from typing import Literal

import cv2

from pitviper import Field, Filter, Frame
from pitviper.types import Array


class Denoise(Filter):
    """Smooths away noise, each frame by itself. It gives 8 bits."""

    name = "denoise"

    method: Literal["bilateral", "median", "gaussian"] = "bilateral"
    """`bilateral` keeps edges, `median` removes specks, and `gaussian` is the fastest."""
    radius: int = Field(default=2, ge=1, le=15)
    """How far around a pixel it looks."""
    strength: float = Field(default=30, gt=0, le=255)
    """For `bilateral`: differences of well under this many grey levels count as noise."""

    def apply(self, frame: Frame) -> Array:
        side = 2 * self.radius + 1
        if self.method == "median":
            return cv2.medianBlur(frame.pixels, side)
        if self.method == "gaussian":
            return cv2.GaussianBlur(frame.pixels, (side, side), 0)
        return cv2.bilateralFilter(frame.pixels, side, self.strength, self.radius)
