"""The ONNX graph of a network. It is built here, so a model file supplies data and nothing else."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from pitviper import State
from pitviper.types import Array
from pitviper_plugins.network import inputs
from pitviper_plugins.network.architecture import (
    MAX_LOG_SIZE,
    NORM_EPSILON,
    SUBCELLS,
    Architecture,
    head_keys,
)

_MAX_WEIGHT = 63
"""Without VNNI, x86 adds two products of 8 bits in 16, which saturates unless weights have 7."""
_HEAD_RANGES = np.repeat([7, 2, 2, MAX_LOG_SIZE, MAX_LOG_SIZE], SUBCELLS**2).astype(np.float32)
"""A head's channels are divided by these before they are quantised together."""


def build(architecture: Architecture, weights: State, int8: bool, hidden: bool) -> bytes:
    """From (N, H, W) `pictures` to (N, rows, columns, channels) of each head, or of the top.

    An int8 graph is in the QDQ form, and reads `inputs.quantise`d pictures.
    """
    graph = _Quantised() if int8 else _Graph()
    ranges = weights.get("ranges", np.ones((len(architecture.layers), 2)))
    outputs: dict[int, str] = {}
    for index, layer in enumerate(architecture.layers):
        gain, shift, mean, variance = weights[f"norm{index}"]
        gain = gain / np.sqrt(variance + NORM_EPSILON)
        filters, bias = weights[f"filters{index}"] * gain[:, None, None, None], shift - mean * gain
        if (source := architecture.source(index)) < 0:
            values = graph.stem(filters, bias, layer.stride, layer.padding)
        else:
            values = graph.convolve(outputs[source], filters, bias, layer.stride, layer.padding)
        if layer.add:
            other = architecture.index_of(layer.add)
            zoom = architecture.strides[other] // architecture.strides[index]
            shortcut = graph.upsample(outputs[other], zoom) if zoom > 1 else outputs[other]
            values = graph.node("Add", graph.signed(values, ranges[index, 0]), shortcut)
        outputs[index] = graph.relu(values, ranges[index, 1])
    if hidden:
        return graph.finish([outputs[len(architecture.layers) - 1]])
    heads = []
    for index, head in enumerate(architecture.heads):
        filters, bias = (weights[key] for key in head_keys(index))
        heads.append(graph.head(outputs[architecture.index_of(head.input)], filters, bias))
    return graph.finish(heads)


class _Graph:
    """Collects nodes. A value is known by its name."""

    input_type = TensorProto.FLOAT

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in operands]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def stem(self, filters: Array, bias: Array, stride: int, padding: int) -> str:
        """Convolve the input."""
        pictures = self.node("Unsqueeze", "pictures", _longs(1))
        return self.convolve(pictures, filters, bias, stride, padding)

    def convolve(self, values: str, filters: Array, bias: Array, stride: int, padding: int) -> str:
        operands = self._parameters(values, filters, bias)
        return self.node("Conv", values, *operands, strides=[stride] * 2, pads=[padding] * 4)

    def _parameters(self, values: str, filters: Array, bias: Array) -> list[str | Array]:
        return [filters, bias]

    def upsample(self, values: str, zoom: int) -> str:
        rules = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.node("Resize", values, "", np.array([1, 1, zoom, zoom], "f4"), **rules)

    def signed(self, values: str, reach: float) -> str:
        return values

    def relu(self, values: str, reach: float) -> str:
        return self.node("Relu", values)

    def head(self, values: str, filters: Array, bias: Array) -> str:
        return self.convolve(values, filters, bias, 1, 0)

    def _channels_last(self, values: str) -> str:
        return self.node("Transpose", values, perm=[0, 2, 3, 1])

    def finish(self, outputs: list[str]) -> bytes:
        names = [self._channels_last(output) for output in outputs]
        graph = helper.make_graph(
            self._nodes,
            "convnet",
            [helper.make_tensor_value_info("pictures", self.input_type, ["n", "h", "w"])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return model.SerializeToString()


class _Quantised(_Graph):
    """Activations are unsigned with one step for a layer; weights have a step for each filter."""

    input_type = TensorProto.UINT8

    def __init__(self) -> None:
        super().__init__()
        self._steps: dict[str, float] = {}
        self._heads: set[str] = set()

    def stem(self, filters: Array, bias: Array, stride: int, padding: int) -> str:
        """Integer convolutions are slow on one channel, so each stride of a row becomes several."""
        count, _, kernel, _ = filters.shape
        spare = -kernel % stride
        after = kernel + spare - stride - padding
        margins = _longs(0, padding, padding, 0, padding, after)
        padded = self.node("Pad", "pictures", margins, np.uint8(inputs.INPUT_ZERO))
        folded = self.node("Reshape", padded, _longs(0, 0, -1, stride))
        whole = self.node("Transpose", folded, perm=[0, 3, 1, 2])
        values = self._dequantised(whole, inputs.INPUT_STEP, inputs.INPUT_ZERO)
        filters = np.pad(filters[:, 0], ((0, 0), (0, 0), (0, spare)))
        filters = filters.reshape(count, kernel, -1, stride).transpose(0, 3, 1, 2)
        operands = self._parameters(values, filters, bias)
        return self.node("Conv", values, *operands, strides=[stride, 1])

    def _parameters(self, values: str, filters: Array, bias: Array) -> list[str | Array]:
        # A filter that has all but died still needs a step in which its bias fits 32 bits.
        least = np.abs(bias) / self._steps[values] / 2**30 + 1e-12
        steps = np.maximum(np.abs(filters).max(axis=(1, 2, 3)) / _MAX_WEIGHT, least, dtype="f4")
        whole = np.rint(filters / steps[:, None, None, None]).astype(np.int8)
        bias_steps = steps * np.float32(self._steps[values])
        return [
            self.node("DequantizeLinear", whole, steps, np.zeros(len(steps), np.int8), axis=0),
            self.node("DequantizeLinear", np.int32(np.rint(bias / bias_steps)), bias_steps, axis=0),
        ]

    def upsample(self, values: str, zoom: int) -> str:
        return self._rounded(super().upsample(values, zoom), self._steps[values], 0)

    def signed(self, values: str, reach: float) -> str:
        return self._rounded(values, reach / 127, 128)

    def relu(self, values: str, reach: float) -> str:
        return self._rounded(values, reach / 255, 0)  # which clips at 0

    def head(self, values: str, filters: Array, bias: Array) -> str:
        shares = super().head(
            values, filters / _HEAD_RANGES[:, None, None, None], bias / _HEAD_RANGES
        )
        self._heads.add(rounded := self.signed(shares, 1))
        return rounded

    def _channels_last(self, values: str) -> str:
        moved = super()._channels_last(values)
        return self.node("Mul", moved, _HEAD_RANGES) if values in self._heads else moved

    def _rounded(self, values: str, step: float, zero: int) -> str:
        whole = self.node("QuantizeLinear", values, np.float32(step), np.uint8(zero))
        return self._dequantised(whole, step, zero)

    def _dequantised(self, whole: str, step: float, zero: int) -> str:
        values = self.node("DequantizeLinear", whole, np.float32(step), np.uint8(zero))
        self._steps[values] = step
        return values


def _longs(*values: int) -> Array:
    return np.array(values, np.int64)
