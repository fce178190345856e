"""Simulated two-camera rigs, and detectors whose answers are known."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import yaml

import pitviper
from pitviper import Candidate, Detections, Frame, Regions, boxes
from pitviper.testing import scene

FILE = Path(__file__)


@dataclass
class Camera:
    """The textbook models, written out here so that they owe nothing to the code under test."""

    size: tuple
    focal: float
    terms: tuple = (0, 0, 0, 0, 0)
    fisheye: bool = False
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    shift: tuple = (0, 0, 0)

    @property
    def matrix(self):
        width, height = self.size
        return np.array(
            [[self.focal, 0, width / 2 + 3], [0, self.focal * 1.01, height / 2 - 4], [0, 0, 1]]
        )

    def project(self, points):
        local = points @ self.rotation.T + self.shift
        x, y = local[:, 0] / local[:, 2], local[:, 1] / local[:, 2]
        r = np.hypot(x, y)
        if self.fisheye:
            angle = np.arctan(r)
            gain = angle * (1 + sum(k * angle ** (2 * n + 2) for n, k in enumerate(self.terms))) / r
            x, y = gain * x, gain * y
        else:
            k1, k2, p1, p2, k3 = self.terms
            gain = 1 + k1 * r**2 + k2 * r**4 + k3 * r**6
            x, y = (
                gain * x + 2 * p1 * x * y + p2 * (r**2 + 2 * x**2),
                gain * y + p1 * (r**2 + 2 * y**2) + 2 * p2 * x * y,
            )
        return np.column_stack([x, y, np.ones(len(x))]) @ self.matrix[:2].T


class Glow(Candidate):
    """Bright blobs."""

    name = "glow"
    scored = True

    def propose(self, frame):
        blobs = cv2.connectedComponentsWithStats((frame.grey > 120).astype(np.uint8))[2][1:, :4]
        blobs = blobs[blobs[:, 3] >= 20]
        return Regions(frame, boxes.from_xywh(blobs), np.full(len(blobs), 4.0))


def recipe(folder, **sections):
    """A recipe file with `Glow` on each band."""
    detectors = {band: {"band": band, "candidate": "glow"} for band in ("thermal", "visible")}
    path = folder / "rig.yaml"
    path.write_text(yaml.safe_dump({"detectors": detectors, "fuser": "cooperative"} | sections))
    return path


def load(folder, **sections):
    return pitviper.load(recipe(folder, **sections), plugins=[FILE])


def enlarged(moment):
    """The scene's visible image, twice the size and with a margin. `ENLARGED` undoes that."""
    image = cv2.resize(scene.image("visible", moment), None, fx=2, fy=2)
    return cv2.copyMakeBorder(image, 20, 20, 40, 40, cv2.BORDER_REPLICATE)


ENLARGED = [[0.5, 0, -20.25], [0, 0.5, -10.25], [0, 0, 1]]


def write(folder, images):
    folder.mkdir()
    for name, image in images.items():
        cv2.imwrite(str(folder / name), image)
    return folder


def frames(moment=3):
    return {band: Frame(scene.image(band, moment), band) for band in ("thermal", "visible")}


def finds_everyone(people, moment):
    overlap = boxes.best_overlap(scene.people(moment), people.xyxy)
    return len(people) == 2 and (overlap > 0.8).all()


class Scripted:
    """Stands in for a detector: it finds the given (x, y, width, height, score) rows."""

    sequential = False

    def __init__(self, band, *rows):
        rows = np.array(rows, float).reshape(-1, 5)
        self.band, self.scans, self.asked = band, 0, []
        self.people = Detections(boxes.from_xywh(rows[:, :4]), rows[:, 4]).suppressed(1)

    def run(self, frame, min_score=0, near=None, quick=False):
        if near is None:
            self.scans += 1
            return self.people.above(min_score)
        self.asked += near.tolist()
        return self.people[boxes.best_overlap(self.people.xyxy, near) > 0].above(min_score)
