"""Training a recipe's plugins in running order."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pitviper import boxes
from pitviper.datasets import for_bands, load_named
from pitviper.detection.detector import Detector
from pitviper.detection.fused import FusedDetector
from pitviper.detection.single import SingleDetector
from pitviper.detection.weights import Weights
from pitviper.errors import PitviperError
from pitviper.interfaces import Candidate, Classifier, Feature, Filter
from pitviper.job import TrainingJob
from pitviper.recipes import FusedRecipe, Overrides, Recipe, SingleRecipe, read_recipe
from pitviper.recipes.model_file import TrainingSet
from pitviper.recipes.registry import Extra, with_extras
from pitviper.sample import Sample
from pitviper.training.calibrating import calibrate, split
from pitviper.training.checkpoints import Checkpoints
from pitviper.training.examples import StageExamples
from pitviper.training.filtering import filtered_sample
from pitviper.training.validating import validator

log = logging.getLogger(__name__)

Learner = TypeVar("Learner", Candidate, Feature, Classifier)


def train(
    recipe: str | Path,
    *datasets: str | Path | Sequence[Sample],
    overrides: Overrides = (),
    plugins: Iterable[Extra] = (),
    from_scratch: bool = False,
) -> Detector:
    """Train a recipe on data sets, each a folder or a sequence of samples.

    Plugins that can be fine-tuned start from the recipe's model, unless `from_scratch` is set.
    """
    checked = read_recipe(recipe, overrides, with_extras(plugins))
    return Trainer(load_named(datasets), from_scratch).train(checked)


class Trainer:
    """Trains recipes on the same data. What two recipes have in common is trained once.

    Their detectors then share those plugin objects, so run one at a time, or feed both the
    same regions.
    """

    def __init__(
        self,
        datasets: Mapping[str, Sequence[Sample]],
        from_scratch: bool = False,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self._datasets, self._from_scratch, self._checkpoints = datasets, from_scratch, checkpoints
        self._shared: dict[str, Any] = {}

    def train(self, recipe: Recipe) -> Detector:
        if self._checkpoints:
            self._checkpoints.begin((recipe.data(), self._from_scratch), self._datasets)
        if isinstance(recipe, FusedRecipe):
            bands = {member.settings.band for member in recipe.detectors.values()}
            for samples in self._datasets.values():
                for_bands(samples, bands)  # refuses one folder standing for both bands
            members = {n: self._train(r, n, recipe.filters) for n, r in recipe.detectors.items()}
            return FusedDetector(recipe, members)
        return self._train(recipe)

    def _train(
        self, recipe: SingleRecipe, member: str | None = None, shared: Sequence[Filter] = ()
    ) -> SingleDetector:
        """`shared` are the filters of the fused recipe that it is a `member` of."""
        band, settings, filters = recipe.settings.band, recipe.training, (*shared, *recipe.filters)
        used = self._usable(replace(recipe, filters=filters))
        parts = {name: split(samples, settings.holdout) for name, samples in used.items()}
        job = TrainingJob({name: part[0] for name, part in parts.items()}, band, settings.seed)
        seen, held_out = job.samples, [sample for part in parts.values() for sample in part[1]]
        earlier = self._earlier(recipe, member)
        roles = iter(recipe.plugins)
        lineage = repr((band, settings, filters, earlier and earlier.path))

        def trained(plugin: Learner, fit: Callable[[Learner, TrainingJob], None]) -> Learner:
            nonlocal lineage
            role = next(roles)
            lineage += repr((plugin.name, plugin.parameters()))
            if lineage not in self._shared:
                fresh = plugin.untrained()
                if earlier and fresh.fine_tunes and not earlier.difference(role, fresh):
                    earlier.restore(role, fresh)
                    inherited[:] = earlier.trained_on
                if fresh.learns:
                    fit(fresh, self._resumable(job, f"{member or band}/{role}"))
                self._shared[lineage] = fresh
            return self._shared[lineage]

        inherited: list[TrainingSet] = []
        validate = validator(recipe, [part[1] for part in parts.values()])
        candidate = trained(recipe.candidate, lambda c, j: c.train(replace(j, validate=validate)))
        result = replace(recipe, candidate=candidate, stages=(), filters=())
        for stage in recipe.stages:
            feature = trained(stage.feature, lambda f, job: f.train(job))
            stage = replace(stage, feature=feature)
            lineage += repr((stage.gate, recipe.nms))
            examples = self._shared.setdefault(
                lineage, StageExamples(seen, SingleDetector(result), stage)
            )
            examples.rewind()
            classifier = trained(stage.classifier, lambda c, _: c.train(examples))  # noqa: B023
            lineage += repr(stage.rescore)
            result = replace(result, stages=(*result.stages, replace(stage, classifier=classifier)))
        calibration = calibrate(SingleDetector(result), seen, held_out)
        trained_on = inherited + [
            TrainingSet(name=name, frames=len(samples), people=sum(len(s.people) for s in samples))
            for name, samples in used.items()
        ]
        return SingleDetector(replace(result, filters=recipe.filters), calibration, trained_on)

    def _resumable(self, job: TrainingJob, role: str) -> TrainingJob:
        if not (kept := self._checkpoints):
            return job
        return replace(job, resumed=kept.load(role), checkpoint=partial(kept.save, role))

    def _usable(self, recipe: SingleRecipe) -> dict[str, list[Sample]]:
        """The samples that have the recipe's band, with those too short to learn from ignored."""
        band = recipe.settings.band
        used = {
            name: [_prepared(sample, name, recipe) for sample in for_bands(samples, [band])]
            for name, samples in self._datasets.items()
        }
        used = {name: samples for name, samples in used.items() if samples}
        cropped = " or cropped away" if recipe.filters else ""
        for name, samples in used.items():
            labelled = sum(len(s.people) for s in for_bands(self._datasets[name], [band]))
            if short := labelled - sum(len(sample.people) for sample in samples):
                log.warning(
                    f"{name}: {short} of {labelled} people are under training.min_height "
                    f"({recipe.training.min_height:g} px){cropped}, "
                    f"so {recipe.name} does not learn them."
                )
        if not used:
            names = ", ".join(self._datasets) or "The training data"
            raise PitviperError(f"{names}: there are no {band} images to train {recipe.name} on.")
        return used

    def _earlier(self, recipe: SingleRecipe, member: str | None) -> Weights | None:
        fine_tunes = any(plugin.fine_tunes for plugin in recipe.plugins.values())
        if self._from_scratch or not fine_tunes or recipe.settings.model is None:
            return None
        if not recipe.settings.model.exists():
            raise PitviperError(
                f"{recipe.settings.model}: there is no such model to start from. "
                "To make it, add --from-scratch."
            )
        return Weights(recipe.settings.model, member)


def _prepared(sample: Sample, dataset: str, recipe: SingleRecipe) -> Sample:
    sample = filtered_sample(sample, recipe.filters, recipe.settings.band)
    width, height = boxes.sizes(sample.people).T
    tall = (height >= recipe.training.min_height) & (height > 0) & (width > 0)
    return replace(
        sample,
        people=sample.people[tall],
        ignored=np.vstack([sample.ignored, sample.people[~tall]]),
        occlusion=None if sample.occlusion is None else sample.occlusion[tall],
        sequence=f"{dataset}/{sample.sequence}",
    )
