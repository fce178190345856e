"""What a fuser sees of each of its detectors."""

from collections.abc import Callable, Sequence
from typing import Protocol

from pitviper.detections import Detections
from pitviper.frame import Frame, Frames
from pitviper.plugin import Plugin
from pitviper.regions import Regions
from pitviper.types import Band, Boxes, Indices, Scores


class Pipeline(Protocol):
    """A detector of one band. The last four members are for a fuser that searches by itself."""

    @property
    def band(self) -> Band: ...

    @property
    def sequential(self) -> bool:
        """Whether it remembers frames, and so must be run exactly once on each."""

    def detect_frames(self, frames: Frames, min_score: float | None) -> Detections:
        """The people in its band's frame; nobody if that is absent."""

    def run(
        self, frame: Frame, min_score: float = 0, *, near: Boxes | None = None, quick: bool = False
    ) -> Detections:
        """The people in the frame, or only `near` some boxes.

        With `quick`, a candidate that gives scores answers alone.
        """

    @property
    def plugins(self) -> Sequence[Plugin]:
        """In running order."""

    def propose(self, frame: Frame) -> Regions:
        """The candidate's regions."""

    @property
    def calibration(self) -> Callable[[Scores], Scores]:
        """Turns the last stage's scores into probabilities."""

    def suppress(self, regions: Regions) -> Indices:
        """Which scored regions the recipe's NMS keeps, best first."""
