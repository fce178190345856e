"""A detector for one band: a candidate, then stages of a feature and a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from pitviper import boxes
from pitviper.detection.detector import Detector, Preview, Session, no_preview
from pitviper.detection.filtering import filtered, unfiltered
from pitviper.detection.stages import judge, view_for
from pitviper.detections import Detections
from pitviper.drawing import draw_regions
from pitviper.frame import Frame, Frames
from pitviper.plugin import Plugin, State
from pitviper.recipes import SingleRecipe
from pitviper.recipes.model_file import TrainingSet
from pitviper.regions import Regions
from pitviper.scores import sigmoid
from pitviper.types import Array, Band, Boxes, Indices, Scores
from pitviper.utils.stopwatch import timed


@dataclass(frozen=True)
class Calibration:
    """Platt's sigmoid, from a raw score to the probability that a box is a person."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, raw: Scores) -> Scores:
        return sigmoid(self.slope * raw + self.offset)


class SingleDetector(Detector):
    """Runs a single-band recipe. To a fuser it is a `Pipeline`."""

    recipe: SingleRecipe

    def __init__(
        self,
        recipe: SingleRecipe,
        calibration: Calibration | None = None,
        trained_on: Sequence[TrainingSet] = (),
    ) -> None:
        self.recipe, self.trained_on = recipe, trained_on
        self.band = recipe.settings.band
        self.candidate = recipe.candidate
        self.stages = recipe.stages
        self.calibration = calibration or Calibration()
        # Freeing one large block makes glibc keep that much heap (mallopt(3), M_MMAP_THRESHOLD),
        # instead of giving each frame's arrays back to the system and faulting them in again.
        bytes(30 * 2**20)

    @property
    def bands(self) -> tuple[Band, ...]:
        return (self.band,)

    @property
    def sequential(self) -> bool:
        return self.candidate.sequential

    @property
    def plugins(self) -> list[Plugin]:
        return [*self.recipe.filters, *self.recipe.plugins.values()]

    def session(self, preview: Preview = no_preview) -> "SingleSession":
        return SingleSession(self, preview)

    def detect_frames(self, frames: Frames, min_score: float | None) -> Detections:
        if self.band not in frames:
            return Detections()
        return self.run(frames[self.band], self.threshold(min_score))

    def run(
        self,
        frame: Frame,
        min_score: float = 0,
        *,
        near: Boxes | None = None,
        quick: bool = False,
        pictures: dict[str, Array] | None = None,
    ) -> Detections:
        searched, matrix = filtered(self.recipe.filters, frame)
        if near is None:
            regions = self.propose(searched)
        else:
            with timed("candidate"):
                near = near if matrix is None else boxes.transform(near, matrix)
                regions = self.candidate.near(searched, near)
        if pictures is not None:
            pictures["candidates"] = draw_regions(regions)
            _collect(pictures, self.candidate.name, self.candidate.explain(regions))
        if not (quick and self.candidate.scored):
            regions = self.classify(regions, pictures)
        return unfiltered(self.finish(regions, min_score), matrix, frame)

    def propose(self, frame: Frame) -> Regions:
        with timed("tone"):
            _ = frame.pixels
        with timed("candidate"):
            return self.candidate.propose(frame)

    def classify(self, regions: Regions, pictures: dict[str, Array] | None = None) -> Regions:
        """What survives every stage, with raw scores."""
        for stage in self.stages:
            view = view_for(stage, regions)
            if pictures is not None:
                _collect(pictures, stage.feature.name, stage.feature.explain(view.regions))
                _collect(pictures, stage.classifier.name, stage.classifier.explain(view))
            regions = judge(stage, view)
        return regions

    def finish(self, regions: Regions, min_score: float = 0) -> Detections:
        """Calibrate, suppress, and cut the boxes to the frame."""
        if not len(regions) or regions.scores is None:
            return Detections()
        with timed("suppression"):
            probabilities = self.calibration(regions.scores)
            likely = np.flatnonzero(probabilities >= min_score)
            kept = likely[self.suppress(regions.take(likely))]
            xyxy = boxes.clip(regions.boxes(kept), *regions.frame.size)
            return Detections(xyxy, probabilities[kept])[boxes.sizes(xyxy).min(axis=1) > 0]

    def suppress(self, regions: Regions) -> Indices:
        """Which scored regions the recipe's NMS keeps, best first."""
        assert regions.scores is not None
        rule = self.recipe.nms
        return boxes.suppress(regions.xyxy, regions.scores, rule.overlap, rule.measure)

    def arrays(self) -> dict[str, Array]:
        return {"calibration": np.array(astuple(self.calibration))} | {
            f"{role}/{key}": array
            for role, plugin in self.recipe.plugins.items()
            for key, array in plugin.state().items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies hold what a model file does, and no plugin's runtime or memory."""
        states = [plugin.state() for plugin in self.recipe.plugins.values()]
        return _restored, (self.recipe.untrained(), states, self.calibration, self.trained_on)


class SingleSession(Session):
    def __init__(self, detector: SingleDetector, preview: Preview) -> None:
        self.sequential = detector.sequential
        recipe = detector.recipe
        if self.sequential:
            recipe = replace(recipe, candidate=recipe.candidate.clone())
            detector = SingleDetector(recipe, detector.calibration)
        self.pipeline = detector
        """The detector, with a candidate of its own if that has a memory."""
        wanted = recipe.candidate.preview_frames
        frames = preview(detector.band, wanted) if wanted else ()
        recipe.candidate.start([filtered(recipe.filters, frame)[0] for frame in frames])

    def detect(
        self, frames: Frames, min_score: float | None, pictures: dict[str, Array] | None = None
    ) -> tuple[Frames, Detections]:
        pipeline = self.pipeline
        if (frame := frames.get(pipeline.band)) is None:
            return frames, Detections()
        return frames, pipeline.run(frame, pipeline.threshold(min_score), pictures=pictures)


def _restored(recipe: SingleRecipe, states: Sequence[State], *rest: Any) -> SingleDetector:
    for plugin, state in zip(recipe.plugins.values(), states, strict=True):
        plugin.restore(state)
    return SingleDetector(recipe, *rest)


def _collect(pictures: dict[str, Array], plugin: str, offered: Mapping[str, Array]) -> None:
    pictures |= {f"{plugin}-{name}": picture for name, picture in offered.items()}
