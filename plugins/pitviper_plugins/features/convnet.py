"""What a small convolutional network sees in a region."""

import numpy as np

from pitviper import Feature, Regions
from pitviper.types import Matrix
from pitviper_plugins.network import inputs
from pitviper_plugins.network.design import INSPECTOR
from pitviper_plugins.network.plugin import NetworkPlugin

_PERSON_HEIGHT = 64
_AT_ONCE = 32


class ConvnetFeature(NetworkPlugin, Feature):
    """The last hidden layer of a small convolutional network that has learned to find people.

    Each region is shown at one size, with its surroundings. Only its centre and height count.
    """

    name = "convnet"
    design = INSPECTOR
    steps_for_a_frame = 10

    def describe(self, regions: Regions) -> Matrix:
        xyxy = regions.xyxy
        rows = np.empty((len(xyxy), INSPECTOR.layers[-1].channels), np.float32)
        for start in range(0, len(xyxy), _AT_ONCE):
            batch = slice(start, start + _AT_ONCE)
            pictures, _ = inputs.close_ups(
                regions.frame, xyxy[batch], INSPECTOR.crop, _PERSON_HEIGHT
            )
            hidden = self.network.run(pictures, "hidden")
            row, column = hidden.shape[2] // 2, hidden.shape[3] // 2
            rows[batch] = hidden[:, :, row - 1 : row + 1, column - 1 : column + 1].mean(axis=(2, 3))
        return rows
