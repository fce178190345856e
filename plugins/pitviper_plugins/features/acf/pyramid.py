"""The fast feature pyramid: channels from pixels at a few scales, resampled for the others."""

from collections.abc import Callable, Iterator
from math import floor, log2
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from pitviper import Frame
from pitviper.planes import PlaneView
from pitviper.types import Array
from pitviper_plugins.features.acf.channels import GRADIENT_CHANNELS, MARGIN, aggregate
from pitviper_plugins.features.acf.resampling import resample, resample_levels

if TYPE_CHECKING:
    from pitviper_plugins.features.acf import AggregateChannels

Colours = Callable[[Frame], Array]
Patch = tuple[int, int, int, int]
"""The cells from a left and a top, up to a right and a bottom."""

_OCTAVES: WeakKeyDictionary[Frame, dict[tuple[Colours, int], Array]] = WeakKeyDictionary()
_SPARE_CELLS = 2
_CONTRAST = 0.75
_LEAST_BLUR = 0.25
"""What linear interpolation blurs by halfway between two cells, and so what every phase gets."""


def fill(view: PlaneView, feature: "AggregateChannels") -> None:
    """Work out the planes of every level.

    The exact scales, and the places of their cells, depend on neither the grid nor the frame's
    size. So a window gets the same values whatever else is asked for.
    """
    grid, per_octave = view.regions, feature.exact_per_octave
    # A level halfway between two exact scales takes the finer.
    scales = np.floor(per_octave * np.log2(grid.strides / feature.cell) + 0.499)
    exact_strides = feature.cell * 2 ** (scales / per_octave)
    steps = grid.strides / exact_strides
    extents = grid.extents(feature.window) / exact_strides[:, None]
    spare = np.array([-_SPARE_CELLS, -_SPARE_CELLS, _SPARE_CELLS + 1, _SPARE_CELLS + 1])
    patches = (np.floor(extents).astype(int) + spare).tolist()
    blurs = np.maximum(feature.cell_blur * steps**2, _LEAST_BLUR)
    placings = np.column_stack([extents[:, :2] + steps[:, None] / 2, steps, blurs])
    gains = np.ones((len(steps), view.window[0]))
    gains[:, -GRADIENT_CHANNELS:] = steps[:, None] ** feature.power_law
    for run, stride, patch in _neighbours(exact_strides.tolist(), patches):
        source = _channels(grid.frame, feature, stride, patch)
        placings[run, :2] -= patch[:2]
        resample_levels(
            source, placings[run], gains[run], view.values, view.starts[run], view.sizes[run]
        )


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


def _channels(frame: Frame, feature: "AggregateChannels", stride: float, patch: Patch) -> Array:
    """The unsmoothed channels of a patch of cells that are `stride` pixels of the frame wide."""
    cell, (left, top, right, bottom) = feature.cell, patch
    octave = max(floor(log2(stride / cell) + 1e-6), 0)
    image, step = _octave(frame, feature.colours, octave), stride / cell / 2**octave
    rows, columns = bottom - top, right - left
    pixels = np.empty((len(image), rows * cell + 2 * MARGIN, columns * cell + 2 * MARGIN), np.uint8)
    x, y = (left * cell - MARGIN + 0.5) * step, (top * cell - MARGIN + 0.5) * step
    resample(image, x, y, step, feature.pixel_blur * step**2, np.ones(len(image)), pixels)
    channels = np.empty((len(image) + GRADIENT_CHANNELS, rows, columns), np.uint8)
    aggregate(pixels, cell, 2 * 255 * feature.normalisation, channels)
    if feature.surround:
        around = _surround(frame, feature, stride, patch)
        cv2.addWeighted(channels[0], _CONTRAST, around, -_CONTRAST, 128, channels[0])
    return channels


def _surround(frame: Frame, feature: "AggregateChannels", stride: float, patch: Patch) -> Array:
    """The first colour plane, blurred widely, at each cell."""
    left, top, right, bottom = patch
    deviation = feature.surround * feature.span * stride
    octave = max(floor(log2(2 * deviation)), 0)
    image, step = _octave(frame, feature.colours, octave)[:1], stride / 2**octave
    around = np.empty((1, bottom - top, right - left), np.uint8)
    blur = (deviation / 2**octave) ** 2
    resample(image, (left + 0.5) * step, (top + 0.5) * step, step, blur, np.ones(1), around)
    return around[0]


def _octave(frame: Frame, colours: Colours, halvings: int) -> Array:
    """The frame's colour planes, halved so many times. They are kept while the frame lives."""
    known = _OCTAVES.setdefault(frame, {})
    if (colours, halvings) not in known:
        if halvings:
            planes = np.array([_halved(plane) for plane in _octave(frame, colours, halvings - 1)])
        else:
            planes = np.require(colours(frame), requirements=["C", "W"])
        known[colours, halvings] = planes
    return known[colours, halvings]


def _halved(plane: Array) -> Array:
    odd_height, odd_width = plane.shape[0] % 2, plane.shape[1] % 2
    if odd_height or odd_width:
        plane = cv2.copyMakeBorder(plane, 0, odd_height, 0, odd_width, cv2.BORDER_REPLICATE)
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
