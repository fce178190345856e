"""Late fusion: every detector scans the whole frame, and their boxes are merged."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pitviper import Detections, Frames, Fuser, Pipeline, Plugin, boxes, suggest
from pitviper.types import Array, Band, Boxes, Scores
from pitviper_plugins.fusers.matching import match, scan


class Late(Fuser):
    """Clusters the boxes of any number of detectors, and combines their calibrated scores.

    A detector has no say on a place that its camera did not see.
    """

    name = "late"

    rule: Literal["max", "mean", "dempster", "cautious"] = "dempster"
    """`dempster` takes the detectors as independent, and `cautious` counts shared evidence once."""
    weights: dict[str, Annotated[float, Field(ge=1e-6, le=1e6)]] = Field(default={})
    """How far each detector, by name, is believed against the others; 1 if it is not named."""
    silence: float = Field(default=0.5, ge=0, le=0.99)
    """For the two evidential rules: the belief in nobody of a detector that has no box there."""
    overlap: float = Field(default=0.5, gt=0, le=1)
    """Boxes of two detectors with at least this IoU are one person."""
    tolerance: float = Field(default=8, ge=0, le=1000)
    """The pixels by which the two bands may be out of register."""
    floor: float = Field(default=0.001, ge=0, le=1)
    """A detector's boxes that score less are left out."""

    def validate_detectors(self, stages: Mapping[str, tuple[Band, Sequence[Plugin]]]) -> list[str]:
        return [
            f"`weights` names no detector {name!r}. {suggest(name, stages)}"
            for name in self.weights
            if name not in stages
        ]

    def fuse(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Detections:
        # Thermal detectors come first, so that a cluster has its box where they saw the person.
        names = sorted(
            (name for name, detector in detectors.items() if detector.band in frames),
            key=lambda name: (detectors[name].band != "thermal", -self.weights.get(name, 1)),
        )
        if not names:
            return Detections()
        working = [detectors[name] for name in names]
        xyxy, scores = self._cluster(working, frames)
        has_say = np.column_stack([frames[d.band].sees(xyxy) for d in working]) | (scores > 0)
        weights = has_say * [self.weights.get(name, 1) for name in names]
        weights = weights / weights.max(axis=1, keepdims=True).clip(1e-12)
        confidence = self.combine(scores, weights)
        return Detections(xyxy, confidence)[np.argsort(-confidence, kind="stable")]

    def combine(self, scores: Array, weights: Array) -> Scores:
        """One score from each row of (clusters, detectors), where 0 stands for no box."""
        belief = weights * scores
        if self.rule == "max":
            return belief.max(axis=1)
        if self.rule == "mean":
            return belief.sum(axis=1) / weights.sum(axis=1).clip(1e-12)
        # A box is a simple mass function for "person" (Xu et al. 2014), and silence one for
        # "nobody". Dempster's rule multiplies what each leaves open; the cautious takes the least.
        join = np.prod if self.rule == "dempster" else np.min
        person = 1 - join(1 - belief, axis=1)
        nobody = 1 - join(1 - weights * self.silence * (scores == 0), axis=1)
        return person * (1 - nobody) / (1 - person * nobody)

    def _cluster(self, detectors: Sequence[Pipeline], frames: Frames) -> tuple[Boxes, Array]:
        """Each cluster's box, and its score from each detector."""
        xyxy, scores = boxes.as_boxes(), np.zeros((0, len(detectors)))
        bands = np.empty(0, str)
        for column, detector in enumerate(detectors):
            people = scan(detector, frames[detector.band], self.floor)
            order = np.argsort(-scores.max(axis=1), kind="stable")
            xyxy, scores, bands = xyxy[order], scores[order], bands[order]
            tolerance = self.tolerance if (bands != detector.band).any() else 0
            partners = match(xyxy, people.xyxy, tolerance, self.overlap)
            joined = np.flatnonzero(partners >= 0)
            scores[joined, column] = people.confidence[partners[joined]]
            voting = joined[bands[joined] == detector.band]
            share = scores[voting, column] / scores[voting].sum(axis=1).clip(1e-300)
            xyxy[voting] += share[:, None] * (people.xyxy[partners[voting]] - xyxy[voting])
            new = people[np.setdiff1d(np.arange(len(people)), partners)]
            xyxy = np.vstack([xyxy, new.xyxy])
            scores = np.vstack([scores, np.outer(new.confidence, np.eye(len(detectors))[column])])
            bands = np.append(bands, [detector.band] * len(new))
        return xyxy, scores
