"""The backdrop: houses, trees, lamps and parked cars behind a paved square."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array, Band


class Material(NamedTuple):
    heat: float
    """Its grey level in the thermal band."""
    rgb: tuple[float, ...]

    def colour(self, band: Band) -> tuple[float, ...]:
        return (self.heat,) * 3 if band == "thermal" else self.rgb


_SKY = Material(12, (176, 202, 228))
_ROAD = Material(78, (112, 112, 116))
_PAVING = Material(68, (158, 152, 144))
_JOINT = Material(62, (138, 133, 126))
_PAINT = Material(66, (215, 215, 208))
_METAL = Material(96, (70, 76, 80))
_ROOF = Material(40, (92, 72, 66))
_BARK = Material(92, (76, 60, 46))
_GLASS = Material(38, (52, 66, 80))
_TYRE = Material(118, (26, 26, 28))
_WALLS = [(176, 120, 96), (206, 196, 172), (150, 150, 152), (190, 168, 130), (140, 92, 80)]
_BODIES = [(170, 174, 180), (140, 34, 34), (36, 56, 104), (222, 222, 220), (44, 46, 50)]
_PLOT = 2.4  # the width of a house


def feet_rows(stature: float) -> tuple[float, float]:
    """The farthest and nearest rows that people stand on, in frame heights."""
    return max(0.62, 0.02 + 1.3 * stature), 0.95


def mottle(rng: np.random.Generator, width: int, height: int, cells: Sequence[int]) -> Array:
    """Smooth noise about zero: one layer for each number of cells down the picture."""
    grids = (rng.standard_normal((n, 1 + n * width // height), np.float32) for n in cells)
    layers = [cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC) for grid in grids]
    return np.sum(layers, 0) / np.float32(len(cells) ** 0.5)


def paint_street(seed: int, width: int, height: int, stature: float, band: Band) -> Array:
    canvas = _Canvas(width, height, stature, band)
    edge = width / 2 / canvas.unit
    plots = range(math.floor(-edge / _PLOT) - 1, math.ceil(edge / _PLOT) + 1)
    _ground(canvas, edge)
    for layer, paint in enumerate((_house, _tree, _furniture, _car)):
        for plot in plots:
            paint(canvas, np.random.default_rng([seed, layer, plot % 2**16]), plot * _PLOT)
    grain = 1 + 0.035 * mottle(np.random.default_rng(seed), width, height, (5, 20, 70, 200))
    picture = cv2.GaussianBlur(canvas.image * grain[..., None], (0, 0), 0.8).clip(0, 250)
    return (picture[..., 0] if band == "thermal" else picture).astype(np.uint8)


class _Canvas:
    """x is from the middle and y up from the house fronts, in heights of someone there."""

    def __init__(self, width: int, height: int, stature: float, band: Band) -> None:
        self.image = np.full((height, width, 3), _SKY.colour(band), np.uint8)
        self.unit = 0.6 * max(stature, 0.08) * height
        self._origin = np.array([width / 2, feet_rows(stature)[0] * height - self.unit])
        self._band = band

    def polygon(self, material: Material, *corners: tuple[float, float]) -> None:
        points = 16 * (self._origin + np.array(corners) * [self.unit, -self.unit])
        colour = material.colour(self._band)
        cv2.fillPoly(self.image, [points.astype(np.int32)], colour, cv2.LINE_AA, shift=4)

    def block(self, material: Material, x: float, y: float, width: float, height: float) -> None:
        self.polygon(material, (x, y), (x + width, y), (x + width, y + height), (x, y + height))

    def disc(self, material: Material, x: float, y: float, radius: float) -> None:
        rim = complex(x, y) + radius * np.exp(2j * np.pi * np.arange(14) / 14)
        self.polygon(material, *zip(rim.real, rim.imag, strict=True))


def _ground(canvas: _Canvas, edge: float) -> None:
    canvas.block(_PAVING, -edge, -12, 2 * edge, 12)
    for x in np.arange(-math.ceil(edge), edge):
        canvas.polygon(_JOINT, (x, -0.9), (x + 0.01, -0.9), (5 * x + 0.04, -12), (5 * x, -12))
    for y in -0.9 * 1.3 ** np.arange(1, 10):
        canvas.block(_JOINT, -edge, y, 2 * edge, -0.004 * y)
    canvas.block(_METAL, -edge, -0.92, 2 * edge, 0.74)
    canvas.block(_ROAD, -edge, -0.88, 2 * edge, 0.68)
    for x in np.arange(-math.ceil(edge), edge):
        canvas.block(_PAINT, x, -0.62, 0.5, 0.02)


def _house(canvas: _Canvas, rng: np.random.Generator, x: float) -> None:
    wall = Material(rng.uniform(55, 90), _WALLS[rng.integers(len(_WALLS))])
    trim = Material(wall.heat + 14, (226, 222, 214))
    floors = rng.integers(1, 4)
    top = 1.2 * floors + 0.3
    canvas.block(wall, x, 0, _PLOT, top)
    ridge = top + rng.uniform(0.1, 0.6)
    canvas.polygon(_ROOF, (x, top), (x + _PLOT, top), (x + _PLOT - 0.3, ridge), (x + 0.3, ridge))
    door = rng.integers(3)
    for floor, bay in np.ndindex(floors, 3):
        is_door = (floor, bay) == (0, door)
        left = x + 0.2 + 0.75 * bay
        sill, tall = (0, 1.05) if is_door else (0.5, 0.55)
        canvas.block(trim, left - 0.04, 1.2 * floor + sill, 0.58, tall + 0.04)
        pane = _BARK if is_door else Material(rng.choice([44.0, 52, 60, 120]), _GLASS.rgb)
        canvas.block(pane, left, 1.2 * floor + sill + 0.03, 0.5, tall - 0.03)
        canvas.block(trim, left + 0.245, 1.2 * floor + sill, 0.01, tall)


def _tree(canvas: _Canvas, rng: np.random.Generator, x: float) -> None:
    if rng.random() < 0.5:
        return
    x += rng.uniform(0, _PLOT)
    canvas.polygon(_BARK, (x - 0.08, -0.1), (x + 0.08, -0.1), (x + 0.04, 1.6), (x - 0.04, 1.6))
    for right, up, light in rng.normal(size=(160, 3)).clip(-2, 2):
        leaves = Material(66 + 7 * light, (62 + 12 * light, 98 + 16 * light, 48 + 8 * light))
        canvas.disc(leaves, x + 0.36 * right, 2 + 0.33 * up, rng.uniform(0.05, 0.15))


def _furniture(canvas: _Canvas, rng: np.random.Generator, x: float) -> None:
    x += rng.uniform(0, _PLOT)
    if rng.random() < 0.5:
        canvas.block(_METAL, x, -0.16, 0.05, 2.5)
        canvas.block(_METAL, x, 2.32, 0.4, 0.03)
        canvas.block(Material(170, (235, 232, 210)), x + 0.22, 2.26, 0.22, 0.06)
    else:
        canvas.block(Material(84, (44, 84, 62)), x, -0.12, 0.36, 0.5)
        canvas.block(_ROOF, x - 0.02, 0.38, 0.4, 0.06)


def _car(canvas: _Canvas, rng: np.random.Generator, x: float) -> None:
    if rng.random() < 0.6:
        return
    body = Material(rng.uniform(70, 105), _BODIES[rng.integers(len(_BODIES))])
    outline = [(0, 0.12), (0, 0.42), (0.3, 0.76), (1.3, 0.78), (1.7, 0.5), (2.2, 0.4), (2.25, 0.12)]
    windows = [(0.2, 0.5), (0.38, 0.71), (1.26, 0.72), (1.56, 0.5)]
    for material, shape in ((body, outline), (_GLASS, windows)):
        canvas.polygon(material, *((x + right, up - 0.42) for right, up in shape))
    canvas.block(body, x + 0.85, 0.06, 0.05, 0.26)
    for axle in (0.42, 1.8):
        canvas.disc(_TYRE, x + axle, -0.26, 0.18)
        canvas.disc(Material(140, (150, 152, 156)), x + axle, -0.26, 0.09)
