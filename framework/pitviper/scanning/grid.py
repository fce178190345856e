"""Windows at every position and scale, without a list of their boxes."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, Self, TypeVar

import numpy as np

from pitviper import boxes
from pitviper.frame import Frame
from pitviper.regions import Regions
from pitviper.types import Array, Boxes, Indices

Value = TypeVar("Value")
_MAX_REMEMBERED = 16


class WindowGrid(Regions):
    """Person boxes of one shape on the levels of a pyramid, numbered by level, row and column.

    A level is a rectangle of windows one stride apart. Several levels may have the same stride
    and cover different parts of the frame.
    """

    def __init__(
        self, frame: Frame, strides: Array, firsts: Array, shapes: Array, span: float, aspect: float
    ) -> None:
        super().__init__(frame)
        filled = (shapes > 0).all(axis=1)
        self.strides: Array = strides[filled]
        """(L,) pixels from one window to the next."""
        self.firsts: Array = firsts[filled]
        """(L, 2) x and y of the centre of the top left window, in pixels."""
        self.shapes: Indices = shapes[filled].astype(np.intp)
        """(L, 2) rows and columns of windows."""
        self.span = span
        """A person's height in strides."""
        self.aspect = aspect
        """A person's width over their height."""
        self.starts: Indices = np.concatenate([[0], np.cumsum(self.shapes.prod(axis=1))])
        """(L + 1,) the index of each level's first window, then the number of windows."""
        self._known: dict[Hashable, Any] = {}

    def over(self, frame: Frame) -> Self:
        """The same windows in another frame."""
        moved = copy(self)
        moved.frame = frame
        return moved

    def remembered(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """Something that depends only on the windows and `key`, shared with the grids of `over`."""
        if (value := self._known.get(key)) is None:
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            value = self._known[key] = work_out()
        return value

    def __len__(self) -> int:
        return int(self.starts[-1])

    def locate(self, indices: Indices) -> tuple[Indices, Indices, Indices]:
        """The level, row and column of these windows."""
        levels = np.searchsorted(self.starts, indices, side="right") - 1
        rows, columns = np.divmod(indices - self.starts[levels], self.shapes[levels, 1])
        return levels, rows, columns

    def boxes(self, indices: Indices) -> Boxes:
        levels, rows, columns = self.locate(indices)
        strides = self.strides[levels, None]
        centres = self.firsts[levels] + strides * np.column_stack([columns, rows])
        return boxes.from_centres(centres, strides * (self.span * self.aspect, self.span))

    def matching(self, people: Boxes) -> Regions:
        """Some window is close to everyone, so each person only takes the windows' shape."""
        return self.at(boxes.with_aspect(people, self.aspect))

    def extents(self, window: tuple[int, int]) -> Boxes:
        """The part of the frame that each level covers, if a window is this many strides high
        and wide about its centre. It may reach past the frame's edge."""
        strides, half = self.strides[:, None], np.array(window[::-1]) / 2
        lasts = self.firsts + strides * (self.shapes[:, ::-1] - 1)
        return np.hstack([self.firsts - strides * half, lasts + strides * half])
