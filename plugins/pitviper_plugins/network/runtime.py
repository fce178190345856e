"""Running trained weights in ONNX Runtime."""

from typing import NamedTuple

import numpy as np

from pitviper import State, boxes
from pitviper.types import Array, Boxes, Indices, Scores
from pitviper_plugins.network import design
from pitviper_plugins.network.design import Design


class Guesses(NamedTuple):
    """Boxes that a network sees, in pixels of its input. A person gets several."""

    picture: Indices
    """Which picture of the batch each is in."""
    xyxy: Boxes
    scores: Scores


_NOBODY = Guesses(np.empty(0, np.intp), boxes.as_boxes(), np.empty(0))
_LARGEST = 50
_PLACES = (np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) + 0.5) * design.CELL
"""Where in its cell each guess stands."""


class Network:
    """Checked weights, ready to run on any number of threads at once.

    The graph is built here from the design, so a model file supplies numbers and nothing else.
    """

    def __init__(self, shape: Design, state: State) -> None:
        import onnxruntime

        self.weights = shape.checked(state)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # A memory plan is kept for every size of input, and sizes may never repeat.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            _graph(shape, self.weights), options, providers=["CPUExecutionProvider"]
        )

    def run(self, pictures: Array, output: str = "guesses") -> Array:
        """For (N, H, W) normalised pictures, (N, C, H/16, W/16) `guesses` or `hidden` values."""
        (values,) = self._session.run([output], {"pictures": pictures[:, None]})
        return values

    def guess(self, pictures: Array, floor: float) -> Guesses:
        """The guesses that score above `floor`."""
        maps = self.run(pictures)
        likely = maps[:, : design.GUESSES] > floor
        if not len(found := np.flatnonzero(likely)):
            return _NOBODY
        picture, guess, row, column = np.unravel_index(found, likely.shape)
        maps = maps.reshape(len(maps), design.VALUES, *likely.shape[1:])
        # A stranger's weights may overflow.
        values = np.fmin(np.fmax(maps[picture, :, guess, row, column], -_LARGEST), _LARGEST)
        values = values.astype(np.float64)
        centres = (np.column_stack([column, row]) + values[:, 1:3]) * design.STRIDE + _PLACES[guess]
        sizes = np.exp(values[:, 3:].clip(-design.LOG_SIZE_LIMIT, design.LOG_SIZE_LIMIT))
        xyxy = boxes.from_centres(centres, sizes * design.TYPICAL_SIZE)
        return Guesses(picture, xyxy, values[:, 0])


def _graph(shape: Design, weights: State) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    nodes = []
    constants = {"head": weights["head"], "bias": weights["bias"]}
    values = ["pictures", *(f"layer{index}" for index in range(len(shape.layers) - 1)), "hidden"]
    for index, layer in enumerate(shape.layers):
        gain, shift, mean, variance = weights[f"norm{index}"]
        gain = gain / np.sqrt(variance + design.NORM_EPSILON)
        filters, bias, total = f"filters{index}", f"bias{index}", f"filtered{index}"
        constants[filters] = weights[filters] * gain[:, None, None, None]
        constants[bias] = shift - mean * gain
        geometry = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
        nodes.append(helper.make_node("Conv", [values[index], filters, bias], [total]))
        nodes[-1].attribute.extend(helper.make_attribute(*item) for item in geometry.items())
        if layer.shortcut:
            earlier = values[index + 1 - layer.shortcut]
            nodes.append(helper.make_node("Add", [total, earlier], [total := f"sum{index}"]))
        nodes.append(helper.make_node("Relu", [total], [values[index + 1]]))
    nodes.append(helper.make_node("Conv", ["hidden", "head", "bias"], ["guesses"]))
    graph = helper.make_graph(
        nodes,
        "convnet",
        [helper.make_tensor_value_info("pictures", TensorProto.FLOAT, ["n", 1, "h", "w"])],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("guesses", "hidden")],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()
