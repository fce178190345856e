"""An endless supply of small, heavily varied training pictures."""

import math
from collections import deque
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from pitviper import boxes
from pitviper.types import Array, Boxes
from pitviper_plugins.network import cameras, inputs, props
from pitviper_plugins.network.design import Design
from pitviper_plugins.network.dice import Dice
from pitviper_plugins.network.library import OCTAVES, Library, Scene

_MISTAKES, _BACKGROUNDS = 0.2, 0.13
"""The shares of pictures that revisit a false alarm, and that show any place at all."""
_REMEMBERED_MISTAKES = 3000
_LEAST_VISIBLE = 0.4


class Role(IntEnum):
    """What a box means to the loss."""

    NONE = 0
    PERSON = 1
    DOUBTFUL = 2
    """A person who is too small, too large or too far outside the picture to insist on."""
    IGNORED = 3


class Spot(NamedTuple):
    """A place in a scene, and how much it is enlarged."""

    scene: Scene
    zoom: float
    x: float
    y: float


class View(NamedTuple):
    """How a picture was cut from a scene."""

    spot: Spot
    matrix: Array
    shift: Array


class Lesson(NamedTuple):
    picture: Array
    xyxy: Boxes
    roles: Array
    exhaustive: bool
    view: View | None
    """None if the picture shows more than its scene."""


