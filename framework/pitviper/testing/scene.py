"""The small scene that plugins are checked on."""

from functools import partial

import cv2
import numpy as np

from pitviper import boxes
from pitviper.detection.single import SingleDetector
from pitviper.frame import Frame
from pitviper.interfaces import Candidate
from pitviper.recipes import SingleRecipe, settings
from pitviper.regions import Regions
from pitviper.sample import Sample
from pitviper.types import BANDS, Array, Band, Boxes

WIDTH, HEIGHT, LENGTH = 224, 160, 8


def people(step: int) -> Boxes:
    return boxes.from_xywh([[8 + 22 * step, 10, 26, 62], [186 - 20 * step, 84, 28, 68]])


def image(band: Band, step: int) -> Array:
    """Two figures who cross a noisy ground."""
    rng = np.random.default_rng(step)
    picture = rng.normal(np.linspace(50, 80, WIDTH), 2, (HEIGHT, WIDTH)).astype(np.uint8)
    for x1, y1, x2, y2 in people(step).astype(int).tolist():
        middle, hips = (x1 + x2) // 2, (y1 + y2) // 2 + 6
        cv2.circle(picture, (middle, y1 + 6), 6, 230, -1)
        cv2.rectangle(picture, (x1 + 3, y1 + 12), (x2 - 4, hips), 200, -1)
        for foot in (x1 + 3, x2 - 4):
            cv2.line(picture, (middle, hips), (foot, y2 - 4), 190, 6)
    return picture if band == "thermal" else np.dstack([picture, picture // 2 + 30, picture])


def samples() -> list[Sample]:
    return [
        Sample(str(step), {b: partial(image, b, step) for b in BANDS}, people(step))
        for step in range(LENGTH)
    ]


class Bright(Candidate):
    """The scene's figures, found by their brightness."""

    name = "bright"
    scored = True

    def propose(self, frame: Frame) -> Regions:
        blobs = cv2.connectedComponentsWithStats((frame.grey > 120).astype(np.uint8))[2][1:, :4]
        return Regions(frame, boxes.from_xywh(blobs), np.full(len(blobs), 2.0))


def detectors() -> dict[str, SingleDetector]:
    """One for each band, for fusers to fuse."""
    return {
        band: SingleDetector(
            SingleRecipe(
                name=band,
                settings=settings.Single(band=band),
                candidate=Bright(),
                stages=(),
                nms=settings.Nms(),
                training=settings.Training(),
            )
        )
        for band in BANDS
    }
