"""People: a jointed figure of tapered limbs, which walks round a loop on the ground."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array, Band
from pitviper_plugins.sensors.simulated.street import Material, feet_rows, mottle

_SPRITE_ROWS = 200
_STRIDE = 0.8  # body heights covered by two steps
_FORESHORTENING = 0.3  # frame rows for each unit of the ground's depth
_CLOTHES = [(30, 34, 48), (150, 40, 38), (40, 70, 130), (205, 200, 190), (52, 84, 60), (24, 24, 26)]
_TROUSERS = [(38, 52, 84), (26, 26, 30), (58, 76, 112), (64, 56, 48)]
_SKINS = [(224, 178, 150), (190, 138, 104), (120, 80, 58)]
_HAIR = [(28, 22, 20), (70, 46, 30), (120, 96, 60)]

Joint = tuple[float, float, float, float]
"""Forward, to the left, up, and the body's radius there, in body heights."""


class Pose(NamedTuple):
    limbs: Array
    """(N, 2, 3): x, y and radius at both ends, in pixels, the farthest limb first."""
    parts: list[str]
    ground: float
    """The row that the walker stands on."""
    height: float

    @property
    def box(self) -> Array:
        centres, radii = self.limbs[..., :2], self.limbs[..., 2:]
        return np.concatenate([(centres - radii).min((0, 1)), (centres + radii).max((0, 1))])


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
        parts, joints = zip(*_figure(2 * np.pi * walked / (_STRIDE * self._stature)), strict=True)
        forward, left, up, radius = np.array(joints).transpose(2, 0, 1)
        sideways = forward * math.cos(heading) + left * self._girth * math.sin(heading)
        nearness = forward * math.sin(heading) - left * math.cos(heading)
        radius = radius * np.where(up < 0.85, self._girth, 1)
        up = up - (up - radius).min() - 0.08 * nearness
        limbs = np.dstack([width / 2 + x * height + size * sideways, y * height - size * up])
        limbs = np.dstack([limbs, size * radius])
        order = np.argsort(nearness.mean(1))
        return Pose(limbs[order], [parts[limb] for limb in order], y * height, size)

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
            _draw_limb(sprite, limb, (*self._materials[part].colour(band), 255))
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


def _figure(phase: float) -> list[tuple[str, tuple[Joint, Joint]]]:
    """Each limb's material and two ends, at this point of the gait."""
    limbs: list[tuple[str, tuple[Joint, Joint]]] = [
        ("skin", ((0.01, 0, 0.82, 0.03), (0.02, 0, 0.89, 0.028))),
        ("skin", ((0.034, 0, 0.905, 0.038), (0.026, 0, 0.935, 0.048))),
        ("hair", ((0.008, 0, 0.93, 0.046), (0.018, 0, 0.948, 0.05))),
        ("coat", ((0, 0, 0.53, 0.07), (0.012, 0, 0.77, 0.072))),
    ]
    for side in (1, -1):
        swing = side * math.sin(phase)
        thigh = 0.08 + 0.36 * swing
        shin = thigh - 0.1 - 0.85 * max(0, side * math.cos(phase + 0.5)) ** 2
        hip = (0, side * 0.046, 0.51, 0.056)
        knee = _hang(hip, 0.24, thigh, side * 0.046, 0.039)
        ankle = _hang(knee, 0.235, shin, side * 0.04, 0.025)
        toe = _hang(ankle, 0.075, 1.35 + 0.7 * shin, side * 0.052, 0.017)
        shoulder = (0.005, side * 0.088, 0.79, 0.036)
        elbow = _hang(shoulder, 0.165, -0.08 - 0.33 * swing, side * 0.118, 0.029)
        wrist = _hang(elbow, 0.135, 0.3 - 0.45 * swing, side * 0.12, 0.021)
        hand = _hang(wrist, 0.045, 0.35 - 0.45 * swing, side * 0.115, 0.018)
        limbs += [
            ("coat", ((0, side * 0.032, 0.52, 0.066), (0.01, side * 0.04, 0.77, 0.062))),
            ("coat", ((0.005, 0, 0.815, 0.036), shoulder)),
            ("thigh", (hip, knee)),
            ("shin", (knee, ankle)),
            ("shoe", (ankle, toe)),
            ("sleeve", (shoulder, elbow)),
            ("sleeve", (elbow, wrist)),
            ("skin", (wrist, hand)),
        ]
    return limbs


def _hang(joint: Joint, length: float, angle: float, left: float, radius: float) -> Joint:
    return joint[0] + length * math.sin(angle), left, joint[2] - length * math.cos(angle), radius


_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(np.float64).reshape(-1, 2)


def _draw_limb(sprite: Array, limb: Array, colour: tuple[float, ...]) -> None:
    rims = (limb[:, None, :2] - 0.5 + limb[:, None, 2:] * _CIRCLE).reshape(-1, 2)
    cv2.fillConvexPoly(sprite, cv2.convexHull((16 * rims).astype(np.int32)), colour, shift=4)
