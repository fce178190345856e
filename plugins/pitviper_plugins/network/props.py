"""Adding things to a training picture: people, and shapes that are not people.

A few hundred frames from one camera show people against few backgrounds, and little else that is
warm. Without these, a network learns that whatever is bright and upright is a person.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pitviper import boxes
from pitviper.types import Array, Band, Boxes
from pitviper_plugins.network.dice import Dice
from pitviper_plugins.network.inputs import shrink
from pitviper_plugins.network.sprites import Shape, Wardrobe, decoy, mannequin

_SHORTEST_CUTOUT = 56
_FAINTEST_CUTOUT = 25
_ENLARGEMENT = 1.3
"""Enlarged further, a cutout is a blob. Pasted as a person, it would teach that blobs are."""
_MOST_HIDDEN, _MOST_HIDDEN_BY_A_DECOY = 0.55, 0.25
_SUNLIT = 0.25
"""The share of drawn thermal sprites that are no warmer than their surroundings."""


class Cutout(NamedTuple):
    """A person lifted from a thermal frame."""

    warmth: Array
    """About 1 on the warmer parts of the body."""
    opacity: Array


def cutouts(picture: Array, people: Boxes) -> list[Cutout]:
    """Those who stand alone and are warm from head to foot, so a threshold outlines them."""
    alone = boxes.overlaps(people, people, "first").sum(axis=1) < 1.05
    found = []
    for x1, y1, x2, y2 in people[alone].round().clip(0).astype(int).tolist():
        patch = picture[y1:y2, x1:x2]
        if patch.shape[0] < _SHORTEST_CUTOUT or patch.shape[1] < 10:
            continue
        rim = np.concatenate([patch[0], patch[:, 0], patch[:, -1]])
        behind, body = float(np.percentile(rim, 70)), float(np.percentile(patch, 85))
        if body - behind < _FAINTEST_CUTOUT:
            continue
        warmth = patch.astype(np.float32)
        opacity = (((warmth - behind) / (body - behind) - 0.12) / 0.2).clip(0, 1)
        if 0.25 < opacity.mean() < 0.7 and _is_whole((opacity > 0.5).view(np.uint8)):
            found.append(Cutout(warmth / body, opacity))
    return found


def _is_whole(mask: Array) -> bool:
    """Whether it is one piece from head to foot, and narrow at the head."""
    pieces = cv2.connectedComponentsWithStats(mask)[2][1:]
    *_, height, area = max(pieces.tolist(), key=lambda piece: piece[4], default=[0, 0])
    head = mask[: len(mask) // 10]
    return bool(area > 0.9 * mask.sum() and height > 0.85 * len(mask) and head.mean() < 0.45)


class Extras:
    """Pastes people, and decoys in just the same way, into float pictures."""

    def __init__(self, band: Band, dice: Dice) -> None:
        self._band, self._dice, self._wardrobe = band, dice, Wardrobe(dice)

    def add_people(
        self, picture: Array, people: Boxes, cast: Sequence[Cutout], height: float
    ) -> Boxes:
        """Up to three side by side, cut out or drawn. Returns everyone's boxes."""
        real = cast if self._dice.chance(0.5) else ()
        for sprite, box in self._group(picture, mannequin, real, height, spacing=1):
            if not (boxes.overlaps(people, box, "first") > _MOST_HIDDEN).any():
                _paste(picture, sprite, box)
                people = np.vstack([people, box])
        return people

    def add_decoys(
        self, picture: Array, people: Boxes, cast: Sequence[Cutout], height: float
    ) -> None:
        """Up to three drawn shapes, or people who were cut out and are now upside down."""
        real = cast if self._dice.chance(0.2) else ()
        for sprite, box in self._group(picture, decoy, real, height, spacing=2):
            if not (boxes.overlaps(people, box, "first") > _MOST_HIDDEN_BY_A_DECOY).any():
                _paste(picture, sprite[::-1] if real else sprite, box)

    def _group(
        self, picture: Array, shape: Shape, cast: Sequence[Cutout], height: float, spacing: float
    ) -> Iterator[tuple[Array, Boxes]]:
        """Sprites from the cast, or else of this shape, each at its size and with its place."""
        dice, (rows, columns) = self._dice, picture.shape
        x, y = dice.between(0, columns), dice.between(0.25, 0.75) * rows
        heading = spacing if x < columns / 2 else -spacing
        behind = cv2.mean(picture)[0]
        skin = min(behind + dice.between(30, 220), 300)
        is_warm = self._band == "thermal" and not dice.chance(_SUNLIT)
        blur = dice.between(0.4, 1.1) if self._band == "thermal" else dice.between(0.3, 0.8)
        for _ in range(dice.integers(1, 4)):
            tall = int(height * dice.between(0.88, 1.12))
            if cast:
                sprite = self._cut_out(cast, tall, skin)
            elif is_warm:
                sprite = self._wardrobe.warm(shape, behind, skin)
            else:
                sprite = self._wardrobe.lit(shape, behind)
            aspect = sprite.shape[1] / len(sprite) * dice.factor(0.85, 1.3 if cast else 1.15)
            wide = max(int(tall * aspect), 2)
            sprite = shrink(sprite, (wide, tall))
            if not cast:
                sprite = cv2.GaussianBlur(sprite, (5, 5), blur, borderType=cv2.BORDER_CONSTANT)
            box = boxes.from_xywh((int(x - wide / 2), int(y - tall / 2), wide, tall))
            yield sprite[:, :: -1 if dice.chance(0.5) else 1], box
            # From a raised camera, people also stand above one another.
            x += heading * dice.between(0.12, 0.5) * height
            y += dice.normal() * height * (0.5 if dice.chance(0.25) else 0.1)

    def _cut_out(self, cast: Sequence[Cutout], height: int, skin: float) -> Array:
        dice = self._dice
        drawn = [cast[index] for index in dice.integers(len(cast), size=8)]
        warmth, opacity = max(drawn, key=lambda one: min(len(one.warmth) * _ENLARGEMENT, height))
        body = warmth ** dice.factor(0.15, 1) * (skin * dice.between(0.85, 1.15))
        return cv2.merge([body * opacity, opacity])


