"""One frame set of a stream, on its way from the sensors to the sinks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pitviper.detections import Detections
from pitviper.frame import Frame, Frames
from pitviper.types import BANDS, Array


@dataclass(frozen=True, eq=False)
class Result:
    """What the bands saw at one time, and the people in it."""

    source: str
    number: int
    frames: Frames
    detections: Detections = field(default_factory=Detections)
    pictures: Mapping[str, Array] = field(default_factory=dict)
    """What each stage saw, if a sink needs explanations."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further keys for its record."""

    @property
    def frame(self) -> Frame:
        """The frame whose pixels the boxes are in."""
        return next(self.frames[band] for band in BANDS if band in self.frames)

    def record(self) -> dict[str, Any]:
        """As plain data: one line of `pitviper detect`."""
        people, frame = self.detections, self.frame
        pairs = zip(people.xyxy.round(2).tolist(), people.confidence.round(8).tolist(), strict=True)
        return {
            "source": self.source,
            "frame": self.number,
            "name": frame.name,
            "time": None if frame.time is None else round(frame.time, 6),
            "detections": [{"box": box, "score": score} for box, score in pairs],
            **({"bands": dict(people.bands)} if people.bands else {}),
            **self.details,
        }

    def without_pixels(self) -> Self:
        """Small enough to send to another process."""
        dot = np.zeros((1, 1), np.uint8)
        frames = {band: replace(f, image=dot, covered=None) for band, f in self.frames.items()}
        return replace(self, frames=frames, pictures={})
