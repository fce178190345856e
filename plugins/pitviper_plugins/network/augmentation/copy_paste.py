"""Copy-paste augmentation: people, and things that are not people, pasted in just the same way.

A few hundred frames from one camera show people against few backgrounds, and little else that is
warm. Without these, a network learns that whatever is bright and upright is a person.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pitviper import boxes
from pitviper.types import Array, Band, Boxes
from pitviper_plugins.network.augmentation import bodies, sprites
from pitviper_plugins.network.augmentation.rng import Rng
from pitviper_plugins.network.inputs import shrink

_SHORTEST_CUTOUT = 48
_FAINTEST_CUTOUT = 25
_ENLARGEMENT = 1.5
"""Enlarged further, a cutout is a blob. Pasted as a person, it would teach that blobs are."""
_MAX_HIDDEN, _MAX_HIDDEN_BY_A_DECOY = 0.55, 0.25
_SUNLIT = 0.15
"""The share of drawn thermal sprites that are no warmer than their surroundings."""
_SMALLEST_POSED = 26
"""Smaller than this, someone who crouches looks like any blob, and so does an animal."""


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


class Paster:
    """Pastes sprites into 8-bit pictures."""

    def __init__(self, band: Band, cast: Sequence[Cutout], rng: Rng) -> None:
        self._band, self._cast, self._rng = band, cast, rng

    def add_people(self, picture: Array, people: Boxes, size: float) -> Boxes:
        """Up to three side by side, cut out or drawn. Returns everyone's boxes."""
        rng = self._rng
        x, y = self._place(picture, size)
        heading = 1 if x < picture.shape[1] / 2 else -1
        is_real, upright = self._cast and rng.chance(0.4), size < _SMALLEST_POSED or rng.chance(0.2)
        for _ in range(1 if rng.chance(0.6) else 2 + rng.below(2)):
            own_size = size * rng.between(0.85, 1.15)
            behind, skin = self._levels(picture, x, y, own_size)
            if is_real:
                sprite = self._cut_out(own_size, skin, upright)
            else:
                body = bodies.person(rng, upright)
                sprite = sprites.draw_body(*body, self._outfit(behind, skin), own_size, rng)
            if own_size > 50 and rng.chance(0.15):
                sprite = self._partly_hidden(sprite)
            box = self._paste(picture, sprite, (x, y), own_size, people, _MAX_HIDDEN)
            people = np.vstack([people, box])
            # From a raised camera, people also stand above one another.
            x += heading * rng.between(0.15, 0.55 if upright else 0.9) * size
            y += rng.normal() * size * (0.5 if rng.chance(0.25) else 0.1)
        return people

    def add_decoy(self, picture: Array, people: Boxes, size: float) -> None:
        """An animal, a bird or a drawn shape."""
        rng = self._rng
        x, y = self._place(picture, size)
        outfit, kind = self._outfit(*self._levels(picture, x, y, size)), rng.random()
        if kind < 0.4 and size > _SMALLEST_POSED:
            sprite = sprites.draw_body(*bodies.quadruped(rng), outfit, size, rng)
        elif kind < 0.5:
            sprite = sprites.draw_body(*bodies.flier(rng), outfit, size, rng)
        else:
            sprite = sprites.draw_decoy(outfit, rng)
        self._paste(picture, sprite, (x, y), size, people, _MAX_HIDDEN_BY_A_DECOY)

    def _place(self, picture: Array, size: float) -> list[float]:
        """For the centre of something of this size, which the edge may cut into."""
        margins = [(min(0.25 * size, side / 2), side) for side in picture.shape[::-1]]
        return [self._rng.between(margin, side - margin) for margin, side in margins]

    def _levels(self, picture: Array, x: float, y: float, size: float) -> tuple[float, float]:
        """The level of the picture around a place, and one for skin that stands out from it."""
        corners = (x - size / 2, y - size / 2, x + size / 2, y + size / 2)
        x1, y1, x2, y2 = (max(int(value), 0) for value in corners)
        patch = picture[y1:y2:4, x1:x2:4]
        behind = float(patch.mean()) if patch.size else 128.0
        skin = min(behind + self._rng.between(35, 220), 280)
        return behind, skin if behind < 205 else behind - self._rng.between(50, 170)

    def _outfit(self, behind: float, skin: float) -> sprites.Outfit:
        if self._band == "thermal" and not self._rng.chance(_SUNLIT):
            return sprites.warm(behind, skin, self._rng)
        return sprites.lit(behind, self._rng)

    def _cut_out(self, size: float, skin: float, upright: bool) -> Array:
        rng = self._rng
        drawn = [self._cast[rng.below(len(self._cast))] for _ in range(8)]
        warmth, opacity = max(drawn, key=lambda one: min(len(one.warmth) * _ENLARGEMENT, size))
        body = warmth ** rng.log_uniform(0.3, 1.3) * (skin * rng.between(0.85, 1.1))
        sprite = cv2.merge([body * opacity, opacity])
        height, width = opacity.shape
        if upright or rng.chance(0.3):
            return sprite
        # Laid down in any direction, and foreshortened.
        side = int(np.hypot(height, width))
        warp = cv2.getRotationMatrix2D((width / 2, height / 2), rng.between(30, 330), 1)
        warp[:, 2] += ((side - width) / 2, (side - height) / 2)
        warp[1] *= rng.between(0.65, 1)
        return cv2.warpAffine(sprite, warp, (side, side))

    def _partly_hidden(self, sprite: Array) -> Array:
        """Behind a desk, a wall or a door."""
        rng, (height, width) = self._rng, sprite.shape[:2]
        if rng.chance(0.7):
            return sprite[: max(int(height * rng.between(0.4, 0.85)), 2)]
        return sprite[:, : max(int(width * rng.between(0.6, 0.85)), 2)]

    def _paste(
        self,
        picture: Array,
        sprite: Array,
        centre: tuple[float, float],
        size: float,
        people: Boxes,
        max_hidden: float,
    ) -> Boxes:
        """Returns the sprite's box, or none if it would hide too much of someone."""
        rng = self._rng
        left, top, width, height = cv2.boundingRect((sprite[..., 1] > 0.5).view(np.uint8))
        if not width:
            return boxes.as_boxes()
        sprite, zoom = sprite[top : top + height, left : left + width], size / max(width, height)
        width = max(int(width * zoom * rng.log_uniform(0.88, 1.18)), 3)
        height = max(int(height * zoom), 3)
        left, top = int(centre[0] - width / 2), int(centre[1] - height / 2)
        box = boxes.as_boxes((left, top, left + width, top + height))
        if len(people) and (boxes.overlaps(people, box, "first") > max_hidden).any():
            return boxes.as_boxes()
        sprite = shrink(cv2.flip(sprite, 1) if rng.chance(0.5) else sprite, (width, height))
        margin = 2  # for the blur
        left, top = left - margin, top - margin
        sprite = cv2.copyMakeBorder(sprite, *[margin] * 4, cv2.BORDER_CONSTANT)
        sprite = cv2.GaussianBlur(sprite, (5, 5), rng.between(0.4, min(0.7 + size / 100, 1.5)))
        shown = sprite[max(-top, 0) :, max(-left, 0) :]
        under = picture[max(top, 0) :, max(left, 0) :][: shown.shape[0], : shown.shape[1]]
        shown = shown[: under.shape[0], : under.shape[1]]
        under[:] = (under * (1 - shown[..., 1]) + shown[..., 0]).clip(0, 255)
        # People draw boxes a little outside the outline.
        return box + np.array((-1, -1, 1, 1)) * (0.3 + size * rng.between(0, 0.025))
