"""What a small convolutional network sees in a region."""

import numpy as np

from pitviper import Feature, Regions
from pitviper.types import Matrix
from pitviper_plugins.network import inputs
from pitviper_plugins.network.plugin import NetworkPlugin

_AT_ONCE = 32


class ConvnetFeature(NetworkPlugin, Feature):
    """The last hidden layer of a small convolutional network that has learned to find people.

    Each region is shown at one size, with its surroundings. Only its centre and size count.
    """

    name = "convnet"
    steps_for_a_frame = 3

    def describe(self, regions: Regions) -> Matrix:
        xyxy, architecture = regions.xyxy, self.network.architecture
        rows = np.empty((len(xyxy), architecture.layers[-1].channels), np.float32)
        for start in range(0, len(xyxy), _AT_ONCE):
            batch = slice(start, start + _AT_ONCE)
            pictures, _ = inputs.close_ups(regions.frame, xyxy[batch], architecture)
            (hidden,) = self.network.run(pictures)
            row, column = (slice((side - 1) // 2, side // 2 + 1) for side in hidden.shape[1:3])
            rows[batch] = hidden[:, row, column].mean(axis=(1, 2))
        return rows
