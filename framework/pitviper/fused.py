"""A detector made of several others and a fuser."""

from collections.abc import Mapping

from pitviper.detections import Detections
from pitviper.detector import Detector, Preview
from pitviper.frame import Frames
from pitviper.pipeline import Pipeline
from pitviper.recipes import FusedRecipe
from pitviper.stopwatch import timed
from pitviper.types import BANDS, Array, Band


class Fused(Detector):
    """Registers the bands and hands them to the fuser."""

    recipe: FusedRecipe

    def __init__(self, recipe: FusedRecipe, detectors: Mapping[str, Pipeline]) -> None:
        self.recipe = recipe
        self.detectors = detectors
        self.fuser = recipe.fuser
        self.trained_on = [used for member in detectors.values() for used in member.trained_on]

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(b for b in BANDS if any(d.band == b for d in self.detectors.values()))

    @property
    def sequential(self) -> bool:
        return self.fuser.sequential or any(d.sequential for d in self.detectors.values())

    def start(self, preview: Preview = lambda band, count: ()) -> None:
        self.fuser.start()
        for detector in self.detectors.values():
            detector.start(preview)

    def detect_frames(
        self, frames: Frames, min_score: float, pictures: dict[str, Array] | None = None
    ) -> Detections:
        if pictures is not None:
            pictures |= self.fuser.explain(self.detectors, frames)
        with timed("fuser"):
            return self.fuser.fuse(self.detectors, frames).above(min_score)

    def arrays(self) -> dict[str, Array]:
        return {
            f"{name}/{key}": array
            for name, detector in self.detectors.items()
            for key, array in detector.arrays().items()
        }
