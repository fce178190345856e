"""From a recipe or a model to a detector that is ready to run."""

import hashlib
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from pitviper.detection.detector import Detector, portable
from pitviper.detection.fused import FusedDetector
from pitviper.detection.single import SingleDetector
from pitviper.detection.weights import Weights
from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.recipes import FusedRecipe, Overrides, Recipe, SingleRecipe, Stage, read_recipe
from pitviper.recipes.recipe import members
from pitviper.recipes.registry import Extra, with_extras
from pitviper.regions import Regions
from pitviper.types import Band


class UntrainedError(PitviperError):
    """A sound recipe with no weights that fit it."""


def load(
    recipe: str | Path = "thermal", overrides: Overrides = (), plugins: Iterable[Extra] = ()
) -> Detector:
    """A detector from a built-in recipe's name, a recipe file or a model file.

    `overrides` change values, as in `{"classifier.alpha": 2}`. `plugins` are classes or Python
    files to offer beside the installed ones.
    """
    plugins = list(plugins)
    overrides = overrides if isinstance(overrides, Mapping) else list(overrides)
    try:
        return build(read_recipe(recipe, overrides, with_extras(plugins)))
    except UntrainedError as error:
        if isinstance(overrides, Mapping):
            overrides = [f"{key}={value}" for key, value in overrides.items()]
        words = ["pitviper", "train", str(recipe), "DATASET", "--out", "my.pitviper"]
        words += [word for text in overrides for word in ("--set", text)]
        words += [w for p in plugins if not isinstance(p, type) for w in ("--plugin", str(p))]
        remedy = f"Train it, then use `--model my.pitviper`:\n  {shlex.join(words)}"
        raise UntrainedError(f"{error} {remedy}") from error


def build(recipe: Recipe) -> Detector:
    """Give the recipe's plugins their weights."""
    if isinstance(recipe, FusedRecipe):
        return FusedDetector(
            recipe, {name: _pipeline(r, name) for name, r in recipe.detectors.items()}
        )
    return _pipeline(recipe)


def fingerprint(recipe: Recipe, min_score: float | None = None) -> str:
    """A digest of all that decides what a run finds. A plugin's `state` need not be repeatable."""
    digest = hashlib.sha256(ascii((portable(recipe.data()), min_score)).encode())
    for model in filter(None, (member.settings.model for member in members(recipe))):
        digest.update(model.read_bytes())
    return digest.hexdigest()


def _pipeline(recipe: SingleRecipe, member: str | None = None) -> SingleDetector:
    learners = {role: plugin for role, plugin in recipe.plugins.items() if plugin.learns}
    title = f"{recipe.name} (detector {member})" if member else recipe.name
    if recipe.settings.model is None:
        if learners:
            names = " and ".join(plugin.name for plugin in learners.values())
            raise UntrainedError(f"{title} names no model, and {names} must be trained.")
        return SingleDetector(recipe)
    if not recipe.settings.model.exists():
        raise UntrainedError(
            f"{title} names the model {recipe.settings.model}, which is not there."
        )
    weights = Weights(recipe.settings.model, member)
    if learners and (mismatch := weights.mismatch(recipe)):
        raise UntrainedError(f"{title} does not fit the weights in {weights.path}: {mismatch}.")
    for role, plugin in learners.items():
        weights.restore(role, plugin)
    for stage in recipe.stages:
        if not _rows_fit(stage, recipe.settings.band):
            raise UntrainedError(
                f"{title} does not fit the weights in {weights.path}: {stage.feature.name} gives "
                f"rows of another length than {stage.classifier.name} was trained on."
            )
    return SingleDetector(recipe, weights.calibration(recipe), weights.trained_on)


def _rows_fit(stage: Stage, band: Band) -> bool:
    """A feature's code may have changed since training, or the model may be a stranger's."""
    frame = Frame(np.arange(64 * 32, dtype=np.uint16).reshape(64, 32), band)
    row = stage.feature.describe(Regions(frame, [8, 8, 24, 56], scores=[0]))
    try:
        stage.classifier.score(np.asarray(row, np.float32))
    except (PitviperError, ValueError, IndexError):
        return False
    return True
