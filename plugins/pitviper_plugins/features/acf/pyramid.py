"""The fast feature pyramid: channels from pixels at a few scales, resampled for the others."""

from collections.abc import Callable, Iterator
from math import floor, log2
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from pitviper import Frame, PlaneView
from pitviper.types import Array
from pitviper_plugins.features.acf.channels import GRADIENT_CHANNELS, MARGIN
from pitviper_plugins.features.acf.filling import fill_levels

if TYPE_CHECKING:
    from pitviper_plugins.features.acf import AggregateChannels

Colours = Callable[[Frame], Array]
Patch = tuple[int, int, int, int]
"""The cells from a left and a top, up to a right and a bottom."""

_OCTAVES: WeakKeyDictionary[Frame, dict[Colours, list[Array]]] = WeakKeyDictionary()
_SPARE_CELLS = 2
_MIN_BLUR = 0.25
"""What linear interpolation blurs by halfway between two cells, and so what every phase gets."""


class _Job(NamedTuple):
    """The octaves that a patch's pixels and surroundings come from, and the rest of its recipe."""

    fine: int
    coarse: int
    arguments: tuple[Any, ...]


def fill(view: PlaneView, feature: "AggregateChannels") -> None:
    """Work out the planes of every level."""
    grid, surrounds = view.regions, int(feature.surround > 0)
    jobs = grid.remembered(feature, lambda: list(_plan(view, feature)))
    halvings = max((max(job.fine, job.coarse) for job in jobs), default=0)
    octaves = _octaves(grid.frame, feature.colours, halvings)
    for fine, coarse, arguments in jobs:
        fill_levels(octaves[fine], octaves[coarse][:surrounds], view.values, *arguments)


def _plan(view: PlaneView, feature: "AggregateChannels") -> Iterator[_Job]:
    """The exact scales, and the places of their cells, depend on neither the grid nor the frame's
    size. So a window gets the same values whatever else is asked for."""
    grid, per_octave = view.regions, feature.exact_per_octave
    # A level halfway between two exact scales takes the finer.
    scales = np.floor(per_octave * np.log2(grid.strides / feature.cell) + 0.499)
    exact_strides = feature.cell * 2 ** (scales / per_octave)
    steps = grid.strides / exact_strides
    extents = grid.extents(feature.window) / exact_strides[:, None]
    spare = np.array([-_SPARE_CELLS, -_SPARE_CELLS, _SPARE_CELLS + 1, _SPARE_CELLS + 1])
    patches = (np.floor(extents).astype(int) + spare).tolist()
    blurs = np.maximum(feature.cell_blur * steps**2, _MIN_BLUR)
    placings = np.column_stack([extents[:, :2] + steps[:, None] / 2, steps, blurs])
    gains = np.ones((len(steps), view.window[0]))
    gains[:, -GRADIENT_CHANNELS:] = steps[:, None] ** feature.power_law
    cell, least_gradient = feature.cell, 2 * 255 * feature.normalisation
    for run, stride, (left, top, right, bottom) in _neighbours(exact_strides.tolist(), patches):
        fine = max(floor(log2(stride / cell) + 1e-6), 0)
        step = stride / cell / 2**fine
        x, y = (left * cell - MARGIN + 0.5) * step, (top * cell - MARGIN + 0.5) * step
        pixels = x, y, step, feature.pixel_blur * step**2
        deviation = feature.surround * feature.span * stride
        coarse = floor(log2(max(2 * deviation, 1)))
        step = stride / 2**coarse
        around = (left + 0.5) * step, (top + 0.5) * step, step, (deviation / 2**coarse) ** 2
        placed = np.vstack([pixels, around, placings[run] - (left, top, 0, 0)])
        patch = bottom - top, right - left, cell, least_gradient
        yield _Job(fine, coarse, (*patch, placed, gains[run], view.starts[run], view.sizes[run]))


def _neighbours(strides: list[float], patches: list[Patch]) -> Iterator[tuple[slice, float, Patch]]:
    """Runs of levels of one exact scale that are cheaper to do together, with their joint patch."""
    start = 0
    while start < len(strides):
        left, top, right, bottom = patches[start]
        stop = start + 1
        while stop < len(strides) and strides[stop] == strides[start]:
            x1, y1, x2, y2 = patches[stop]
            apart = (right - left) * (bottom - top) + (x2 - x1) * (y2 - y1)
            x1, y1, x2, y2 = min(left, x1), min(top, y1), max(right, x2), max(bottom, y2)
            if (x2 - x1) * (y2 - y1) > apart:
                break
            left, top, right, bottom, stop = x1, y1, x2, y2, stop + 1
        yield slice(start, stop), strides[start], (left, top, right, bottom)
        start = stop


def _octaves(frame: Frame, colours: Colours, halvings: int) -> list[Array]:
    """The frame's colour planes, halved up to so many times. They are kept while it lives."""
    known = _OCTAVES.setdefault(frame, {})
    octaves = list(known.get(colours) or [np.require(colours(frame), requirements=["C", "W"])])
    while len(octaves) <= halvings:
        octaves.append(_halved(octaves[-1]))
    known[colours] = octaves
    return octaves


def _halved(planes: Array) -> Array:
    count, height, width = planes.shape
    halves = np.empty((count, (height + 1) // 2, (width + 1) // 2), np.uint8)
    for plane, half in zip(planes, halves, strict=True):
        if height % 2 or width % 2:
            plane = cv2.copyMakeBorder(plane, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        cv2.resize(plane, half.shape[::-1], half, interpolation=cv2.INTER_AREA)
    return halves
