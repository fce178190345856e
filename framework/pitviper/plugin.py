"""What all kinds of plugin have in common."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import DTypeLike
from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator
from pydantic import Field as Field
from pydantic.fields import FieldInfo

from pitviper.errors import PitviperError
from pitviper.types import BANDS, Array, Band

Value = TypeVar("Value")
_ADJUSTABLE, _SOURCE = object(), object()

Adjustable: TypeAlias = Annotated[Value, _ADJUSTABLE]
"""Marks a parameter that may change without training again: `alpha: Adjustable[float] = 1.5`."""

Source: TypeAlias = Annotated[str, _SOURCE]
"""A URL, or else a path that is taken relative to its recipe as a `Path` parameter is."""

State: TypeAlias = Mapping[str, Array]
Pictures: TypeAlias = Mapping[str, Array]
"""Images by name, for `--explain`: (H, W) of any depth, or (H, W, 3) 8-bit RGB."""


class Strict(BaseModel):
    """Typed settings, each described by the string below it. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    @field_validator("*")
    @classmethod
    def _anchor_paths(cls, value: Any, info: ValidationInfo) -> Any:
        """When a recipe is read, the context turns each path into one that works from anywhere."""
        if info.context is None or info.field_name is None:
            return value
        if isinstance(value, Path):
            return info.context(info.field_name, str(value))
        if isinstance(value, list | tuple) and all(isinstance(item, Path) for item in value):
            return type(value)(info.context(info.field_name, str(item)) for item in value)
        annotation = cls.model_fields[info.field_name]
        is_source = _SOURCE in annotation.metadata or Source in get_args(annotation.annotation)
        if is_source and value and "://" not in value:
            return str(info.context(info.field_name, value))
        return value


class Plugin(Strict):
    """Fields are the parameters; what is learned goes in attributes with a leading underscore.

    A `Path` parameter is taken relative to its recipe. The docstring's first line is the
    summary that `pitviper plugins` shows.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    """What recipes call it. A class without a name of its own is a base, and is not offered."""
    bands: ClassVar[tuple[Band, ...]] = BANDS
    """The bands that it can work on."""
    fine_tunes: ClassVar[bool] = False
    """Training may start from an earlier model's state, which is then restored beforehand."""
    renamed: ClassVar[Mapping[str, str]] = {}
    """Each parameter's name in an earlier release, and its name now."""

    @classmethod
    def migrate(cls, node: dict[str, Any], owner: dict[str, Any]) -> None:
        """Bring its `node` of an older recipe or model up to date. `owner` holds the node."""
        rename(node, cls.renamed)

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @property
    def learns(self) -> bool:
        """Whether it has to be trained before it can run."""
        return type(self).state is not Plugin.state

    def state(self) -> State:
        """What was learned, as arrays of numbers, for the model file."""
        return {}

    def restore(self, state: State) -> None:
        """Take back what `state` gave. It may be a stranger's: read it through `stored`."""

    def untrained(self) -> Self:
        """Another one with the same parameters, which has learned and seen nothing."""
        return self.model_construct(**dict(self))

    def clone(self) -> Self:
        """Another one with the same parameters and weights, which has seen nothing."""
        fresh = self.untrained()
        fresh.restore(self.state())
        return fresh

    def parameters(self) -> dict[str, Any]:
        """Every parameter as plain data."""
        return self.model_dump(mode="json")

    def training_parameters(self) -> dict[str, Any]:
        """The parameters that trained weights depend on."""
        fields = type(self).model_fields
        return {k: value for k, value in self.parameters().items() if not is_adjustable(fields[k])}


def rename(node: dict[str, Any], names: Mapping[str, str]) -> None:
    """An old key overrides the new one; a mapping does so key by key."""
    for old in names.keys() & node.keys():
        value, present = node.pop(old), node.get(names[old])
        both = isinstance(value, dict) and isinstance(present, dict)
        node[names[old]] = present | value if both else value


def is_adjustable(field: FieldInfo) -> bool:
    return _ADJUSTABLE in field.metadata


def stored(state: State, key: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> Array:
    """The array `key` of a model, checked to be finite and of this type and shape (None: any)."""
    if key not in state:
        raise PitviperError(f"the array {key!r} is missing")
    array = state[key]
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if array.dtype != dtype or not fits:
        raise PitviperError(
            f"the array {key!r} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}"
        )
    if not np.isfinite(array).all():
        raise PitviperError(f"the array {key!r} holds NaN or infinity")
    return np.require(array, requirements=["C", "A", "W"])
