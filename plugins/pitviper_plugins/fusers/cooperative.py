"""Cooperative fusion: scan the better band, and ask the other about what is in doubt."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from pitviper import (
    Detections,
    Frame,
    Frames,
    Fuser,
    Pipeline,
    Plugin,
    boxes,
    logit,
    most_uncertain,
    sigmoid,
)
from pitviper.types import BANDS, Array, Band, Boxes, Indices
from pitviper_plugins.fusers.matching import likeness, match, scan

_FLOOR = 0.001
_OVERLAP, _CLOSE_BY = 0.5, 0.3
_BOX_ERROR = 0.08
"""How far a detector's box is off, as a share of its height."""
_CLEAR_TRUST = 0.9
_DOUBTFUL, _SETTLED = 0.6, 4.2
"""A second opinion is worth most at the first log-odds, and little beyond the second from it."""
_FEWEST_CHECKS = 3
_FULL_CONTRAST = 20
"""The deviation of grey levels in a box from which a person there would be plain to see."""


class _View(NamedTuple):
    """One band at this moment."""

    detector: Pipeline
    frame: Frame
    trust: float
    worth: float


class Cooperative(Fuser):
    """Scans the band that deserves more trust, and checks its doubtful boxes in the other."""

    name = "cooperative"

    visible_weight: float = Field(default=0.4, gt=0, le=100)
    """The worth of a clear visible frame against a clear thermal one. Over 1, it leads."""
    checks: float = Field(default=12, ge=0, le=10_000)
    """At most this many boxes for each megapixel, or else three, are checked in the other band."""
    quick: bool = False
    """Scan and check with the candidates alone, if they score on their detectors' scales: the other
    band's opinion takes the place of the later stages."""
    neutral: float = Field(default=0.05, gt=0, lt=1)
    """The score in the other band that speaks neither for nor against a box."""
    veto: float = Field(default=2, ge=0, le=20)
    """The most log-odds that a box loses when the other band sees its place clearly, and nobody."""
    tolerance: float = Field(default=8, ge=0, le=1000)
    """The pixels by which the two bands may be out of register."""

    def validate_detectors(self, stages: Mapping[str, tuple[Band, Sequence[Plugin]]]) -> list[str]:
        if sorted(band for band, _ in stages.values()) == sorted(BANDS):
            return []
        return ["cooperative takes one thermal and one visible detector; `late` takes any number."]

    def fuse(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Detections:
        views = self._ranked(detectors, frames)
        if not views:
            return Detections()
        leader, other = views[0], views[-1]
        if other is leader or not other.worth:
            return scan(leader.detector, leader.frame, _FLOOR)
        # A leader that is impaired, or only stands in for a band that is, may have missed people.
        is_stand_in = other.worth / other.trust > leader.worth / leader.trust
        is_impaired = leader.trust < _CLEAR_TRUST or leader.frame.covered is not None
        if is_impaired or is_stand_in or other.detector.sequential:
            fused = self._merge(leader, other)
        else:
            fused = self._check(leader, other)
        return fused[np.argsort(-fused.confidence, kind="stable")]

    def _ranked(self, detectors: Mapping[str, Pipeline], frames: Frames) -> list[_View]:
        views = []
        for detector in detectors.values():
            if (band := detector.band) in frames:
                trust = frames[band].health.trust
                worth = trust * (self.visible_weight if band == "visible" else 1)
                views.append(_View(detector, frames[band], trust, worth))
        return sorted(views, key=lambda view: (-view.worth, view.frame.band))

    def _check(self, leader: _View, other: _View) -> Detections:
        """Look for the leader's doubtful boxes in the other band."""
        # Where the other band does not reach, only the later stages can give a second opinion.
        quick = self.quick and other.frame.covered is None
        people = scan(leader.detector, leader.frame, _FLOOR, quick)
        scores, frame = people.confidence, other.frame
        seen = np.flatnonzero(frame.sees(people.xyxy))
        # A check costs the same in any frame, and a scan in proportion to its pixels.
        most = max(math.ceil(self.checks * frame.width * frame.height / 1e6), _FEWEST_CHECKS)
        asked = seen[most_uncertain(logit(scores[seen]), most, _DOUBTFUL, _SETTLED)]
        if not len(asked):
            return people
        answers = other.detector.run(frame, _FLOOR, near=people.xyxy[asked], quick=self.quick)
        # Better boxes choose first, so a second box on one person gains nothing from that person.
        partners = match(people.xyxy[: asked.max() + 1], answers.xyxy, self.tolerance, _OVERLAP)
        checked = self._weigh(people[asked], answers, partners[asked], leader, other)
        xyxy, scores = people.xyxy.copy(), scores.copy()
        xyxy[asked], scores[asked] = checked.xyxy, checked.confidence
        return Detections(xyxy, scores)

    def _merge(self, leader: _View, other: _View) -> Detections:
        """Scan both bands, and join what the two found."""
        people, others = (scan(view.detector, view.frame, _FLOOR) for view in (leader, other))
        weight = other.worth / leader.worth
        partners = match(people.xyxy, others.xyxy, self.tolerance, _OVERLAP)
        joint = self._weigh(people, others, partners, leader, other)
        scores = np.maximum(joint.confidence, weight * np.append(others.confidence, 0)[partners])
        rest = others[np.setdiff1d(np.arange(len(others)), partners)]
        alone = rest.confidence * np.where(leader.frame.sees(rest.xyxy), weight, 1)
        return Detections(np.vstack([joint.xyxy, rest.xyxy]), np.append(scores, alone))

    def _weigh(
        self,
        people: Detections,
        answers: Detections,
        partners: Indices,
        leader: _View,
        other: _View,
    ) -> Detections:
        """The leader's `people` in the light of their partners among the other's `answers`."""
        # Someone else close by, as in a crowd, speaks neither for a box nor against it.
        close = likeness(people.xyxy, answers.xyxy, self.tolerance) >= _CLOSE_BY
        excuse = np.minimum((close * answers.confidence).max(axis=1, initial=0), self.neutral)
        replies = np.maximum(np.append(answers.confidence, 0)[partners], excuse)
        evidence = other.worth / leader.worth * (logit(replies) - logit(self.neutral))
        against = self.veto * other.trust * _legibility(other.frame, people.xyxy)
        odds = logit(people.confidence) + np.maximum(evidence, -against)
        xyxy, joined = people.xyxy.copy(), partners >= 0
        found = {leader.frame.band: people[joined], other.frame.band: answers[partners[joined]]}
        xyxy[joined] = self._blend(found["thermal"], found["visible"])
        return Detections(xyxy, sigmoid(odds))

    def _blend(self, thermal: Detections, visible: Detections) -> Boxes:
        """Each pair's mean box. Misregistration makes a small person's visible box worth little."""
        blur = (self.tolerance / (_BOX_ERROR * boxes.heights(thermal.xyxy))) ** 2
        say = visible.confidence / (1 + blur)
        share = say / (say + thermal.confidence)
        return thermal.xyxy + share[:, None] * (visible.xyxy - thermal.xyxy)


def _legibility(frame: Frame, xyxy: Boxes) -> Array:
    """From 0 for a box that is dark, washed out or out of the camera's view, to 1."""
    corners = boxes.clip(xyxy, *frame.size).astype(int).tolist()
    crops = (frame.pixels[y1 : y2 + 1, x1 : x2 + 1] for x1, y1, x2, y2 in corners)
    contrast = np.array([cv2.meanStdDev(crop)[1].max() if crop.size else 0 for crop in crops])
    return np.minimum(contrast / _FULL_CONTRAST, 1) * frame.sees(xyxy)
