"""Adding things to a training picture: people from other frames, and shapes that are not people.

A few hundred frames from one camera show people against few backgrounds, and little else that is
warm. Without these, a network learns that whatever is bright and upright is a person.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pitviper import boxes
from pitviper.types import Array, Boxes
from pitviper_plugins.network.dice import Dice
from pitviper_plugins.network.inputs import shrink

_SHORTEST_CUTOUT = 45
_FAINTEST_CUTOUT = 25
_MOST_HIDDEN = 0.55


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
        if 0.25 < opacity.mean() < 0.7 and (opacity.max(axis=1) > 0.9).mean() > 0.8:
            found.append(Cutout(warmth / body, opacity))
    return found


def add_group(
    picture: Array, people: Boxes, cast: Sequence[Cutout], height: float, dice: Dice
) -> Boxes:
    """Paste up to three people side by side into a float picture. Returns everyone's boxes."""
    rows, columns = picture.shape
    x, y = dice.between(0, columns), dice.between(0.25, 0.75) * rows
    heading = 1 if x < columns / 2 else -1
    level = min(cv2.mean(picture)[0] + dice.between(30, 220), 300)
    for _ in range(dice.integers(1, 4)):
        cutout = cast[int(dice.integers(len(cast)))]
        tall = int(height * dice.between(0.88, 1.12))
        aspect = cutout.warmth.shape[1] / cutout.warmth.shape[0]
        wide = max(int(tall * aspect * dice.factor(0.85, 1.3)), 2)
        left, top = int(x - wide / 2), int(y - tall / 2)
        box = boxes.from_xywh((left, top, wide, tall))
        # From a raised camera, people also stand above one another.
        x += heading * dice.between(0.12, 0.5) * height
        y += dice.normal() * height * (0.5 if dice.chance(0.25) else 0.1)
        x1, y1, x2, y2 = (int(edge) for edge in boxes.clip(box, columns, rows)[0])
        if x2 <= x1 or y2 <= y1 or (boxes.overlaps(people, box, "first") > _MOST_HIDDEN).any():
            continue
        facing = -1 if dice.chance(0.5) else 1
        warmth, opacity = (
            shrink(plane, (wide, tall))[:, ::facing][y1 - top : y2 - top, x1 - left : x2 - left]
            for plane in cutout
        )
        body = warmth ** dice.factor(0.15, 1) * (level * dice.between(0.85, 1.15))
        picture[y1:y2, x1:x2] += opacity * (body - picture[y1:y2, x1:x2])
        people = np.vstack([people, box])
    return people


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
