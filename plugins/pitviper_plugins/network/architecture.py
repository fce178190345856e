"""A network's architecture as data, and the weights that fill it.

A model file carries its own, so it runs unchanged when the built-in ones are redesigned.
"""

from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import yaml
from pydantic import Field, ValidationError, model_validator

from pitviper import PitviperError, State, Strict, stored

SUBCELLS = 2
"""Each cell of a head predicts this many boxes across, and as many down."""
VALUES = 5
"""A prediction is a logit, the offset to a box's centre in strides, and its log size."""
HEAD_CHANNELS = VALUES * SUBCELLS**2
MAX_LOG_SIZE = 3.0
NORM_EPSILON = 1e-5
_MAX_STRIDE = 64
_MAX_VALUES_PER_PIXEL = 256

Pixels = Annotated[float, Field(ge=1, le=4096)]
Side = Annotated[int, Field(ge=16, le=1024)]


class Layer(Strict):
    """A convolution, batch normalisation, perhaps a shortcut, and a ReLU."""

    channels: int = Field(ge=1, le=1024)
    kernel: int = Field(default=3, ge=1, le=8)
    stride: Literal[1, 2, 4] = 1
    name: str | None = None
    input: str | None = None
    """The layer that it reads, if not the one before."""
    add: str | None = None
    """The layer whose output is added before the ReLU. A coarser one is upsampled."""

    @property
    def padding(self) -> int:
        return (self.kernel - self.stride + 1) // 2


class Head(Strict):
    """A 1×1 convolution that predicts boxes from a layer."""

    input: str
    anchor: tuple[Pixels, Pixels]
    """The width and height of a box whose log size is 0."""


class Pyramid(Strict):
    """The sizes at which a frame is scanned."""

    native: Pixels
    """People of this size are found without enlarging the frame."""
    ample: Pixels
    """The frame is reduced only as far as leaves the smallest people wanted this size."""
    usual: tuple[Side, Side]
    """A smaller frame is enlarged towards this width and height, by up to `max_zoom`."""
    max_zoom: float = Field(ge=1, le=8)
    step: Literal[2, 3, 4]
    """Each level is this many times smaller than the last."""
    between: bool = False
    """Also scan halfway between the reduced levels."""
    last: Side
    """A level under this size is not reduced again."""
    sizes: tuple[Pixels, Pixels]
    """The sizes of box that are taken from a level."""
    smallest_reduced: Pixels
    """The smallest that is taken from a reduced level."""
    drops_parts: bool = False
    """Drop weaker boxes inside someone too large for the first level, which sees only parts."""


class Voting(Strict):
    """How the predictions at one person become one box."""

    floor: float = Field(ge=-10, le=10)
    """Predictions with a lower logit are dropped."""
    silence: float = Field(ge=-20, le=10)
    """The logit of a missing vote."""
    voters: int = Field(ge=1, le=16)
    """The score is the mean of this many of the best logits, times `gain`."""
    gain: float = Field(gt=0, le=10)
    nms: float = Field(gt=0, le=1)
    """Above this IoU, a weaker prediction is the same person."""
    allies: float = Field(gt=0, lt=1)
    """Above this IoU, it has a say in the box."""