class Teacher:
    """Cuts lessons from a library, and returns to the places where the network went wrong."""

    def __init__(self, library: Library, design: Design, dice: Dice) -> None:
        self.library, self._dice = library, dice
        self._extras = props.Extras(library.band, dice)
        self._height, self._width = design.crop
        self._shortest, self._tallest = design.heights
        self._enlargement = design.enlargement
        self._mistakes: deque[Spot] = deque(maxlen=_REMEMBERED_MISTAKES)

    def lesson(self) -> Lesson:
        dice = self._dice
        kind = dice.random()
        if kind < 0.01:
            empty = cameras.lens_cap((self._height, self._width), dice)
            return self._finish(empty, boxes.as_boxes(), boxes.as_boxes(), True, None)
        if kind < _MISTAKES and self._mistakes:
            spot = self._old_mistake()
        else:
            spot = self._anywhere() if kind < _MISTAKES + _BACKGROUNDS else self._someone()
        picture, view = self._cut(spot)
        people, ignored = _moved(spot.scene.people, view), _moved(spot.scene.ignored, view)
        exhaustive = spot.scene.exhaustive
        overlaid = bool(self.library.cast) and dice.chance(0.15)
        cluttered = dice.chance(0.3)
        decoyed, peopled = exhaustive and dice.chance(0.3), dice.chance(0.45)
        if overlaid:  # what is warm in either scene shows in the brighter of the two
            other = self._someone() if dice.chance(0.5) else self._anywhere()
            overlay, second = self._cut(other)
            picture = np.maximum(picture, overlay)
            people = np.vstack([people, _moved(other.scene.people, second)])
            ignored = np.vstack([ignored, _moved(other.scene.ignored, second)])
            exhaustive &= other.scene.exhaustive
        picture = cameras.retone(picture, dice)
        if cluttered:
            props.add_clutter(picture, people, dice)
        if decoyed:
            self._extras.add_decoys(picture, people, self.library.cast, self._any_height())
        if peopled:
            people = self._extras.add_people(picture, people, self.library.cast, self._any_height())
        genuine = not (overlaid or cluttered or decoyed or peopled)
        return self._finish(picture, people, ignored, exhaustive, view if genuine else None)

    def note_mistake(self, lesson: Lesson, point: Array) -> None:
        """The network saw a person at this (x, y) of the lesson's picture, where none is."""
        if view := lesson.view:
            x, y = np.linalg.solve(view.matrix, point - view.shift).tolist()
            self._mistakes.append(view.spot._replace(x=x, y=y))

    def _any_height(self) -> float:
        return self._dice.factor(1.3 * self._shortest, 0.85 * self._tallest)

    def _someone(self) -> Spot:
        dice = self._dice
        if not (drawn := self.library.person(dice)):
            return self._anywhere()
        scene, (x1, y1, x2, y2) = drawn
        tallest = min(0.92 * self._tallest, self._enlargement * (y2 - y1))
        height = dice.factor(min(1.15 * self._shortest, tallest), tallest)
        if dice.chance(0.05):  # so close that limbs are the size of people
            height = tallest * dice.factor(1, 3)
        zoom = height / (y2 - y1)
        across = dice.between(-0.45, 0.45) * self._width
        down = dice.between(-0.5, 0.5) * max(self._height - height, 0.3 * self._height)
        return Spot(scene, zoom, (x1 + x2) / 2 + across / zoom, (y1 + y2) / 2 + down / zoom)

    def _anywhere(self) -> Spot:
        dice = self._dice
        scene = self.library.background(dice)
        height, width = scene.octaves[0].shape
        x, y = dice.between(0, width), dice.between(0.1, 0.9) * height
        return Spot(scene, dice.factor(0.22, 2.2), x, y)

    def _old_mistake(self) -> Spot:
        dice = self._dice
        scene, zoom, x, y = self._mistakes[dice.integers(len(self._mistakes))]
        x += dice.between(-0.3, 0.3) * self._width / zoom
        y += dice.between(-0.25, 0.25) * self._height / zoom
        return Spot(scene, min(max(zoom * dice.factor(0.85, 1.18), 0.1), 2.2), x, y)

    def _cut(self, spot: Spot) -> tuple[Array, View]:
        """The picture around a spot: stretched, tilted and perhaps mirrored."""
        dice = self._dice
        scene, zoom, x, y = spot
        height, width = scene.octaves[0].shape
        across = zoom * dice.factor(0.82, 1.3)
        if dice.chance(0.85):  # stay inside the frame, so that its edge is the picture's
            x_room = min(self._width / across, width) / 2
            y_room = min(self._height / zoom, height) / 2
            x, y = min(max(x, x_room), width - x_room), min(max(y, y_room), height - y_room)
        if dice.chance(0.5):
            across = -across
        tilt, shear = 0.06 * dice.normal(), 0.03 * dice.normal()
        matrix = np.array([[across, (tilt + shear) * zoom], [-tilt * across, zoom]])
        shift = (self._width / 2, self._height / 2) - matrix @ (x, y)
        octave = min(max(int(0.45 - math.log2(zoom)), 0), OCTAVES - 1)
        source = scene.octaves[octave]
        scaled = matrix * (width / source.shape[1], height / source.shape[0])
        # OpenCV counts from the centres of pixels, and boxes from their corners.
        warp = np.column_stack([scaled, shift + scaled.sum(axis=1) / 2 - 0.5])
        size, beyond = (self._width, self._height), (float(scene.octaves[-1][0, 0]),)
        return cv2.warpAffine(source, warp, size, borderValue=beyond), View(spot, matrix, shift)

    def _finish(
        self, picture: Array, people: Boxes, ignored: Boxes, exhaustive: bool, view: View | None
    ) -> Lesson:
        everyone = np.vstack([people, ignored])
        shown = boxes.clip(everyone, self._width, self._height)
        visible = boxes.areas(shown) / np.maximum(boxes.areas(everyone), 1e-6)
        heights = boxes.heights(everyone)
        # Far too tall is background: that person belongs to a coarser level.
        roles = np.where(heights < 1.35 * self._tallest, Role.DOUBTFUL.value, Role.NONE.value)
        in_range = (heights >= self._shortest) & (heights <= self._tallest)
        roles[in_range & (visible > _LEAST_VISIBLE)] = Role.PERSON.value
        roles[len(people) :] = Role.IGNORED.value
        kept = (visible > 0) & (roles != Role.NONE.value)
        picture = inputs.normalise(cameras.degrade(picture, self._dice))
        return Lesson(picture, shown[kept], roles[kept], exhaustive, view)


def _moved(xyxy: Boxes, view: View) -> Boxes:
    if not len(xyxy):
        return xyxy
    centres = boxes.centres(xyxy) @ view.matrix.T + view.shift
    return boxes.from_centres(centres, boxes.sizes(xyxy) * np.abs(view.matrix.diagonal()))
