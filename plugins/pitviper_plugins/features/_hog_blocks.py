"""The inner loops of `hog`."""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_CLIP = np.float32(0.2)
_EPSILON_SQUARED = np.float32(1e-10)


@kernel(fastmath=True)
def fill_blocks(
    crops: Array, orientations: Array, bins: int, cell: int, block: int, out: Array
) -> None:
    """From 8-bit crops with a border of one pixel to (N, block² × bins, rows, columns)."""
    _, channels, rows, columns = out.shape
    cells = np.empty((bins, rows + block - 1, columns + block - 1), np.float32)
    scales = np.empty(columns, np.float32)
    for index in range(len(crops)):
        _histograms(crops[index], orientations, cell, cells)
        for row in range(rows):
            for channel in range(channels):
                place, orientation = divmod(channel, bins)
                source = cells[orientation, row + place // block, place % block :]
                target = out[index, channel, row]
                for column in range(columns):
                    target[column] = source[column]
            for ceiling in (_CLIP, np.float32(1)):
                for column in range(columns):
                    scales[column] = _EPSILON_SQUARED
                for channel in range(channels):
                    target = out[index, channel, row]
                    for column in range(columns):
                        scales[column] += target[column] * target[column]
                for column in range(columns):
                    scales[column] = np.float32(1) / np.sqrt(scales[column])
                for channel in range(channels):
                    target = out[index, channel, row]
                    for column in range(columns):
                        target[column] = min(target[column] * scales[column], ceiling)


@kernel(fastmath=True)
def _histograms(image: Array, orientations: Array, cell: int, cells: Array) -> None:
    cells[:] = 0
    width = image.shape[1] - 2
    strengths, keys = np.empty(width, np.float32), np.empty(width, np.uint32)
    table = orientations.ravel()
    for y in range(len(image) - 2):
        above, here, below = image[y], image[y + 1], image[y + 2]
        for x in range(width):
            across = np.int32(here[x + 2]) - np.int32(here[x])
            down = np.int32(below[x + 1]) - np.int32(above[x + 1])
            strengths[x] = np.sqrt(np.float32(across * across + down * down))
            keys[x] = (down + 255) * 511 + across + 255
        row = np.uint32(y // cell)
        # Neighbouring additions go to different cells, so none waits for the one before.
        for offset in range(cell):
            for column in range(cells.shape[2]):
                pixel = np.uint32(column * cell + offset)
                cells[table[keys[pixel]], row, column] += strengths[pixel]
