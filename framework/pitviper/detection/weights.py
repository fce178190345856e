"""Giving trained weights to the plugins that they were trained for, and to no others."""

from pathlib import Path
from typing import Any

import numpy as np

from pitviper.detection.single import Calibration
from pitviper.errors import PitviperError
from pitviper.plugin import Plugin, stored
from pitviper.recipes import SingleRecipe, model_file


class Weights:
    """What a model file holds for one single-band detector."""

    def __init__(self, path: Path, member: str | None = None) -> None:
        """`member` is the detector's name in a fused recipe, in case the model is fused too."""
        self.path = path
        header = model_file.read_header(path)
        self.trained_on = header.trained_on
        self._recipe: Any = header.recipe
        self._arrays = model_file.read_arrays(path)
        if "detectors" in self._recipe:
            self._recipe = self._node(f"detectors.{member}")
            if not self._recipe:
                raise PitviperError(f"{path}: this fused model has no detector called {member!r}.")
            self._arrays = self._under(str(member))

    def difference(self, role: str, plugin: Plugin) -> str | None:
        """How the plugin differs from the one that was trained in its role, if it does."""
        trained = self._node(role)
        if trained.get("use") != plugin.name:
            return f"{role} is {plugin.name}, and was {trained.get('use') or 'absent'} in training"
        plugin.migrate(trained, {})
        for key, value in plugin.training_parameters().items():
            # A parameter added since the model was made must be at its default.
            then = trained.get(key, type(plugin).model_construct().model_dump(mode="json").get(key))
            if value != then:
                return f"{role}.{key} is {value}, and was {then} in training"
        return None

    def mismatch(self, recipe: SingleRecipe) -> str | None:
        """Why the recipe cannot run with these weights, if it cannot."""
        if self._recipe.get("band") != recipe.settings.band:
            return f"band is {recipe.settings.band}, and was {self._recipe.get('band')} in training"
        roles = recipe.plugins
        for role, plugin in roles.items():
            judge = roles[role.replace("feature", "classifier")]
            if (plugin.learns or judge.learns) and (difference := self.difference(role, plugin)):
                return difference
        return None

    def restore(self, role: str, plugin: Plugin) -> None:
        try:
            plugin.restore(self._under(role))
        except (PitviperError, KeyError, ValueError) as error:
            raise PitviperError(
                f"{self.path}: the {role}'s weights are damaged: {error}"
            ) from error

    def calibration(self, recipe: SingleRecipe) -> Calibration:
        """The stored calibration, if the last score is still the one that it was fitted to."""
        role, scorer = list(recipe.plugins.items())[-1]
        following = f"then.{len(recipe.stages) - 1}.feature" if recipe.stages else "feature"
        if self.difference(role, scorer) or self._node(following):
            return Calibration()
        try:
            slope, offset = stored(self._arrays, "calibration", np.float64, (2,)).tolist()
        except PitviperError as error:
            raise PitviperError(f"{self.path}: the model is damaged: {error}.") from error
        return Calibration(slope, offset)

    def _node(self, dotted: str) -> dict[str, Any]:
        node = self._recipe
        for part in dotted.split(".", 1 if dotted.startswith("detectors") else -1):
            if isinstance(node, list):
                node = {str(position): item for position, item in enumerate(node)}
            node = node.get(part) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}

    def _under(self, prefix: str) -> dict[str, Any]:
        return {
            key.removeprefix(f"{prefix}/"): array
            for key, array in self._arrays.items()
            if key.startswith(f"{prefix}/")
        }
