"""People who walk round a loop on the ground."""

from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array, Band
from pitviper_plugins.sensors.simulated.figure import draw_limb, extent, figure
from pitviper_plugins.sensors.simulated.street import Material, feet_rows, mottle

_SPRITE_ROWS = 200
_STRIDE = 0.8  # body heights covered by two steps
_FORESHORTENING = 0.3  # frame rows for each unit of the ground's depth
_TILT = 0.08
_CLOTHES = [(30, 34, 48), (150, 40, 38), (40, 70, 130), (205, 200, 190), (52, 84, 60), (24, 24, 26)]
_TROUSERS = [(38, 52, 84), (26, 26, 30), (58, 76, 112), (64, 56, 48)]
_SKINS = [(224, 178, 150), (190, 138, 104), (120, 80, 58)]
_HAIR = [(28, 22, 20), (70, 46, 30), (120, 96, 60)]


class Pose(NamedTuple):
    limbs: Array
    """(N, 2, 3): x, y and radius at both ends, in pixels, the farthest limb first."""
    parts: list[str]
    ground: float
    """The row that the walker stands on."""
    height: float

    @property
    def box(self) -> Array:
        return extent(self.limbs)


class Walker:
    """Lengths on the ground are in frame heights, and x is from the middle of the frame."""

    def __init__(self, rng: np.random.Generator, width: int, height: int, stature: float) -> None:
        self._frame = width, height
        self._rows = far, near = feet_rows(stature)
        self._stature = stature * rng.uniform(0.93, 1.07)
        self._girth = rng.uniform(0.95, 1.2)
        self._speed = self._stature * rng.uniform(0.65, 0.9)
        reach = max(0.01, min(0.62, width / height / 2) - 0.33 * stature)
        across, deep = reach * rng.uniform(0.6, 1), (near - far) * rng.uniform(0.15, 0.35)
        x, y = rng.uniform(-1, 1) * (reach - across), rng.uniform(far + deep, near - deep)
        turn = np.linspace(0, 2 * np.pi, 257) * rng.choice([-1, 1])
        self._loop = x + across * np.cos(turn), y + deep * np.sin(turn)
        steps = np.diff(self._loop[0]) + 1j * np.diff(self._loop[1]) / _FORESHORTENING
        self._distances = np.append(0, np.abs(steps).cumsum())
        self._headings = np.unwrap(np.angle(np.append(steps, steps[0])))
        self._start = rng.uniform(0, self._distances[-1])
        self._materials = _dress(rng)
        self._folds = 1 + 0.07 * mottle(rng, _SPRITE_ROWS // 2, _SPRITE_ROWS, (5, 14))

    def pose(self, time: float) -> Pose:
        walked = self._start + self._speed * time
        x, y, heading = (
            np.interp(walked % self._distances[-1], self._distances, values)
            for values in (*self._loop, self._headings)
        )
        (width, height), (far, near) = self._frame, self._rows
        size = height * self._stature * (0.85 + 0.3 * (y - far) / (near - far))
        phase = 2 * np.pi * walked / (_STRIDE * self._stature)
        limbs, parts = figure(phase, heading, _TILT, self._girth)
        limbs = limbs * (size, -size, size) + (width / 2 + x * height, y * height, 0)
        return Pose(limbs, parts, y * height, size)

    def paint(self, picture: Array, pose: Pose, band: Band) -> None:
        margin = 2 + 0.04 * pose.height
        corners = (pose.box + np.array([-1, -1, 1, 1]) * margin).round().clip(0, self._frame * 2)
        left, top, right, bottom = corners.astype(int)
        if right <= left or bottom <= top:
            return
        zoom = max(1, round(_SPRITE_ROWS / (bottom - top)))
        size = (right - left, bottom - top)
        sprite = np.zeros((zoom * size[1], zoom * size[0], 4), np.uint8)
        for limb, part in zip((pose.limbs - [left, top, 0]) * zoom, pose.parts, strict=True):
            draw_limb(sprite, limb, (*self._materials[part].colour(band), 255))
        layers = cv2.resize(sprite, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        # Round bodies are dimmer towards their outline, in both bands.
        inside = cv2.GaussianBlur(layers[..., 3], (0, 0), 0.02 * pose.height) / 255
        layers[..., :3] *= ((0.62 + 0.38 * inside) * cv2.resize(self._folds, size))[..., None]
        layers = cv2.GaussianBlur(layers, (0, 0), 0.9 if band == "thermal" else 0.6)
        behind = np.atleast_3d(picture)[top:bottom, left:right]
        blend = behind * (1 - layers[..., 3:] / 255) + layers[..., : behind.shape[2]]
        behind[:] = blend.clip(0, 255)


def _dress(rng: np.random.Generator) -> dict[str, Material]:
    coat, trousers, skin, hair = (
        choices[rng.integers(len(choices))] for choices in (_CLOTHES, _TROUSERS, _SKINS, _HAIR)
    )
    coat_heat, leg_heat = rng.uniform(165, 205), rng.uniform(195, 220)
    return {
        "coat": Material(coat_heat, coat),
        "sleeve": Material(coat_heat + 14, tuple(0.8 * level for level in coat)),
        "thigh": Material(leg_heat, trousers),
        "shin": Material(leg_heat - 12, trousers),
        "shoe": Material(160, (22, 20, 20)),
        "skin": Material(245, skin),
        "hair": Material(205, hair),
    }
