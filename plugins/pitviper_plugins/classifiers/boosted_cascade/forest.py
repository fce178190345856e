"""A trained cascade as arrays."""

from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np

from pitviper import PitviperError, PlaneView
from pitviper.types import Array, Indices, Matrix


class Trees(NamedTuple):
    """A cascade in the form in which kernels run it on one kind of planes."""

    cells: Array
    """(3, trees × nodes) each node's channel, row and column in the window."""
    thresholds: Array
    leaves: Array
    trace: Array


@dataclass(eq=False)
class Forest:
    """Complete trees of one depth, and the least running score to go on after each."""

    width: int
    """The length of the rows that it was trained on."""
    features: Array
    thresholds: Array
    leaves: Array
    trace: Array
    _prepared: dict[object, Trees] = field(default_factory=dict, init=False)

    def score(self, rows: Matrix) -> Array:
        from pitviper_plugins.classifiers.boosted_cascade.scanning import sift

        self._check(rows.shape[1])
        values = np.require(rows, np.float32, ["C", "W"]).reshape(-1)
        origins = np.arange(len(rows)) * self.width
        running = np.zeros(len(rows), np.float32)
        offsets = self.features.view(np.uint32)
        alive = sift(values, offsets, self.thresholds, self.leaves, self.trace, origins, running)
        scores = np.full(len(rows), -np.inf)
        scores[origins[:alive] // self.width] = running[:alive]
        return scores

    def scan(self, view: PlaneView) -> tuple[Indices, Array]:
        from pitviper_plugins.classifiers.boosted_cascade.scanning import scan_planes

        trees = self.on(view)
        return scan_planes(view.values, view.starts, view.sizes, view.regions.shapes, *trees)

    def on(self, view: PlaneView) -> Trees:
        kind = view.window, view.values.dtype
        if kind not in self._prepared:
            self._check(prod(view.window))
            thresholds = self.thresholds
            if view.values.dtype == np.uint8:
                thresholds = np.ceil(thresholds).clip(0, 256).astype(np.uint16)
            cells = np.array(np.unravel_index(self.features.ravel(), view.window), np.uint32)
            self._prepared[kind] = Trees(cells, thresholds, self.leaves, self.trace)
        return self._prepared[kind]

    def _check(self, width: int) -> None:
        if width != self.width:
            raise PitviperError(
                f"boosted-cascade was trained on {self.width} features and is given {width}."
            )