class Architecture(Strict):
    """The layers, what they learn from, and how they are run over a frame."""

    layers: tuple[Layer, ...] = Field(min_length=1, max_length=200)
    heads: tuple[Head, ...] = Field(min_length=1, max_length=8)
    size_by: Literal["height", "longer side"] = "longer side"
    """What the size of a box, or of a frame, means."""
    sizes: tuple[Pixels, Pixels]
    """The smallest and largest people that it learns, in pixels of its input."""
    crop: tuple[Side, Side]
    """The height and width of a training crop."""
    max_enlargement: float = Field(ge=1, le=8)
    """Enlarged further than this, a distant person is a blur that any warm blob would match."""
    close_up: tuple[Side, Side]
    """The height and width of the picture in which one box is looked at."""
    close_up_size: Pixels
    """The size of the box in it."""
    pyramid: Pyramid | None = None
    voting: Voting | None = None

    @model_validator(mode="after")
    def _check_wiring(self) -> Self:
        names = [layer.name for layer in self.layers if layer.name]
        if len(set(names)) < len(names):
            raise ValueError("two layers have one name")
        for index, layer in enumerate(self.layers):
            if layer.kernel < layer.stride or (layer.stride == 1 and layer.kernel % 2 == 0):
                raise ValueError(f"layer {index}'s kernel does not suit its stride")
            if any(self.index_of(n) >= index for n in (layer.input, layer.add) if n):
                raise ValueError(f"layer {index} reads one that does not come before it")
        for index, layer in enumerate(self.layers):
            other = self.index_of(layer.add) if layer.add else index
            if self.channels(other) != layer.channels or self.strides[other] < self.strides[index]:
                raise ValueError(f"layer {index} adds one that is finer, or of another width")
        values = sum(layer.channels / self.strides[at] ** 2 for at, layer in enumerate(self.layers))
        if self.stride > _MAX_STRIDE or values > _MAX_VALUES_PER_PIXEL:
            raise ValueError(
                f"the limits are a stride of {_MAX_STRIDE}, and {_MAX_VALUES_PER_PIXEL} "
                "activations for each pixel"
            )
        if min(self.head_strides) < SUBCELLS or self.sizes[0] >= self.sizes[1]:
            raise ValueError("a head's stride is under 2, or `sizes` is not a range")
        if any(side % self.stride for side in (*self.crop, *self.close_up)):
            raise ValueError(f"the sides of `crop` and `close_up` are multiples of {self.stride}")
        return self

    def index_of(self, name: str) -> int:
        names = [layer.name for layer in self.layers]
        if name not in names:
            raise ValueError(f"no layer is called {name!r}")
        return names.index(name)

    def source(self, index: int) -> int:
        """The position of the layer that this one reads; -1 for the input."""
        name = self.layers[index].input
        return self.index_of(name) if name else index - 1

    def channels(self, index: int) -> int:
        return self.layers[index].channels if index >= 0 else 1

    @cached_property
    def strides(self) -> dict[int, int]:
        """Pixels for each cell of a layer, by its position."""
        strides = {-1: 1}
        for index, layer in enumerate(self.layers):
            strides[index] = strides[self.source(index)] * layer.stride
        return strides

    @cached_property
    def head_strides(self) -> list[int]:
        return [self.strides[self.index_of(head.input)] for head in self.heads]

    @property
    def stride(self) -> int:
        """The sides of an input are multiples of it."""
        return max(self.strides.values())

    def size_of(self, sizes: np.ndarray) -> np.ndarray:
        """From (..., 2) widths and heights."""
        return sizes[..., 1] if self.size_by == "height" else sizes.max(axis=-1)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each array of weights. A `norm` has four rows: gain, shift, mean and variance."""
        shapes: dict[str, tuple[int, ...]] = {}
        for index, layer in enumerate(self.layers):
            inputs = self.channels(self.source(index))
            shapes[f"filters{index}"] = (layer.channels, inputs, layer.kernel, layer.kernel)
            shapes[f"norm{index}"] = (4, layer.channels)
        for index, head in enumerate(self.heads):
            filters, bias = head_keys(index)
            shapes[filters] = (HEAD_CHANNELS, self.channels(self.index_of(head.input)), 1, 1)
            shapes[bias] = (HEAD_CHANNELS,)
        return shapes

    def checked(self, state: State) -> State:
        """The weights, with each layer's `ranges` for int8 if there are any."""
        shapes = self.shapes() | ({"ranges": (len(self.layers), 2)} if "ranges" in state else {})
        weights = {key: stored(state, key, np.float32, shape) for key, shape in shapes.items()}
        if any((weights[f"norm{index}"][3] < 0).any() for index in range(len(self.layers))):
            raise PitviperError("a variance is negative")
        if "ranges" in weights and (weights["ranges"] <= 0).any():
            raise PitviperError("a layer's range is empty")
        return weights

    def state(self) -> State:
        text = self.model_dump_json(exclude_none=True)
        return {"architecture": np.frombuffer(text.encode(), np.uint8)}

    @classmethod
    def of(cls, state: State) -> Self:
        try:
            return cls.model_validate_json(stored(state, "architecture", "u1", (None,)).tobytes())
        except ValidationError as error:
            raise PitviperError(f"its architecture is unsound: {_cause(error)}") from error


def head_keys(index: int) -> tuple[str, str]:
    """The names of a head's filters and bias."""
    return f"head{index or ''}", f"bias{index or ''}"


def read(path: Path) -> Architecture:
    try:
        return Architecture.model_validate(yaml.safe_load(path.read_bytes()))
    except ValidationError as error:
        raise PitviperError(f"{path}: {_cause(error)}.") from error
    except (OSError, yaml.YAMLError) as error:
        raise PitviperError(f"{path}: cannot read this architecture: {error}") from error


@cache
def built_in(name: str) -> Architecture:
    return read(Path(__file__).with_name("architectures") / f"{name}.yaml")


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    place, message = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
