"""The rules of each benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pitviper import boxes
from pitviper.errors import PitviperError, suggest
from pitviper.evaluation.matching import Placed
from pitviper.sample import Sample, recordings
from pitviper.types import Array, Boxes

_HEAVY_OCCLUSION = 2


@dataclass(frozen=True)
class Protocol:
    name: str
    headline: str
    """The figure that ranks detectors."""
    ious: tuple[float, ...] = (0.5,)
    """Curves and counts use the first; `ap` is the mean over all."""
    min_person_height: float = 0
    min_detection_height: float = 0
    aspect: float | None = None
    """The width, as a share of the height, that people and detections are given."""
    bounds: tuple[float, float, float, float] | None = None
    """People who leave these corners are ignored."""
    ignores_occluded: bool = False
    clips_people: bool = False
    forgives_edges: bool = False
    training_frames: int = 0
    """So many of each sequence's first frames train, and are not scored."""
    as_pycocotools: bool = False
    """At most 100 detections a frame, ties in order of image id, ignore regions at each IoU."""

    def split(self, samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
        """The frames that train, and those that are scored."""
        training = [s for run in recordings(samples) for s in run[: self.training_frames]]
        used = set(training)
        return training, [sample for sample in samples if sample not in used]

    def truth(self, samples: Sequence[Sample]) -> tuple[Placed, Placed]:
        """The people to find, and the regions to ignore."""
        everyone = Placed.of([sample.people for sample in samples])
        if self.clips_people:
            limits = np.tile(_sizes(samples)[everyone.frame], 2)
            everyone = Placed(everyone.frame, np.clip(everyone.xyxy, 0, limits))
        kept = _tall(everyone.xyxy, self.min_person_height)
        if self.bounds:
            inside = np.hstack(
                [everyone.xyxy[:, :2] >= self.bounds[:2], everyone.xyxy[:, 2:] <= self.bounds[2:]]
            )
            kept &= inside.all(axis=1)
        if self.ignores_occluded:
            levels = [
                np.zeros(len(s.people)) if s.occlusion is None else s.occlusion for s in samples
            ]
            kept &= np.concatenate(levels) < _HEAVY_OCCLUSION
        flagged = Placed.of([sample.ignored for sample in samples])
        others = everyone.take(~kept)
        ignored = Placed(np.r_[flagged.frame, others.frame], np.r_[flagged.xyxy, others.xyxy])
        return self.shaped(everyone.take(kept)), ignored.take(ignored.frame.argsort(kind="stable"))

    def shaped(self, placed: Placed) -> Placed:
        if self.aspect is None:
            return placed
        return Placed(placed.frame, boxes.with_aspect(placed.xyxy, self.aspect))

    def admits(self, found: Placed) -> Array:
        """Which detections are scored at all. A frame's detections come best first."""
        if self.as_pycocotools:
            return np.arange(len(found.frame)) - np.searchsorted(found.frame, found.frame) < 100
        return _tall(found.xyxy, self.min_detection_height)

    def forgives(self, found: Placed, samples: Sequence[Sample]) -> Array:
        """Which detections are no false alarm, wherever the people are."""
        if not self.forgives_edges:
            return np.zeros(len(found.frame), bool)
        beyond = found.xyxy[:, 2:] >= _sizes(samples)[found.frame]
        return np.logical_or.reduce((found.xyxy[:, :2] <= 0) | beyond, axis=1)


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "caltech",
            "miss_rate",
            min_person_height=50,
            min_detection_height=40,
            aspect=0.41,
            clips_people=True,
        ),
        Protocol(
            "kaist",
            "miss_rate",
            min_person_height=55,
            bounds=(5, 5, 635, 507),
            ignores_occluded=True,
        ),
        Protocol("osu", "errors", clips_people=True, forgives_edges=True, training_frames=3),
        Protocol("coco", "ap", tuple(np.linspace(0.5, 0.95, 10).tolist()), as_pycocotools=True),
    )
}


def protocol_named(name: str, iou: float | None = None) -> Protocol:
    if name not in PROTOCOLS:
        raise PitviperError(f"There is no protocol {name!r}. {suggest(name, PROTOCOLS)}")
    if iou is not None and not 0 < iou <= 1:
        raise PitviperError(f"The IoU must be above 0 and at most 1, not {iou}.")
    return PROTOCOLS[name] if iou is None else replace(PROTOCOLS[name], ious=(iou,))


def _tall(xyxy: Boxes, least: float) -> Array:
    return boxes.heights(xyxy) >= least - 1e-9  # 50.1 - 0.1 is not quite 50


def _sizes(samples: Sequence[Sample]) -> Array:
    return np.array([sample.size or (np.inf, np.inf) for sample in samples], np.float64)
