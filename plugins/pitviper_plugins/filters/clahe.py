"""Contrast-limited adaptive histogram equalisation."""

import cv2

from pitviper import Field, Filter, Frame
from pitviper.types import Array


class Clahe(Filter):
    """Raises local contrast, by contrast-limited adaptive histogram equalisation.

    It gives 8 bits. In a visible frame only the lightness changes.
    """

    name = "clahe"

    clip_limit: float = Field(default=2, gt=0, le=100)
    """About the most that contrast, and so noise, is multiplied by."""
    tiles: int = Field(default=8, ge=1, le=64)
    """Histograms along each side of the frame."""

    def apply(self, frame: Frame) -> Array:
        equalise = cv2.createCLAHE(self.clip_limit, (self.tiles, self.tiles)).apply
        if frame.pixels.ndim == 2:
            return equalise(frame.pixels)
        lightness, *colour = cv2.split(cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2YCrCb))
        return cv2.cvtColor(cv2.merge([equalise(lightness), *colour]), cv2.COLOR_YCrCb2RGB)
