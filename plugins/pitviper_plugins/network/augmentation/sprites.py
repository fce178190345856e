"""Drawn people, and drawn things that are not people but are shaded just like them.

They show a network poses that no training frame has, and that it is the shape that counts.
A sprite is (H, W, 2): its shade times its opacity, and its opacity.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array
from pitviper_plugins.network.augmentation.bodies import Part
from pitviper_plugins.network.augmentation.noise import ripples
from pitviper_plugins.network.augmentation.rasterising import rasterise
from pitviper_plugins.network.augmentation.rng import Rng

_DRAWN_SIZES = (48, 176)
"""Smaller ones are drawn at the first size and reduced, and larger ones at the second."""


class Outfit(NamedTuple):
    shades: Array
    """For each `Part`."""
    roughness: float
    edge: float
    """The shade that a surface tends to as it turns away."""


def warm(behind: float, skin: float, rng: Rng) -> Outfit:
    """Glowing up to the level `skin`, against the level `behind`."""
    between = rng.between
    coat = between(-0.15, 0.35) if rng.chance(0.2) else between(0.35, 0.9)
    legs, sleeve = between(0.3, 0.9), coat + between(-0.1, 0.15)
    forearm = between(0.85, 1) if rng.chance(0.4) else sleeve
    shin = between(0.8, 1) if rng.chance(0.25) else legs * between(0.7, 1.05)
    hair, hand, shoe, bag = (
        between(0.3, 0.95),
        between(0.6, 1),
        between(0.2, 0.9),
        between(-0.1, 0.4),
    )
    warmth = np.array([1, hair, coat, sleeve, forearm, hand, legs, shin, shoe, bag])
    if rng.chance(0.2):  # in a cold place, clothes differ little from skin
        warmth = 1 - (1 - warmth) * between(0.1, 0.5)
    glow = skin - behind
    return Outfit(behind + glow * warmth, abs(glow) * between(0.02, 0.13), behind)


def lit(behind: float, rng: Rng) -> Outfit:
    """Any shades, as in a photograph, or in the thermal band under the sun."""
    white = min(max(behind * rng.between(1.2, 2.4), 70), 255)
    hair, coat, legs, shoe, bag = white * rng.random(5) ** 1.8 * (0.5, 1, 0.8, 1, 1)
    skin, sleeve = white * rng.between(0.4, 0.8), coat * rng.between(0.75, 1.2)
    forearm, shin = (skin if rng.chance(0.2) else cloth for cloth in (sleeve, legs))
    shades = np.array([skin, hair, coat, sleeve, forearm, skin, legs, shin, shoe, bag])
    return Outfit(shades, white * rng.between(0.01, 0.07), 0)


def draw_body(limbs: Array, parts: Array, outfit: Outfit, size: float, rng: Rng) -> Array:
    """A sprite whose longer side is near `size`, where that is quick to draw."""
    low = (limbs[..., :2] - limbs[..., 3:]).min(axis=(0, 1))
    extent = (limbs[..., :2] + limbs[..., 3:]).max(axis=(0, 1)) - low
    side = min(max(1.3 * size, _DRAWN_SIZES[0]), _DRAWN_SIZES[1])
    zoom = side / extent.max()
    width, height = np.ceil(extent * zoom).astype(int).tolist()
    ends = outfit.shades[parts, None] + outfit.roughness * rng.normal(size=(len(parts), 2)) / 2
    depths = outfit.roughness * np.where((parts == Part.FACE) | (parts == Part.HAND), 0.35, 1)
    folds = np.ascontiguousarray(ripples((128, 128), zoom * rng.log_uniform(0.03, 0.1), rng))
    placed = (limbs - (*low, 0, 0)) * zoom
    drawn = rasterise(placed, np.column_stack([ends, depths]), folds, height, width)
    opacity, shade, facing = cv2.split(drawn)
    shade += (outfit.edge - shade) * (1 - facing) * rng.between(0, 0.55)
    shade += outfit.roughness * ripples(shade.shape, zoom * 0.12, rng)
    return _creased(cv2.merge([shade * opacity, opacity]), zoom, rng)


def draw_decoy(outfit: Outfit, rng: Rng) -> Array:
    """Something of a person's size: a lamp, a post, a bush, a palm or a heap."""
    rows = 96
    shape = rows, int(rows * rng.log_uniform(0.22, 1))
    y, x = np.linspace(0, 1, rows)[:, None], np.linspace(-1, 1, shape[1])
    count = 3 + rng.below(6)
    knots, widths = np.sort([0, *rng.random(count - 2), 1]), 0.08 + 0.9 * rng.random(count)
    if rng.chance(0.4):  # on a stem
        widths[-2:] = rng.between(0.06, 0.25)
    if rng.chance(0.5):  # pointed
        widths[0] = 0.05
    spine = np.interp(y, knots, rng.normal(size=count) * 0.25 * rng.chance(0.5))
    inside = np.interp(y, knots, 0.9 * widths / widths.max()) - np.abs(x - spine)
    for wavelength in (32, 8, 4) if rng.chance(0.65) else ():
        inside += rng.between(0, 0.25) * ripples(shape, wavelength, rng)
    zones = np.digitize(y + 0.08 * ripples(shape, 16, rng), np.sort(rng.random(rng.below(4))))
    shade = rng.choice(outfit.shades, 4)[zones] + outfit.roughness * ripples(shape, 8, rng)
    opacity = (inside > 0) & (x**6 + (2 * y - 1) ** 8 < 1)
    sprite = np.dstack([shade * opacity, opacity]).astype(np.float32)
    return cv2.transpose(sprite) if rng.chance(0.25) else sprite


def _creased(sprite: Array, zoom: float, rng: Rng) -> Array:
    """With the wavering outline of cloth."""
    shape, depth = sprite.shape[:2], zoom * rng.between(0.002, 0.007)
    y, x = np.indices(shape, np.float32)
    across, down = (axis + np.float32(depth) * ripples(shape, zoom * 0.07, rng) for axis in (x, y))
    return cv2.remap(sprite, across, down, cv2.INTER_LINEAR)
