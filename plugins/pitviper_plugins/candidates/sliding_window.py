"""The candidate that looks everywhere."""

from functools import lru_cache
from math import floor, log2
from typing import Self

import numpy as np

from pitviper import Adjustable, Candidate, Feature, Field, Frame, PitviperError, WindowGrid, boxes
from pitviper.types import Array, Boxes

MAX_WINDOWS = 40_000_000
_NEAR_OCTAVES = 0.3
_NEAR_HEIGHTS = 0.2


class SlidingWindow(Candidate):
    """Every position and scale of a pyramid, as an implicit grid of person-shaped boxes."""

    name = "sliding-window"

    min_height: Adjustable[float] = Field(default=50, ge=4, le=10_000)
    """The shortest person to look for, in pixels. Halving it takes four times as long."""
    max_height: Adjustable[float | None] = Field(default=None, ge=4, le=100_000)
    """The tallest person to look for. By default, the tallest who fits the frame."""
    per_octave: Adjustable[int] = Field(default=8, ge=1, le=32)
    """Levels from one height to twice that height."""
    span: Adjustable[float] = Field(default=12, ge=1, le=64)
    """A person's height in strides. Unless it is given, a feature's own `span` is taken, so that
    the windows fall on its cells and share their work."""
    aspect: Adjustable[float] = Field(default=boxes.PERSON_ASPECT, ge=0.1, le=4)
    """A box's width over its height."""
    overhang: Adjustable[float] = Field(default=0.1, ge=0, le=0.4)
    """How far a box may reach past the frame's edge, as a share of its height."""

    def suited_to(self, feature: Feature) -> Self:
        span = feature.parameters().get("span")
        if "span" in self.model_fields_set or not isinstance(span, int | float):
            return self
        return self.model_validate({**dict(self), "span": span})

    def propose(self, frame: Frame) -> WindowGrid:
        return _every_window(self, *frame.size).over(frame)

    def near(self, frame: Frame, xyxy: Boxes) -> WindowGrid:
        """The windows of `propose` that have about the centre and height of one of the boxes."""
        strides = self._strides(frame)
        if not len(strides):
            return self.propose(frame)
        heights = np.clip(boxes.heights(xyxy), *(strides[[0, -1]] * self.span))
        apart = np.abs(np.log2(heights[:, None] / (strides * self.span)))
        box, level = np.nonzero(apart <= max(_NEAR_OCTAVES, 0.5 / self.per_octave))
        strides = strides[level]
        centres = boxes.centres(xyxy)[box] / strides[:, None]
        reach = max(_NEAR_HEIGHTS * self.span, 0.5)
        low, high = self._bounds(frame, strides)
        low, high = np.maximum(low, centres - reach), np.minimum(high, centres + reach)
        return self._grid(frame, strides, low, high)

    def _strides(self, frame: Frame) -> Array:
        room = 2 * self.overhang
        tallest = min(frame.height / (1 - room), frame.width / max(self.aspect - room, 0.1))
        octaves = log2(min(tallest, self.max_height or tallest) / self.min_height)
        levels = np.arange(floor(octaves * self.per_octave + 1e-9) + 1)
        return self.min_height / self.span * 2 ** (levels / self.per_octave)

    def _bounds(self, frame: Frame, strides: Array) -> tuple[Array, Array]:
        """The lowest and highest x and y of a window's centre on each level, in strides."""
        margin = self.span * np.maximum(np.array([self.aspect, 1]) / 2 - self.overhang, 0)
        high = frame.size / strides[:, None] - margin
        return np.broadcast_to(margin, high.shape), high

    def _grid(self, frame: Frame, strides: Array, low: Array, high: Array) -> WindowGrid:
        first = np.ceil(low)
        shapes = (np.floor(high) - first + 1)[:, ::-1]
        grid = WindowGrid(frame, strides, first * strides[:, None], shapes, self.span, self.aspect)
        if len(grid) > MAX_WINDOWS:
            raise PitviperError(
                f"A frame of {frame.width}×{frame.height} has {len(grid):,} windows from a height "
                f"of {self.min_height:g} px up, and the limit is {MAX_WINDOWS:,}. "
                "Raise --min-height."
            )
        return grid


@lru_cache(maxsize=8)
def _every_window(candidate: SlidingWindow, width: int, height: int) -> WindowGrid:
    blank = Frame(np.broadcast_to(np.uint8(0), (height, width)))
    strides = candidate._strides(blank)
    return candidate._grid(blank, strides, *candidate._bounds(blank, strides))
