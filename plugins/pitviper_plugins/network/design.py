"""The shape of a network, and of the weights that fill it."""

from typing import NamedTuple

import numpy as np

from pitviper import PitviperError, State, stored

STRIDE = 16
"""Pixels for each cell of the last layer. The sides of an input are multiples of it."""
CELL = 8
"""Pixels between guesses: each cell of the last layer makes 2×2 of them."""
GUESSES = (STRIDE // CELL) ** 2
VALUES = 5
"""A guess is log-odds, the offset to a box's centre in strides, and its log size."""
TYPICAL_SIZE = (24.0, 60.0)
LOG_SIZE_LIMIT = 3.0
NORM_EPSILON = 1e-5


class Layer(NamedTuple):
    """A convolution, batch normalisation, perhaps a shortcut, and a ReLU."""

    channels: int
    kernel: int = 3
    stride: int = 1
    shortcut: int = 0
    """Add the input of the layer this many back, where 1 is its own."""

    @property
    def padding(self) -> int:
        return (self.kernel - self.stride + 1) // 2


class Design(NamedTuple):
    """A chain of layers, and the pictures that it learns from."""

    layers: tuple[Layer, ...]
    heights: tuple[float, float]
    """The shortest and tallest people that it answers for, in pixels of its input."""
    crop: tuple[int, int]
    """The height and width of a training picture."""
    enlargement: float
    """Enlarged further than this, a distant person is a blur that any warm blob would match."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each array of weights. A `norm` has four rows: gain, shift, mean and variance."""
        shapes: dict[str, tuple[int, ...]] = {}
        inputs = 1
        for index, (channels, kernel, _, _) in enumerate(self.layers):
            shapes[f"filters{index}"] = (channels, inputs, kernel, kernel)
            shapes[f"norm{index}"] = (4, channels)
            inputs = channels
        return shapes | {"head": (VALUES * GUESSES, inputs, 1, 1), "bias": (VALUES * GUESSES,)}

    def checked(self, state: State) -> State:
        weights = {key: stored(state, key, np.float32, size) for key, size in self.shapes().items()}
        if any((weights[f"norm{index}"][3] < 0).any() for index in range(len(self.layers))):
            raise PitviperError("a variance is negative")
        return weights


# Channels come in sixteens, the width of ONNX Runtime's fastest convolutions.
SCANNER = Design(
    layers=(
        Layer(32, kernel=6, stride=4),
        Layer(32, stride=2),
        Layer(32, shortcut=1),
        Layer(64, stride=2),
        Layer(64),
        Layer(64, shortcut=2),
        Layer(64),
        Layer(64, shortcut=2),
        Layer(64, shortcut=1),
        Layer(128, kernel=1),
    ),
    heights=(26, 128),
    crop=(128, 128),
    enlargement=1.5,
)
"""Cheap for each pixel, to run over whole frames."""

INSPECTOR = Design(
    layers=(
        Layer(16, kernel=4, stride=2),
        Layer(32, stride=2),
        Layer(32, shortcut=1),
        Layer(64, stride=2),
        Layer(64),
        Layer(64, shortcut=2),
        Layer(96, stride=2),
        Layer(96),
        Layer(96, shortcut=2),
        Layer(96),
        Layer(96, shortcut=2),
        Layer(128, kernel=1),
    ),
    heights=(48, 84),
    crop=(96, 64),
    enlargement=2,
)
"""Finer and deeper, to look at a few regions brought to one size."""
