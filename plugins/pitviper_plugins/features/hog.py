"""Histograms of oriented gradients: Dalal and Triggs 2005."""

from functools import cache
from typing import Annotated

import numpy as np
from pydantic import Field

from pitviper import Feature, FeatureView, PlaneView, Regions, WindowGrid, boxes
from pitviper.types import Array, Boxes, Matrix

Cells = Annotated[int, Field(ge=4, le=32)]


class Hog(Feature):
    """Histograms of oriented gradients, unsigned, in overlapping blocks normalised by L2-Hys.

    The window is centred on the region and scaled by its height. Windows of `sliding-window`
    share their work if it has the same `span`.
    """

    name = "hog"

    cell: int = Field(default=4, ge=2, le=16)
    """A cell's side in pixels, after scaling."""
    block: int = Field(default=2, ge=1, le=4)
    """A block's side in cells."""
    bins: int = Field(default=9, ge=2, le=18)
    """Orientations between 0° and 180°."""
    span: float = Field(default=12, ge=2, le=32)
    """A region's height in cells."""
    window: tuple[Cells, Cells] = (14, 8)
    """The height and width of what is described, in cells."""

    def describe(self, regions: Regions) -> Matrix:
        xyxy = regions.xyxy
        cell_sides = boxes.heights(xyxy)[:, None] / self.span
        windows = boxes.from_centres(boxes.centres(xyxy), cell_sides * self.window[::-1])
        planes = np.empty((len(regions), *self._shape), np.float32)
        self._fill(planes, regions, windows)
        return planes.reshape(len(regions), np.prod(self._shape))

    def view(self, regions: Regions) -> FeatureView:
        if not isinstance(regions, WindowGrid) or regions.span != self.span:
            return super().view(regions)
        view = PlaneView(regions, self._shape, np.float32)
        for level, extent in enumerate(regions.extents(self.window)):
            self._fill(view.planes(level)[None], regions, extent[None])
        return view

    @property
    def _shape(self) -> tuple[int, int, int]:
        height, width = (cells - self.block + 1 for cells in self.window)
        return self.block**2 * self.bins, height, width

    def _fill(self, planes: Array, regions: Regions, extents: Boxes) -> None:
        from pitviper_plugins.features._hog_blocks import fill_blocks

        height, width = ((blocks + self.block - 1) * self.cell for blocks in planes.shape[2:])
        # One more pixel all round gives the outermost ones a true gradient.
        sizes = boxes.sizes(extents) * (1 + 2 / width, 1 + 2 / height)
        wider = regions.at(boxes.from_centres(boxes.centres(extents), sizes))
        crops = wider.crops(height + 2, width + 2)
        fill_blocks(crops, _orientations(self.bins), self.bins, self.cell, self.block, planes)


@cache
def _orientations(bins: int) -> Array:
    """The bin of each gradient, at [255 + down, 255 + across]."""
    steps = np.arange(-255, 256)
    degrees = np.rad2deg(np.arctan2(steps[:, None], steps)) % 180
    return np.minimum(degrees // (180 / bins), bins - 1).astype(np.uint8)
