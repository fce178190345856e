"""An endless supply of heavily augmented training crops."""

import math
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from pitviper import boxes
from pitviper.types import Array, Boxes
from pitviper_plugins.network import inputs
from pitviper_plugins.network.architecture import Architecture
from pitviper_plugins.network.augmentation import photometric, scenery
from pitviper_plugins.network.augmentation.copy_paste import Paster
from pitviper_plugins.network.augmentation.rng import Rng
from pitviper_plugins.network.training.frame_cache import OCTAVES, FrameCache, Scene

MAX_BOXES = 48
_MIN_VISIBLE = 0.3
_ALWAYS_VISIBLE = 60
"""This many pixels of someone, each way, show who it is however much more is cut off."""
_SMALLEST_MOSAIC = 256


class Role(IntEnum):
    """What a box means to the loss."""

    PADDING = 0
    PERSON = 1
    IGNORED = 2


class Crop(NamedTuple):
    picture: Array
    people: Boxes
    ignored: Boxes


class Batch(NamedTuple):
    pictures: Array
    """(N, H, W) local contrast, in the 8 bits that an int8 network reads."""
    labels: Array
    """(N, MAX_BOXES, 5): the corners of each box, and its `Role`."""


class Sampler:
    """Cuts crops from cached frames. The same generator gives the same crops."""

    def __init__(self, frames: FrameCache, architecture: Architecture, rng: Rng) -> None:
        self._frames, self._architecture, self._rng = frames, architecture, rng
        self._paster = Paster(frames.band, frames.cast, rng)
        self._smallest, self._largest = architecture.sizes

    def batch(self, count: int) -> Batch:
        pictures = np.empty((count, *self._architecture.crop), np.uint8)
        labels = np.zeros((count, MAX_BOXES, 5), np.float32)
        for picture, rows in zip(pictures, labels, strict=True):
            crop = self.crop()
            picture[:] = inputs.quantise(inputs.normalise(crop.picture))
            xyxy = np.vstack([crop.people, crop.ignored])
            if len(xyxy) > MAX_BOXES:  # the rest of a crowd is one ignore region
                rest = xyxy[MAX_BOXES - 1 :]
                xyxy = np.vstack([xyxy[: MAX_BOXES - 1], [*rest.min(0)[:2], *rest.max(0)[2:]]])
            rows[: len(xyxy), :4], rows[: len(xyxy), 4] = xyxy, Role.IGNORED
            rows[: min(len(crop.people), MAX_BOXES - 1), 4] = Role.PERSON
        return Batch(pictures, labels)

    def crop(self) -> Crop:
        """One view, or a mosaic of two."""
        rng, (height, width) = self._rng, self._architecture.crop
        if min(height, width) < _SMALLEST_MOSAIC or rng.chance(0.6):
            return self._view(height, width)
        if rng.chance(0.5):
            cut = int(height * rng.between(0.35, 0.65))
            axis, first, second = 0, self._view(cut, width), self._view(height - cut, width)
        else:
            cut = int(width * rng.between(0.35, 0.65))
            axis, first, second = 1, self._view(height, cut), self._view(height, width - cut)
        shift = np.tile((axis * cut, (1 - axis) * cut), 2)
        return Crop(
            np.concatenate([first.picture, second.picture], axis),
            np.vstack([first.people, second.people + shift]),
            np.vstack([first.ignored, second.ignored + shift]),
        )

    def _view(self, height: int, width: int) -> Crop:
        rng, nobody, kind = self._rng, boxes.as_boxes(), self._rng.random()
        if kind < 0.005:
            return Crop(photometric.lens_cap((height, width), rng), nobody, nobody)
        is_drawn = kind < 0.11
        if is_drawn:
            picture, people, ignored = scenery.room((height, width), rng), nobody, nobody
        else:
            picture, people, ignored = self._real(height, width, around_someone=kind > 0.3)
        if rng.chance(0.2):
            scenery.add_clutter(picture, people, rng)
        if rng.chance(0.6 if is_drawn else 0.2):
            self._paster.add_decoy(picture, people, self._any_size(picture, is_drawn))
        if rng.chance(0.85 if is_drawn else 0.2 if len(people) else 0.55):
            people = self._paster.add_people(picture, people, self._any_size(picture, is_drawn))
        if is_drawn:
            picture = photometric.retone(picture, rng)
        people, ignored = self._judged(people, ignored, width, height)
        smallest = boxes.sizes(people).max(axis=1).min(initial=100)
        picture = photometric.degrade(picture, smallest, rng)
        if rng.chance(0.05):
            scenery.add_lettering(picture, rng)
        return Crop(picture, people, ignored)

    def _real(self, height: int, width: int, around_someone: bool) -> Crop:
        rng = self._rng
        picture, people, ignored = self._cut(height, width, around_someone)
        if self._frames.band == "thermal":
            if rng.chance(0.07):  # what is warm in either scene shows in the brighter of the two
                other = self._cut(height, width, rng.chance(0.5))
                if abs(cv2.mean(picture)[0] - cv2.mean(other.picture)[0]) < 30:
                    picture = np.maximum(picture, other.picture)
                    people = np.vstack([people, other.people])
                    ignored = np.vstack([ignored, other.ignored])
            if rng.chance(0.12):
                photometric.cool_clothes(picture, people, rng)
        return Crop(photometric.retone(picture, rng), people, ignored)

    def _any_size(self, picture: Array, indoors: bool) -> float:
        largest = min(self._largest, 1.1 * max(picture.shape))
        smallest = max(
            1.4 * self._smallest, largest / (6 if indoors or self._rng.chance(0.4) else 30)
        )
        return self._rng.log_uniform(smallest, largest)

    def _cut(self, height: int, width: int, around_someone: bool) -> Crop:
        """Part of a frame: scaled, stretched, turned and perhaps mirrored."""
        rng = self._rng
        scene = self._frames.peopled(rng) if around_someone else self._frames.background(rng)
        extent = np.array(scene.octaves[0].shape[::-1])
        if around_someone and len(scene.people):
            x1, y1, x2, y2 = scene.people[rng.below(len(scene.people))].tolist()
            zoom = self._zoom_for(max(x2 - x1, y2 - y1))
            centre = (
                np.array([x1 + x2, y1 + y2]) / 2 + (rng.random(2) - 0.5) * (width, height) / zoom
            )
        else:
            filling = min(max(0.8 * width / extent[0], 0.8 * height / extent[1], 0.3), 1)
            zoom = rng.log_uniform(filling, self._architecture.max_enlargement)
            centre = rng.random(2) * extent
        angle, turn = 0.06 * rng.normal(), rng.random()
        if turn < 0.1:  # a camera on its side, or people who lie
            angle = math.copysign(math.pi / 2, angle) + 0.3 * rng.normal()
        elif turn < 0.14:
            angle = rng.between(-math.pi, math.pi)
        cos, sin, stretch = math.cos(angle), math.sin(angle), rng.log_uniform(0.84, 1.25)
        across = zoom * stretch * (1 if rng.chance(0.5) else -1)
        matrix = np.array([[cos * across, -sin * zoom], [sin * across, cos * zoom]])
        if rng.chance(0.9):  # stay inside the frame, so that its edge is the crop's
            room = np.minimum(np.abs(np.linalg.inv(matrix)) @ (width, height), extent) / 2
            centre = np.minimum(np.maximum(centre, room), extent - room)
        shift = (width / 2, height / 2) - matrix @ centre
        picture = _warped(scene, matrix, shift, zoom, (width, height))
        # A person fills the ellipse in their box, and an ignore region its corners too.
        people = _moved(scene.people, matrix, shift, norm=2)
        ignored = _moved(scene.ignored, matrix, shift, norm=1)
        if not scene.exhaustive:
            ignored = boxes.as_boxes((0, 0, width, height))
        return Crop(picture, people, ignored)

    def _zoom_for(self, size: float) -> float:
        """Often near the person's own size, and else to any that the network answers for."""
        rng, smallest = self._rng, 1.3 * self._smallest
        largest = min(self._largest, self._architecture.max_enlargement * size)
        wanted = size * math.exp(0.25 * rng.normal())
        if rng.chance(0.45) or not smallest <= wanted <= largest:
            wanted = rng.log_uniform(min(max(smallest, size / 4), 0.7 * largest), largest)
        if size > 100 and rng.chance(0.06):  # so close that only a part is in view
            wanted = min(self._largest * rng.between(1, 2), 4 * size)
        return wanted / size

    def _judged(
        self, people: Boxes, ignored: Boxes, width: int, height: int
    ) -> tuple[Boxes, Boxes]:
        """Cut to the crop. Those too small, too large or too far outside it are not insisted on."""
        shown, ignored = boxes.clip(people, width, height), boxes.clip(ignored, width, height)
        sides = boxes.sizes(shown)
        size = self._architecture.size_of(sides)
        visible = boxes.areas(shown) / np.maximum(boxes.areas(people), 1e-6)
        is_plain = (visible > _MIN_VISIBLE) | ((sides.min(1) > _ALWAYS_VISIBLE) & (visible > 0.15))
        wanted = is_plain & (size >= self._smallest) & (size <= self._largest)
        # Far too large is background: that person belongs to a coarser level.
        ignored = np.vstack([ignored, shown[~wanted & (size < 1.5 * self._largest)]])
        return shown[wanted], ignored[boxes.areas(ignored) > 0]


def _warped(scene: Scene, matrix: Array, shift: Array, zoom: float, size: tuple[int, int]) -> Array:
    source = scene.octaves[min(max(int(0.3 - math.log2(zoom)), 0), OCTAVES - 1)]
    scaled = matrix * np.divide(scene.octaves[0].shape, source.shape)[::-1]
    # OpenCV counts from the centres of pixels, and boxes from their corners.
    warp = np.column_stack([scaled, shift + scaled.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(source, warp, size, borderValue=cv2.mean(scene.octaves[-1]))


def _moved(xyxy: Boxes, matrix: Array, shift: Array, norm: int) -> Boxes:
    if not len(xyxy):
        return xyxy
    sizes = (boxes.sizes(xyxy) ** norm @ np.abs(matrix.T) ** norm) ** (1 / norm)
    return boxes.from_centres(boxes.centres(xyxy) @ matrix.T + shift, sizes)
