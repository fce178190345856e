"""A detector for one band: a candidate, then stages of a feature and a classifier."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from pitviper import boxes
from pitviper.detection.detector import Detector, Preview
from pitviper.detections import Detections
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Classifier
from pitviper.plugin import Plugin
from pitviper.recipes import SingleRecipe, Stage
from pitviper.regions import Regions
from pitviper.scanning.views import FeatureView
from pitviper.scores import sigmoid
from pitviper.types import Array, Band, Boxes, Indices, Scores
from pitviper.utils.stopwatch import timed

MAX_SURVIVORS = 20_000
"""A stage hands on at most this many regions for each megapixel: the best."""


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

    def __init__(self, recipe: SingleRecipe, calibration: Calibration | None = None) -> None:
        self.recipe = recipe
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
        return list(self.recipe.plugins.values())

    def start(self, preview: Preview = lambda band, count: ()) -> None:
        wanted = self.candidate.preview_frames
        self.candidate.start(preview(self.band, wanted) if wanted else ())

    def detect_frames(
        self, frames: Frames, min_score: float | None, pictures: dict[str, Array] | None = None
    ) -> Detections:
        if self.band not in frames:
            return Detections()
        regions = self.propose(frames[self.band])
        if pictures is not None:
            from pitviper.drawing import draw_regions

            pictures["candidates"] = draw_regions(regions)
            _collect(pictures, self.candidate.name, self.candidate.explain(regions))
        return self.finish(self.classify(regions, pictures), self.threshold(min_score))

    def run(
        self, frame: Frame, min_score: float = 0, *, near: Boxes | None = None, quick: bool = False
    ) -> Detections:
        quick = quick and self.candidate.scored
        if near is None and not quick:
            return self.detect_frames({self.band: frame}, min_score)
        with timed("candidate"):
            regions = self.propose(frame) if near is None else self.candidate.near(frame, near)
        return self.finish(regions if quick else self.classify(regions), min_score)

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
            regions = scan(stage.classifier, view)[1]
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
        """Which scored regions the recipe's suppression keeps, best first."""
        assert regions.scores is not None
        rule = self.recipe.suppression
        return boxes.suppress(regions.xyxy, regions.scores, rule.overlap, rule.measure)

    def arrays(self) -> dict[str, Array]:
        return {"calibration": np.array(astuple(self.calibration))} | {
            f"{role}/{key}": array
            for role, plugin in self.recipe.plugins.items()
            for key, array in plugin.state().items()
        }


def admit(stage: Stage, regions: Regions) -> Regions:
    """The regions that pass a chained stage's gate."""
    if stage.gate is None or regions.scores is None:
        return regions
    with timed("suppression"):
        best = np.argsort(-regions.scores, kind="stable")[: 10 * stage.gate.best]
        kept = boxes.suppress(regions.boxes(best), regions.scores[best], stage.gate.overlap)
        return regions.take(best[kept[: stage.gate.best]])


def view_for(stage: Stage, regions: Regions) -> FeatureView:
    with timed("feature"):
        return stage.feature.view(admit(stage, regions))


def scan(classifier: Classifier, view: FeatureView) -> tuple[Indices, Regions]:
    """The survivors: their indices in the view, and themselves with their scores."""
    with timed("classifier"):
        indices, scores = classifier.scan(view)
        frame = view.regions.frame
        most = MAX_SURVIVORS * -(-frame.width * frame.height // 10**6)
        best: Indices | slice = slice(None)
        if len(indices) > most:
            best = np.sort(np.argpartition(-scores, most)[:most])
        return indices[best], view.regions.at(view.regions.boxes(indices[best]), scores[best])


def _collect(pictures: dict[str, Array], plugin: str, offered: Mapping[str, Array]) -> None:
    pictures |= {f"{plugin}-{name}": picture for name, picture in offered.items()}