def _paste(picture: Array, sprite: Array, box: Boxes) -> None:
    left, top = box[0, :2].astype(int).tolist()
    x1, y1, x2, y2 = boxes.clip(box, *picture.shape[::-1])[0].astype(int).tolist()
    if x1 < x2 and y1 < y2:
        shown = sprite[y1 - top : y2 - top, x1 - left : x2 - left]
        picture[y1:y2, x1:x2] = picture[y1:y2, x1:x2] * (1 - shown[..., 1]) + shown[..., 0]


def add_clutter(picture: Array, people: Boxes, dice: Dice) -> None:
    """Draw blobs, rings, bars and shards on a float picture. They may hide people's legs."""
    mask = np.zeros(picture.shape, np.uint8)
    for _ in range(dice.integers(1, 5)):
        centre = dice.random(2) * picture.shape[::-1]
        reach = np.array([dice.factor(2, 25), dice.factor(4, 50)])
        opacity, kind = (dice.between(100, 255),), dice.random()
        if kind < 0.35:
            outline = (centre.tolist(), (2 * reach).tolist(), dice.normal() * 30)
            cv2.ellipse(mask, outline, opacity, cv2.FILLED if kind < 0.25 else 2)
        else:
            shard = dice.normal(size=(dice.integers(3, 8), 2))
            corners = shard if kind < 0.65 else np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
            cv2.fillPoly(mask, [(centre + 0.7 * reach * corners).astype(np.int32)], opacity)
    for x1, y1, x2, y2 in people.clip(0).astype(int).tolist():
        mask[y1 : y1 + int(0.7 * (y2 - y1)), x1:x2] = 0
    picture += cv2.blur(mask, (2, 2)) * np.float32(1 / 255) * (dice.between(0, 330) - picture)
