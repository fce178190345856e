"""Greedy matching of detections to people, for all frames at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pitviper import boxes
from pitviper.types import Array, Boxes, Indices

FALSE_ALARM = -1
UNCOUNTED = -2
"""The outcomes of a detection, beside the index of the person whom it found."""
_PAIRS_AT_ONCE = 2**17


class Placed(NamedTuple):
    """The boxes of many frames, frame after frame."""

    frame: Indices
    xyxy: Boxes

    @classmethod
    def of(cls, each: Sequence[Boxes]) -> "Placed":
        frame = np.repeat(np.arange(len(each)), [len(xyxy) for xyxy in each])
        return cls(frame, np.concatenate([boxes.as_boxes(), *each]))

    def take(self, chosen: Array) -> "Placed":
        return Placed(self.frame[chosen], self.xyxy[chosen])

    def in_frames(self, frames: Array) -> tuple[Indices, Indices]:
        """For each box in these frames, its frame's position among them and its own index."""
        first = np.searchsorted(self.frame, frames)
        counts = np.searchsorted(self.frame, frames, "right") - first
        position = np.repeat(np.arange(len(frames)), counts)
        return position, np.arange(len(position)) + (first - counts.cumsum() + counts)[position]


def match(found: Placed, people: Placed, ious: Sequence[float]) -> list[Indices]:
    """For each IoU, the person that each detection finds. A frame's detections come best first."""
    outcomes = [np.full(len(found.frame), FALSE_ALARM) for _ in ious]
    taken: list[set[int]] = [set() for _ in ious]
    for detection, person, overlap in _overlaps(found, people, min(ious), "union"):
        order = np.lexsort((-person, -overlap, detection))
        for iou, outcome, used in zip(ious, outcomes, taken, strict=True):
            close = order[overlap[order] >= iou]
            settled = -1
            for one, other in zip(detection[close].tolist(), person[close].tolist(), strict=True):
                if one != settled and other not in used:
                    outcome[one], settled = other, one
                    used.add(other)
    return outcomes


def coverage(found: Placed, regions: Placed) -> Array:
    """For each detection, its largest share inside any one region of its frame."""
    share = np.zeros(len(found.frame))
    for detection, _, overlap in _overlaps(found, regions, 1e-9, "first"):
        np.maximum.at(share, detection, overlap)
    return share


def _overlaps(
    found: Placed, others: Placed, least: float, measure: boxes.Measure
) -> Iterator[tuple[Indices, Indices, Array]]:
    """The pairs in one frame that overlap by at least `least`, in order, in bounded pieces."""
    counts = np.bincount(others.frame, minlength=found.frame.max(initial=0) + 1)[found.frame]
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
    for piece in np.split(np.arange(len(counts)), cuts):
        position, other = others.in_frames(found.frame[piece])
        one = piece[position]
        overlap = boxes.paired_overlaps(found.xyxy[one], others.xyxy[other], measure)
        close = overlap >= least
        yield one[close], other[close], overlap[close]
