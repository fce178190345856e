"""The checks that hold for every kind of plugin."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.pipeline import Pipeline
from pitviper.plugin import Plugin
from pitviper.testing import scene
from pitviper.types import Array, Band

Kind = TypeVar("Kind", bound=Plugin)


class ConformanceError(AssertionError):
    """A plugin breaks a rule that the core relies on."""


@dataclass(frozen=True)
class Check:
    plugin: Plugin
    method: Callable[[], None]

    def __str__(self) -> str:
        return f"{self.plugin.name}-{self.method.__name__.removeprefix('check_')}"

    def __call__(self) -> None:
        try:
            self.method()
        except Exception as error:
            cause = error if isinstance(error, ConformanceError) else f"It raised {error!r}."
            raise ConformanceError(f"{self}: {self.method.__doc__} {cause}") from error


def require(condition: Any, failure: str) -> None:
    if not condition:
        raise ConformanceError(failure)


def require_same(first: Array, second: Array, failure: str) -> None:
    same = np.shape(first) == np.shape(second) and np.allclose(first, second, 1e-4, 1e-5)
    require(same, failure)


class Suite(ABC, Generic[Kind]):
    """Each `check_` method's docstring states a rule, and is shown when the rule is broken."""

    def __init__(self, plugin: Kind, detectors: Mapping[str, Pipeline] | None = None) -> None:
        self.plugin, self.detectors = plugin, detectors
        self.band = plugin.bands[0]

    def checks(self) -> list[Check]:
        names = [name for name in dir(type(self)) if name.startswith("check_")]
        return [Check(self.plugin, getattr(self, name)) for name in names]

    def train(self, plugin: Kind) -> None:
        """Teach it the scene."""

    @abstractmethod
    def output(self, plugin: Kind) -> Array:
        """What it gives for a fixed input, as numbers."""

    def fresh(self) -> Kind:
        plugin = self.plugin.untrained()
        self.train(plugin)
        return plugin

    @cached_property
    def trained(self) -> Kind:
        return self.fresh()

    def check_is_described(self) -> None:
        """The class and each parameter have a docstring, which `pitviper plugins` shows."""
        kind = type(self.plugin)
        require(kind.summary(), "The class has none.")
        bare = [name for name, field in kind.model_fields.items() if not field.description]
        require(not bare, f"These parameters have none: {', '.join(bare)}.")

    def check_parameters_are_plain_data(self) -> None:
        """Parameters survive being written to a recipe and read back."""
        written = json.loads(json.dumps(self.plugin.parameters()))
        require(type(self.plugin)(**written).parameters() == written, "They changed.")

    def check_is_repeatable(self) -> None:
        """The same input gives the same output, whatever came before. Seed any randomness."""
        first = self.output(self.trained)
        require_same(first, self.output(self.trained), "A second call differs.")
        require_same(first, self.output(self.fresh()), "A second instance differs.")

    def check_saves_and_loads(self) -> None:
        """`state` gives all that was learned as arrays of numbers, and `restore` takes it back."""
        state = {}
        for key, array in self.trained.state().items():
            require(np.asarray(array).dtype.kind in "biuf", f"{key!r} is not an array of numbers.")
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            state[key] = np.load(io.BytesIO(buffer.getvalue()))
        restored = self.plugin.untrained()
        restored.restore(state)
        require_same(self.output(self.trained), self.output(restored), "The restored one differs.")

    def check_refuses_damaged_state(self) -> None:
        """`restore` refuses arrays of the wrong shape. Read them with `pitviper.stored`."""
        state = self.trained.state()
        for key, array in state.items():
            try:
                self.plugin.untrained().restore({**state, key: np.asarray(array)[None]})
            except (PitviperError, KeyError, ValueError):
                continue
            raise ConformanceError(f"It took {key!r} with an extra dimension.")


def frame_at(band: Band, step: int, depth: str = "8-bit", read_only: bool = False) -> Frame:
    image = scene.image(band, step)
    if depth == "16-bit":
        image = image.astype(np.uint16) * (257 if band == "visible" else 9) + (band == "thermal")
    elif depth == "float":
        image = image.astype(np.float32) / 255
    frame = Frame(image, band, index=step, time=float(step))
    if read_only:
        for array in (frame.image, frame.pixels, frame.grey):
            array.flags.writeable = False
    return frame
