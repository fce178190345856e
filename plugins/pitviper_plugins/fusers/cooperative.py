"""Cooperative fusion: scan the better band, and ask the other about what is in doubt."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from pydantic import Field

from pitviper import boxes
from pitviper.detections import Detections
from pitviper.frame import Frame, Frames
from pitviper.health import Moment
from pitviper.interfaces import Fuser
from pitviper.pipeline import Pipeline
from pitviper.plugin import Plugin
from pitviper.registration.view import is_partial, sees
from pitviper.types import BANDS, Array, Band, Boxes, Scores
from pitviper_plugins.fusers.matching import match, scan

_FLOOR = 0.001
_OVERLAP = 0.5
_CLEAR_TRUST = 0.9
_FULL_CONTRAST = 20
"""The deviation of grey levels in a box from which a person there would be plain to see."""


class Cooperative(Fuser):
    """Scans the band that deserves more trust, and checks its doubtful boxes in the other."""

    name = "cooperative"

    visible_weight: float = Field(default=0.5, gt=0, le=100)
    """The worth of a clear visible frame against a clear thermal one. Over 1, it leads."""
    checks: int = Field(default=3, ge=0, le=1000)
    """At most this many of the leading band's boxes, the most doubtful, are checked in a frame."""
    doubt: float = Field(default=0.05, ge=0, le=0.5)
    """A box is in doubt if its score is further than this from both 0 and 1."""
    neutral: float = Field(default=0.05, gt=0, lt=1)
    """The score in the other band that speaks neither for nor against a box."""
    veto: float = Field(default=1, ge=0, le=20)
    """The most log-odds that a box loses when the other band sees its place clearly, and nobody."""
    tolerance: float = Field(default=8, ge=0, le=1000)
    """The pixels by which the two bands may be out of register."""

    def objections(self, stages: Mapping[str, tuple[Band, Sequence[Plugin]]]) -> list[str]:
        if sorted(band for band, _ in stages.values()) == sorted(BANDS):
            return []
        return ["cooperative takes one thermal and one visible detector; `late` takes any number."]

    def fuse(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Detections:
        health = Moment.of(frames).health
        worth = {
            b: health[b].trust * (self.visible_weight if b == "visible" else 1) for b in frames
        }
        ranked = sorted(
            (detector for detector in detectors.values() if detector.band in frames),
            key=lambda detector: (-worth[detector.band], detector.band),
        )
        if not ranked:
            return Detections()
        leader, frame = ranked[0], frames[ranked[0].band]
        people = scan(leader, frame, _FLOOR)
        if len(ranked) == 1 or not worth[ranked[1].band]:
            return people
        second, other = ranked[1], frames[ranked[1].band]
        weight = worth[second.band] / worth[leader.band]
        # Whatever the leader may have missed is the other band's to find.
        if health[leader.band].trust < _CLEAR_TRUST or is_partial(frame) or second.sequential:
            fused = self._merge(people, frame, scan(second, other, _FLOOR), other, weight)
        else:
            fused = self._check(people, second, other, weight)
        return fused[np.argsort(-fused.confidence, kind="stable")]

    def _check(
        self, people: Detections, detector: Pipeline, frame: Frame, weight: float
    ) -> Detections:
        """Look for the doubtful among `people` in another band's frame."""
        doubt = np.minimum(people.confidence, 1 - people.confidence)
        doubtful = np.flatnonzero((doubt > self.doubt) & sees(frame, people.xyxy))
        asked = np.sort(doubtful[np.argsort(-doubt[doubtful], kind="stable")][: self.checks])
        if not len(asked):
            return people
        answers = detector.near(frame, people.xyxy[asked], _FLOOR)
        confidence = people.confidence.copy()
        confidence[asked] = self._weigh(people[asked], answers, frame, weight)[0]
        return Detections(people.xyxy, confidence)

    def _merge(
        self, people: Detections, frame: Frame, others: Detections, other: Frame, weight: float
    ) -> Detections:
        """Join two whole scans."""
        confidence, partners = self._weigh(people, others, other, weight)
        xyxy, joined = people.xyxy.copy(), partners >= 0
        theirs = others[partners[joined]]
        confidence[joined] = np.maximum(confidence[joined], weight * theirs.confidence)
        if other.band == "thermal":
            xyxy[joined] = theirs.xyxy
        rest = others[np.setdiff1d(np.arange(len(others)), partners)]
        alone = rest.confidence * np.where(sees(frame, rest.xyxy), weight, 1)
        return Detections(np.vstack([xyxy, rest.xyxy]), np.append(confidence, alone))

    def _weigh(
        self, people: Detections, answers: Detections, frame: Frame, weight: float
    ) -> tuple[Scores, Array]:
        """The scores of `people` given what another band found in `frame`, and their partners."""
        partners = match(people.xyxy, answers.xyxy, self.tolerance, _OVERLAP)
        replies = np.append(answers.confidence, 0)[partners]
        evidence = weight * (_log_odds(replies) - _log_odds(np.array(self.neutral)))
        against = self.veto * _legibility(frame, people.xyxy)
        odds = _log_odds(people.confidence) + np.maximum(evidence, -against)
        return 1 / (1 + np.exp(-odds)), partners


def _log_odds(chance: Array) -> Array:
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    return np.log(chance / (1 - chance))


def _legibility(frame: Frame, xyxy: Boxes) -> Array:
    """From 0 for a box that is dark, washed out or out of the camera's view, to 1."""
    corners = boxes.clip(xyxy, frame.width, frame.height).astype(int).tolist()
    crops = (frame.pixels[y1 : y2 + 1, x1 : x2 + 1] for x1, y1, x2, y2 in corners)
    contrast = np.array([cv2.meanStdDev(crop)[1].max() if crop.size else 0 for crop in crops])
    return np.minimum(contrast / _FULL_CONTRAST, 1) * sees(frame, xyxy)
