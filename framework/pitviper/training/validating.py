"""Telling how good a candidate is while it is still training."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from pitviper.detection.single import SingleDetector
from pitviper.evaluation import evaluate
from pitviper.plugin import State
from pitviper.recipes import SingleRecipe
from pitviper.sample import Sample, spread

_FRAMES_OF_A_SET = 40


def validator(
    recipe: SingleRecipe, held_out: Sequence[Sequence[Sample]]
) -> Callable[[State], float | None]:
    """From the candidate's state to its AP50 in percent, as the mean over the data sets."""
    sets = [spread(samples, _FRAMES_OF_A_SET) for samples in held_out]
    sets = [samples for samples in sets if any(len(sample.people) for sample in samples)]

    def validate(state: State) -> float | None:
        if not sets or not recipe.candidate.scored:
            return None
        candidate = recipe.candidate.untrained()
        candidate.restore(state)
        detector = SingleDetector(replace(recipe, candidate=candidate, stages=(), filters=()))
        scored = (evaluate(detector, samples, protocol="coco") for samples in sets)
        return 100 * fmean(evaluation.figures["ap50"] or 0 for evaluation in scored)

    return validate
