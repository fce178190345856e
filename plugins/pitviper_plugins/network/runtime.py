"""Running trained weights in ONNX Runtime."""

from typing import Any, NamedTuple

import numpy as np

from pitviper import State, boxes
from pitviper.types import Array, Boxes, Indices, Scores
from pitviper_plugins import onnx_session
from pitviper_plugins.network import inputs
from pitviper_plugins.network.architecture import MAX_LOG_SIZE, SUBCELLS, VALUES, Architecture


class Predictions(NamedTuple):
    """Boxes that a network sees, in pixels of its input. A person gets several."""

    picture: Indices
    """Which picture of the batch each is in."""
    xyxy: Boxes
    logits: Scores


_NOBODY = Predictions(np.empty(0, np.intp), boxes.as_boxes(), np.empty(0))
_MAX_VALUE = 50
_PLACES = (np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) + 0.5) / SUBCELLS
"""Where in its cell each prediction stands."""


class Network:
    """Checked weights, ready to run on any number of threads at once.

    With `hidden` it gives its last layer, and otherwise its heads' predictions.
    """

    def __init__(
        self,
        architecture: Architecture,
        state: State,
        hidden: bool = False,
        int8: bool = True,
        runtime: str = "cpu",
    ) -> None:
        from pitviper_plugins.network.graph import build

        self.architecture, self.weights = architecture, architecture.checked(state)
        self.int8 = int8 and "ranges" in self.weights
        self._options = hidden, int8, runtime
        graph = build(architecture, self.weights, self.int8, hidden)
        self._session = onnx_session.start(graph, runtime)

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.architecture, self.weights, *self._options)

    def run(self, pictures: Array) -> list[Array]:
        """For (N, H, W) normalised pictures, (N, rows, columns, channels) for each output."""
        if self.int8:
            rows = pictures.reshape(-1, pictures.shape[-1])
            pictures = inputs.quantise(rows).reshape(pictures.shape)
        return self._session.run(None, {"pictures": pictures})

    def predict(self, pictures: Array, floor: float) -> Predictions:
        """The predictions whose logit is above `floor`."""
        found = [_NOBODY]
        heads = zip(self.architecture.heads, self.architecture.head_strides, strict=True)
        for maps, (head, stride) in zip(self.run(pictures), heads, strict=True):
            maps = maps.reshape(*maps.shape[:3], VALUES, SUBCELLS**2)
            likely = maps[..., 0, :] > floor
            if not len(flat := np.flatnonzero(likely)):
                continue
            picture, row, column, subcell = np.unravel_index(flat, likely.shape)
            # A stranger's weights may overflow.
            values = np.fmin(
                np.fmax(maps[picture, row, column, :, subcell], -_MAX_VALUE), _MAX_VALUE
            )
            values = values.astype(np.float64)
            centres = (np.column_stack([column, row]) + values[:, 1:3] + _PLACES[subcell]) * stride
            sizes = np.exp(values[:, 3:].clip(-MAX_LOG_SIZE, MAX_LOG_SIZE)) * head.anchor
            found.append(Predictions(picture, boxes.from_centres(centres, sizes), values[:, 0]))
        return Predictions(*map(np.concatenate, zip(*found, strict=True)))
