"""A checked recipe: settings, and a plugin for each role."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from pitviper.interfaces import Candidate, Classifier, Feature, Filter, Fuser, Sensors, Sink
from pitviper.multiband.pairing import Pairing
from pitviper.multiband.registration.settings import RegistrationSettings
from pitviper.plugin import Plugin
from pitviper.recipes.settings import Common, Gate, Nms, Rescore, Single, Training


@dataclass(frozen=True)
class Stage:
    feature: Feature
    classifier: Classifier
    gate: Gate | None = None
    """None for the first stage, which sees every proposal."""
    rescore: Rescore | None = None
    """None replaces every earlier score."""


@dataclass(frozen=True, kw_only=True)
class _Named:
    name: str
    """As the user gave it."""
    sensors: Sensors = field(default_factory=dict)
    filters: tuple[Filter, ...] = ()
    sinks: tuple[Sink, ...] = ()
    packages: Mapping[str, str] = field(default_factory=dict)
    """The package behind each plugin, by `kind name`."""

    def _shared_data(self) -> dict[str, Any]:
        nodes = {
            "sensors": {band: node(sensor) for band, sensor in self.sensors.items()},
            "filters": list(map(node, self.filters)),
            "sinks": list(map(node, self.sinks)),
        }
        return {key: value for key, value in nodes.items() if value}


@dataclass(frozen=True, kw_only=True)
class SingleRecipe(_Named):
    """One detector on one band."""

    settings: Single
    candidate: Candidate
    stages: tuple[Stage, ...]
    nms: Nms
    training: Training

    @property
    def plugins(self) -> dict[str, Plugin]:
        """In running order, by their keys in the recipe."""
        plugins: dict[str, Plugin] = {"candidate": self.candidate}
        for position, stage in enumerate(self.stages):
            prefix = f"then.{position - 1}." if position else ""
            plugins |= {f"{prefix}feature": stage.feature, f"{prefix}classifier": stage.classifier}
        return plugins

    def untrained(self) -> "SingleRecipe":
        stages = (
            replace(s, feature=s.feature.untrained(), classifier=s.classifier.untrained())
            for s in self.stages
        )
        return replace(self, candidate=self.candidate.untrained(), stages=tuple(stages))

    def data(self) -> dict[str, Any]:
        """As plain data, with every default filled in."""
        stages = [
            {"feature": node(stage.feature), "classifier": node(stage.classifier)}
            | (stage.gate.model_dump() if stage.gate else {})
            | ({"rescore": stage.rescore.model_dump()} if stage.rescore else {})
            for stage in self.stages
        ]
        return {
            **self.settings.model_dump(mode="json", exclude_none=True),
            **self._shared_data(),
            "candidate": node(self.candidate),
            **(stages[0] if stages else {}),
            **({"then": stages[1:]} if stages[1:] else {}),
            "nms": self.nms.model_dump(),
            "training": self.training.model_dump(),
        }


@dataclass(frozen=True, kw_only=True)
class FusedRecipe(_Named):
    """Several detectors and a fuser."""

    settings: Common
    detectors: Mapping[str, SingleRecipe]
    fuser: Fuser
    registration: RegistrationSettings
    pairing: Pairing

    def data(self) -> dict[str, Any]:
        """As plain data, with every default filled in."""
        return {
            **self.settings.model_dump(),
            **self._shared_data(),
            "registration": self.registration.model_dump(mode="json"),
            "pairing": self.pairing.model_dump(mode="json"),
            "detectors": {name: recipe.data() for name, recipe in self.detectors.items()},
            "fuser": node(self.fuser),
        }


Recipe: TypeAlias = SingleRecipe | FusedRecipe


def members(recipe: Recipe) -> list[SingleRecipe]:
    return list(recipe.detectors.values()) if isinstance(recipe, FusedRecipe) else [recipe]


def node(plugin: Plugin) -> dict[str, Any]:
    return {"use": plugin.name, **plugin.parameters()}


def for_each_detector(recipe: Recipe, override: str) -> list[str]:
    """Overrides that apply a single detector's setting to every detector of a recipe."""
    if isinstance(recipe, FusedRecipe):
        return [f"detectors.{name}.{override}" for name in recipe.detectors]
    return [override]
