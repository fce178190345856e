"""Aggregate channel features (Dollár et al. 2014), and their thermal form (Brehar et al. 2014)."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import cv2
import numpy as np

from pitviper import (
    Adjustable,
    Feature,
    FeatureView,
    Field,
    Frame,
    Pictures,
    PlaneView,
    Regions,
    WindowGrid,
    boxes,
)
from pitviper.types import Array, Matrix

Cells = Annotated[int, Field(ge=2, le=64)]
GRADIENT_NAMES = ("magnitude", *(f"orientation-{angle:03}" for angle in range(0, 180, 30)))
_FARTHEST = 1e6


class AggregateChannels(Feature):
    """Colour planes, gradient magnitude and six orientations, averaged over the cells of a window.

    A box's row depends only on its centre and height, and is the same in a grid as on its own.
    """

    colour_names: ClassVar[tuple[str, ...]]

    span: float = Field(default=12, ge=1, le=64)
    """A person's height in cells. Give `sliding-window` the same span."""
    window: tuple[Cells, Cells] = (16, 8)
    """The height and width in cells of the person with their surroundings."""
    cell: int = Field(default=4, ge=2, le=4)
    """A cell's side in pixels, once the frame is scaled."""
    pixel_blur: float = Field(default=0.5, ge=0, le=0.67)
    """The variance of the smoothing before gradients are taken; [1, 2, 1] / 4 has 0.5."""
    cell_blur: float = Field(default=0.5, ge=0.25, le=0.67)
    """The variance of the smoothing of the cells."""
    normalisation: float = Field(default=0.005, ge=0.001, le=1)
    """A gradient is divided by the mean gradient around it plus this, with white at 1."""
    surround: float = Field(default=0, ge=0, le=1)
    """Brightness is taken relative to its mean within about this share of a person's height,
    which carries over better to other cameras. With 0 it is absolute, as in the papers."""
    exact_per_octave: Adjustable[int] = Field(default=1, ge=1, le=32)
    """Scales of each octave whose channels come from pixels. The rest resample the nearest."""
    power_law: float = Field(default=0.11, ge=0, le=0.5)
    """λ: resampled gradient channels are multiplied by the change of scale to the power of -λ."""

    @staticmethod
    @abstractmethod
    def colours(frame: Frame) -> Array:
        """(K, H, W) 8-bit planes."""

    @property
    def channel_names(self) -> tuple[str, ...]:
        return self.colour_names + GRADIENT_NAMES

    def view(self, regions: Regions) -> FeatureView:
        if isinstance(regions, WindowGrid) and regions.span == self.span:
            return self._planes(regions)
        return super().view(regions)

    def describe(self, regions: Regions) -> Matrix:
        xyxy = np.nan_to_num(regions.xyxy).clip(-_FARTHEST, _FARTHEST)
        strides = np.maximum(boxes.heights(xyxy), 1) / self.span
        singles = np.ones((len(xyxy), 2))
        view = self._planes(
            WindowGrid(regions.frame, strides, boxes.centres(xyxy), singles, self.span, 1)
        )
        return view.values.reshape(len(xyxy), np.prod(view.window)).astype(np.float32)

    def explain(self, regions: Regions) -> Pictures:
        frame, strides = regions.frame, np.array([float(self.cell)])
        cells = np.ceil(np.array([[frame.height, frame.width]]) / self.cell)
        first = np.array([self.window[::-1]]) * self.cell / 2
        shapes = np.maximum(cells - self.window + 1, 1)
        planes = self._planes(WindowGrid(frame, strides, first, shapes, self.span, 1)).planes(0)
        return {
            name: cv2.resize(plane, None, None, self.cell, self.cell, cv2.INTER_NEAREST)
            for name, plane in zip(self.channel_names, planes, strict=True)
        }

    def _planes(self, grid: WindowGrid) -> PlaneView:
        from pitviper_plugins.features.acf.pyramid import fill

        view = PlaneView(grid, (len(self.channel_names), *self.window), np.uint8)
        fill(view, self)
        return view


class IrAcf(AggregateChannels):
    """Eight aggregated channels: grey level, gradient magnitude and six orientations."""

    name = "ir-acf"
    colour_names = ("grey",)

    @staticmethod
    def colours(frame: Frame) -> Array:
        return frame.grey[None]


class Acf(AggregateChannels):
    """Ten aggregated channels: LUV colour, gradient magnitude and six orientations."""

    name = "acf"
    colour_names = ("L", "U", "V")

    @staticmethod
    def colours(frame: Frame) -> Array:
        pixels = frame.pixels if frame.pixels.ndim == 3 else np.dstack([frame.pixels] * 3)
        # Taking the pixels as linear, as ACF does, lifts the shadows.
        return np.stack(cv2.split(cv2.cvtColor(pixels, cv2.COLOR_LRGB2Luv)))
