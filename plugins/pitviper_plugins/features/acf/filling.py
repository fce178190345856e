"""From pixels to several levels of a pyramid in one call, during which other frames can run."""

import numpy as np
from numpy import float32

from pitviper import kernel
from pitviper.types import Array, Indices
from pitviper_plugins.features.acf.channels import GRADIENT_CHANNELS, MARGIN, aggregate
from pitviper_plugins.features.acf.resampling import resample

_CONTRAST = float32(0.75)


@kernel
def fill_levels(
    image: Array,
    coarse: Array,
    values: Array,
    rows: int,
    columns: int,
    cell: int,
    floor: float,
    placings: Array,
    gains: Array,
    starts: Indices,
    sizes: Indices,
) -> None:
    """Work out a patch of cells, and resample it into levels of a `PlaneView`'s `values`.

    A placing is `resample`'s x, y, step and blur: first of the pixels in `image`, then of their
    surroundings in `coarse`, which may have no plane, then of each level in the patch.
    """
    colours, unchanged = len(image), np.ones(len(image))
    pixels = np.empty((colours, rows * cell + 2 * MARGIN, columns * cell + 2 * MARGIN), np.uint8)
    x, y, step, blur = placings[0]
    resample(image, x, y, step, blur, unchanged, pixels)
    channels = np.empty((colours + GRADIENT_CHANNELS, rows, columns), np.uint8)
    aggregate(pixels, cell, floor, channels)
    if len(coarse):
        around = np.empty((1, rows, columns), np.uint8)
        x, y, step, blur = placings[1]
        resample(coarse, x, y, step, blur, unchanged, around)
        for row in range(rows):
            own, others = channels[0, row], around[0, row]
            for column in range(columns):
                relative = _CONTRAST * (float32(own[column]) - float32(others[column]))
                own[column] = min(max(np.int32(np.rint(relative)) + 128, 0), 255)
    for level in range(len(gains)):
        x, y, step, blur = placings[2 + level]
        shape = len(channels), sizes[level, 0], sizes[level, 1]
        planes = values[starts[level] : starts[level] + shape[0] * shape[1] * shape[2]]
        resample(channels, x, y, step, blur, gains[level], planes.reshape(shape))
