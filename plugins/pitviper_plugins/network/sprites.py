"""Drawn people, and drawn things that are not people but are shaded just like them.

They show a network more shapes than a few hundred frames do, and that it is the shape that counts.
"""

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from pitviper.types import Array
from pitviper_plugins.figure import PARTS, Manner, draw_limb, extent, figure
from pitviper_plugins.network.dice import Dice

ROWS = 128
_KEPT = 4000
_FOLDS_SIDE = 512

Shape = Callable[[Dice], Array]
"""Makes an outline of `ROWS` rows: 0 outside it, and inside a number for each of `PARTS`."""


def mannequin(dice: Dice) -> Array:
    riding = dice.chance(0.18)
    left, right = (dice.between(0.6, 2.3) * dice.chance(0.35) for _ in range(2))
    manner = Manner(
        girth=dice.between(0.9, 1.4),
        head=dice.between(1, 1.3),
        legs=dice.between(0.85, 1.25),
        hair=0.06 * dice.chance(0.3),
        hem=dice.between(0.3, 0.5) if dice.chance(0.35) and not riding else 0.54,
        stride=dice.between(0, 1.15) if dice.chance(0.75) else 0.1,
        stance=dice.between(-0.015, 0.015) + 0.035 * riding,
        lean=dice.between(0, 0.5) if riding else 0.05 * dice.normal(),
        riding=riding,
        forearms=(left, right),
        pack=dice.between(0.04, 0.06) * dice.chance(0.25),
    )
    pitch = dice.between(0, 0.7) if dice.chance(0.5) else 0.05
    phase, heading = dice.random(2) * 2 * math.pi
    limbs, parts = figure(phase, heading, math.tan(pitch), manner)
    limbs[..., 1] *= -math.cos(pitch)
    x1, y1, x2, y2 = extent(limbs)
    zoom = ROWS / (y2 - y1)
    outline = np.zeros((ROWS, math.ceil((x2 - x1) * zoom)), np.uint8)
    for limb, part in zip((limbs - (x1, y1, 0)) * zoom, parts, strict=True):
        draw_limb(outline, limb, (1 + PARTS.index(part),))
    y, x = np.indices(outline.shape, np.float32)
    creases = x + 1.3 * _ripples(outline.shape, 12, dice), y + 0.8 * _ripples(x.shape, 12, dice)
    return cv2.remap(outline, *creases, cv2.INTER_NEAREST)


def decoy(dice: Dice) -> Array:
    """Something upright and of a person's size: a lamp, a post, a bush or a palm."""
    shape = ROWS, int(ROWS * dice.factor(0.22, 0.9))
    y, x = np.linspace(0, 1, ROWS)[:, None], np.linspace(-1, 1, shape[1])
    count = int(dice.integers(3, 9))
    knots, widths = np.sort([0, *dice.random(count - 2), 1]), 0.08 + 0.9 * dice.random(count)
    if dice.chance(0.4):  # on a stem
        widths[-2:] = dice.between(0.06, 0.25)
    if dice.chance(0.5):  # pointed
        widths[0] = 0.05
    spine = np.interp(y, knots, dice.normal(size=count) * 0.25 * dice.chance(0.5))
    inside = np.interp(y, knots, 0.9 * widths / widths.max()) - np.abs(x - spine)
    for grain in (32, 12, 4) if dice.chance(0.65) else ():
        inside += dice.between(0, 0.25) * _ripples(shape, grain, dice)
    seams = np.sort(dice.random(dice.integers(4)))
    zones = np.digitize(y + 0.08 * _ripples(shape, 24, dice), seams)
    parts = dice.integers(1, len(PARTS) + 1, 4, np.uint8)[zones]
    return parts * ((inside > 0) & (x**6 + (2 * y - 1) ** 8 < 1))


class Wardrobe:
    """Shades outlines afresh each time. The outlines are kept, as they are slow to draw."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._outlines: dict[tuple[Shape, int], Array] = {}

    def warm(self, shape: Shape, behind: float, skin: float) -> Array:
        """A sprite that glows up to the level `skin`, against the level `behind`."""
        between = self._dice.between
        hair, coat, legs = between(0.5, 1), between(0.25, 1), between(0.55, 1)
        sleeve, shin = min(coat * between(1, 1.3), 1), legs * between(0.75, 1)
        warmth = np.array(
            [1.05, hair, coat, sleeve, legs, shin, between(0.3, 0.9), between(0, 0.6)]
        )
        warmth **= 0.2 if self._dice.chance(0.3) else 1
        glow = skin - behind
        return self._shaded(shape, behind + glow * warmth, abs(glow) * between(0.02, 0.16))

    def lit(self, shape: Shape, behind: float) -> Array:
        """A sprite of any shades, as in a photograph, or in the thermal band under the sun."""
        dice = self._dice
        white = max(behind * dice.between(1.2, 2.4), 40)
        hair, coat, legs, shoe, bag = white * dice.random(5) ** 1.8 * (0.5, 1, 0.8, 1, 1)
        skin, sleeve = white * dice.between(0.4, 0.8), coat * dice.between(0.75, 1.2)
        shades = [skin, hair, coat, sleeve, legs, legs if dice.chance(0.85) else skin, shoe, bag]
        return self._shaded(shape, np.array(shades), white * dice.between(0.01, 0.08))

    def _shaded(self, shape: Shape, shades: Array, roughness: float) -> Array:
        """(H, W, 2): the shade times the opacity, and the opacity."""
        dice = self._dice
        if (key := (shape, int(dice.integers(_KEPT)))) not in self._outlines:
            self._outlines[key] = shape(dice)
        outline = self._outlines[key]
        table = np.zeros(256, np.float32)
        table[1 : 1 + len(PARTS)] = shades
        top, left = (int(dice.between(0, _FOLDS_SIDE - side)) for side in outline.shape)
        folds = _folds()[top : top + ROWS, left : left + outline.shape[1]]
        opacity = (outline > 0).astype(np.float32)
        return cv2.merge([(cv2.LUT(outline, table) + float(roughness) * folds) * opacity, opacity])


def _ripples(shape: tuple[int, ...], grain: int, dice: Dice) -> Array:
    """Smooth noise that changes over about `grain` pixels."""
    coarse = dice.standard_normal([side // grain + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


@cache
def _folds() -> Array:
    dice, shape = Dice(0), (_FOLDS_SIDE, _FOLDS_SIDE)
    layers = [
        depth * _ripples(shape, grain, dice) for grain, depth in ((4, 0.3), (10, 0.5), (30, 0.75))
    ]
    return np.sum(layers, axis=0)
