"""Drawn surroundings: rooms, clutter and lettering, which the training frames have little of."""

import cv2
import numpy as np

from pitviper.types import Array, Boxes
from pitviper_plugins.network.augmentation.noise import ripples
from pitviper_plugins.network.augmentation.rng import Rng

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_LETTERS = np.array(list("0123456789012345.:-/ CFILRHTMAXimnax"))


def room(shape: tuple[int, int], rng: Rng) -> Array:
    """Walls and furniture of nearly one temperature, and a few things that are warm or cold."""
    level, spread = rng.between(15, 130), rng.log_uniform(3, 28)
    picture = np.full(shape, level, np.uint8)
    slant = 0.3 * rng.normal(size=2) * rng.chance(0.7)
    skew = np.array([(1, slant[0]), (0.2 * slant[1], 1)])
    count = rng.below(22)
    for position in range(count):
        reach = np.array([rng.log_uniform(6, 150), rng.log_uniform(6, 150)])
        reach *= 1.2 - position / count
        is_hot = reach.max() < 60 and rng.chance(0.2)
        shade = rng.between(level, 270) if is_hot else level + spread * rng.normal()
        centre = rng.random(2) * shape[::-1]
        corners = (centre + (_SQUARE + 0.06 * rng.normal(size=(4, 2))) * reach @ skew).astype(
            np.int32
        )
        style = rng.random()
        if style < 0.6:
            cv2.fillConvexPoly(picture, corners, (shade,))
        elif style < 0.75:
            cv2.ellipse(picture, (centre.tolist(), reach.tolist(), 30 * rng.normal()), (shade,), -1)
        else:  # a frame, shelves, or the legs of a table
            cv2.polylines(picture, [corners], style < 0.87, (shade,), 1 + rng.below(6))
    picture = cv2.GaussianBlur(picture, (7, 7), rng.between(0.6, 2.5))
    texture = ripples(shape, 128, rng) + 0.4 * ripples(shape, rng.log_uniform(8, 64), rng)
    return cv2.addWeighted(picture, 1, texture, spread * rng.between(0.1, 0.7), 0, dtype=cv2.CV_8U)


def add_clutter(picture: Array, people: Boxes, rng: Rng) -> None:
    """Draw blobs, rings, bars and shards. They may hide people's legs."""
    mask = np.zeros(picture.shape, np.uint8)
    for _ in range(1 + rng.below(6)):
        centre = rng.random(2) * picture.shape[::-1]
        reach = np.array([rng.log_uniform(2, 40), rng.log_uniform(4, 60)])
        opacity, kind = (rng.between(100, 255),), rng.random()
        if kind < 0.35:
            outline = (centre.tolist(), (2 * reach).tolist(), rng.normal() * 30)
            cv2.ellipse(mask, outline, opacity, cv2.FILLED if kind < 0.25 else 2)
        else:
            corners = rng.normal(size=(3 + rng.below(5), 2)) if kind < 0.65 else _SQUARE
            cv2.fillPoly(mask, [(centre + 0.7 * reach * corners).astype(np.int32)], opacity)
    for x1, y1, x2, y2 in people.clip(0).astype(int).tolist():
        mask[y1 : y1 + int(0.7 * (y2 - y1)), x1:x2] = 0
    mask = cv2.blur(mask, (2, 2))
    paint = cv2.convertScaleAbs(mask, alpha=min(rng.between(0, 1.3), 1))
    cv2.add(cv2.multiply(picture, ~mask, scale=1 / 255), paint, picture)


def add_lettering(picture: Array, rng: Rng) -> None:
    """Burn in what cameras do: readings, a logo, a reticle."""
    height, width = picture.shape
    ink = (255 if rng.chance(0.8) else 0,)
    for _ in range(1 + rng.below(3)):
        text = "".join(rng.choice(_LETTERS, 1 + rng.below(9)))
        place, scale = (rng.below(width), rng.below(height)), rng.log_uniform(0.35, 1.2)
        cv2.putText(
            picture, text, place, 2 * rng.below(2), scale, ink, 1 + rng.below(2), cv2.LINE_AA
        )
    if rng.chance(0.5):
        place = rng.below(width), rng.below(height)
        cv2.drawMarker(picture, place, ink, rng.below(5), 10 + rng.below(30), 1 + rng.below(2))
