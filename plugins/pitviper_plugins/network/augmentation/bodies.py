"""Jointed bodies in three dimensions: people in any pose, and animals that are not people.

A body is a list of tapered limbs. Lengths are in body heights, angles in degrees, and the axes
point forward, to the left and up.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from pitviper.types import Array
from pitviper_plugins.network.augmentation.rng import Rng


class Part(IntEnum):
    FACE = 0
    HAIR = 1
    COAT = 2
    SLEEVE = 3
    FOREARM = 4
    HAND = 5
    THIGH = 6
    SHIN = 7
    SHOE = 8
    LUGGAGE = 9


Range = tuple[float, float]


class Pose(NamedTuple):
    """A family of poses, as the range of each angle."""

    share: float
    pitch: Range = (-3, 6)
    """Of the pelvis: 90 is face down, and -90 is on the back."""
    bend: Range = (-3, 10)
    hip: Range = (-5, 10)
    knee: Range = (0, 12)
    spread: Range = (0, 8)
    """How far the knees are apart."""
    shoulder: Range = (-15, 25)
    elbow: Range = (5, 35)
    gait: float = 0
    """How far the thighs swing against each other."""
    symmetry: float = 0.6
    """The chance that both legs do the same."""
    roll: Range = (-3, 3)
    """About the body's own length."""


POSES = {
    "standing": Pose(8, elbow=(0, 110)),
    "walking": Pose(14, hip=(3, 12), gait=26),
    "running": Pose(2, (5, 20), hip=(10, 25), knee=(20, 50), elbow=(60, 110), gait=42),
    "riding": Pose(4, (0, 35), (5, 25), (55, 95), (50, 110), (5, 18), (40, 80), symmetry=0.4),
    "stooping": Pose(6, (25, 85), (5, 40), (30, 100), (5, 45), (0, 15), (20, 100), (0, 60)),
    "on a chair": Pose(11, (-25, 15), (0, 30), (65, 100), (55, 110), (0, 25), (0, 60), (20, 110)),
    "on the floor": Pose(
        8, (-35, 10), (5, 40), (60, 125), (0, 130), (0, 30), (-45, 60), (0, 90), symmetry=0.4
    ),
    "cross-legged": Pose(
        3, (-10, 10), (5, 35), (80, 100), (120, 145), (40, 60), (10, 45), (20, 80)
    ),
    "crouching": Pose(10, (10, 45), (10, 40), (105, 140), (120, 150), (5, 30), (15, 80), (10, 110)),
    "kneeling": Pose(4, (0, 30), (0, 30), (5, 95), (90, 150), (0, 15), (0, 70), symmetry=0.4),
    "crawling": Pose(3, (70, 100), (0, 20), (65, 115), (75, 125), (0, 15), (65, 120), (0, 70)),
    "on the back": Pose(
        12, (-92, -78), (0, 20), (0, 45), (0, 70), (0, 20), (-5, 50), (0, 120), roll=(-25, 25)
    ),
    "face down": Pose(5, (86, 94), (-20, 3), (-5, 15), (0, 50), (0, 25), (0, 170), (0, 110)),
    "on one side": Pose(
        10, (-95, -85), (0, 35), (5, 95), (5, 115), (-5, 5), (10, 130), (10, 130), roll=(65, 110)
    ),
}
_SHARES = np.cumsum([pose.share for pose in POSES.values()])
_POSES = list(POSES.values())


def _turn(axis: int, degrees: float) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    if axis == 0:
        return np.array(((1, 0, 0), (0, cos, -sin), (0, sin, cos)))
    if axis == 1:
        return np.array(((cos, 0, sin), (0, 1, 0), (-sin, 0, cos)))
    return np.array(((cos, -sin, 0), (sin, cos, 0), (0, 0, 1)))


class _Skeleton:
    """Collects limbs, each given in the frame of the joint that carries it."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, ...]] = []
        self._frames: list[Array] = []
        self._origins: list[Array] = []

    def add(self, origin: Array, frame: Array, *limbs: tuple[float, ...]) -> None:
        """A limb is its part, then x, y, z and the radius at each end."""
        self._rows += limbs
        self._frames += [frame] * len(limbs)
        self._origins += [origin] * len(limbs)

    def seen(self, rng: Rng, elevation: float) -> tuple[Array, Array]:
        """From any side: (N, 2, 4) ends as across, down, nearness and radius, and the parts."""
        rows = np.array(self._rows)
        ends = rows[:, 1:].reshape(-1, 2, 4)
        world = ends[..., :3] @ np.array(self._frames).mT + np.array(self._origins)[:, None]
        roll = rng.between(0, 360) if elevation > 70 else 4 * rng.normal()
        camera = _turn(0, roll) @ _turn(1, elevation) @ _turn(2, rng.between(0, 360))
        near, across, up = np.moveaxis(world @ camera.T, -1, 0)
        perspective = 1 / (1 - near * rng.between(0, 0.55))
        view = np.stack([across, -up, near, ends[..., 3]], axis=-1) * perspective[..., None]
        return view, rows[:, 0].astype(np.intp)


def person(rng: Rng, upright: bool = False) -> tuple[Array, Array]:
    """Someone of any build and dress. With `upright`, they stand, walk, run or ride."""
    pose = _POSES[rng.weighted(_SHARES[:4] if upright else _SHARES)]
    between, body = rng.between, _Skeleton()
    girth, loose, head = between(0.88, 1.3), between(1, 1.3), between(0.95, 1.18)
    roll = between(*pose.roll) * (1 if rng.chance(0.5) else -1)
    origin, pelvis = np.zeros(3), _turn(1, between(*pose.pitch)) @ _turn(2, roll)
    bend = between(*pose.bend)
    belly = pelvis @ _turn(1, bend / 2) @ _turn(0, 4 * rng.normal())
    chest = belly @ _turn(1, bend / 2) @ _turn(2, 10 * rng.normal())
    waist = belly @ (0, 0, 0.14)
    hips, trunk, wide = 0.06 * girth, 0.058 * girth * between(1, 1.12), between(0.03, 0.042)
    for side in (1, -1):
        body.add(origin, pelvis, (Part.THIGH, -0.008, side * 0.038, 0, hips, 0, 0, 0.02, hips))
        body.add(
            origin, belly, (Part.COAT, 0, side * wide, 0.05, trunk, 0, side * 0.03, 0.14, trunk)
        )
        body.add(
            waist,
            chest,
            (Part.COAT, 0, side * 0.03, 0, trunk, 0.004, side * 0.044, 0.095, trunk),
            (Part.COAT, -0.008, 0, 0.16, 0.034, -0.004, side * 0.092, 0.125, 0.035 * loose),
        )
    if rng.chance(0.15):
        pack = between(0.045, 0.07)
        body.add(waist, chest, (Part.LUGGAGE, -0.095, 0, -0.04, pack, -0.085, 0, 0.07, pack))
    skull = chest @ _turn(1, between(-20, 30)) @ _turn(2, 25 * rng.normal())
    hair = between(0.02, 0.1) * rng.chance(0.3)
    body.add(
        waist + chest @ (0, 0, 0.165),
        skull,
        (Part.FACE, 0, 0, 0, 0.03, 0.008, 0, 0.06, 0.028),
        (Part.FACE, 0.028, 0, 0.055, 0.033 * head, 0.018, 0, 0.098, 0.046 * head),
        (Part.HAIR, -0.01, 0, 0.092 - hair, 0.044 * head, 0.008, 0, 0.112, 0.048 * head),
    )
    phase, is_symmetric = between(0, 2 * math.pi), rng.chance(pose.symmetry)
    skirt = between(1.2, 1.7) if rng.chance(0.15) else 0
    hip, knee, spread = between(*pose.hip), between(*pose.knee), between(*pose.spread)
    for side in (1, -1):
        if not is_symmetric:
            hip, knee, spread = between(*pose.hip), between(*pose.knee), between(*pose.spread)
        swing = side * math.sin(phase) * pose.gait
        lift = 1.9 * pose.gait * max(0, side * math.cos(phase + 0.5)) ** 2
        thigh = pelvis @ _turn(1, 4 * rng.normal() - hip - swing) @ _turn(0, side * spread)
        thigh = thigh @ _turn(2, side * 1.6 * max(spread - 20, 0))
        shin = thigh @ _turn(1, knee + lift + 4 * rng.normal())
        top, joint, cuff = 0.054 * girth, 0.034 * loose, 0.021 * loose
        at = pelvis @ (0, side * 0.047, -0.01)
        body.add(at, thigh, (Part.THIGH, 0, 0, 0, top, 0, 0, -0.235, joint))
        if skirt:
            body.add(at, thigh, (Part.COAT, 0, 0, 0.03, hips * 1.1, 0, 0, -0.12 * skirt, hips))
        body.add(
            at + thigh @ (0, 0, -0.235),
            shin,
            (Part.SHIN, 0, 0, 0, joint, -0.008, 0, -0.07, joint),
            (Part.SHIN, -0.008, 0, -0.07, joint, 0, 0, -0.23, cuff),
            (Part.SHOE, -0.012, 0, -0.252, 0.023, 0.085, side * 0.015, -0.265, 0.017),
        )
        raised, out, elbow = between(*pose.shoulder) - swing, between(3, 18), between(*pose.elbow)
        if rng.chance(0.16):  # waving, reaching, or flung out
            raised, out, elbow = between(-20, 160), between(0, 85), between(0, 135)
        upper = (
            chest @ _turn(1, -raised) @ _turn(0, side * out) @ _turn(2, -side * between(-10, 60))
        )
        at, arm = waist + chest @ (0, side * 0.098, 0.122), 0.026 * loose
        body.add(at, upper, (Part.SLEEVE, 0, 0, 0, 0.033 * loose, 0, 0, -0.165, arm))
        body.add(
            at + upper @ (0, 0, -0.165),
            upper @ _turn(1, -elbow),
            (Part.FOREARM, 0, 0, 0, arm, 0, 0, -0.135, 0.018 * loose),
            (Part.HAND, 0, 0, -0.155, 0.019, 0.005, 0, -0.205, 0.014),
        )
    return body.seen(rng, _elevation(rng))


def quadruped(rng: Rng) -> tuple[Array, Array]:
    """A dog, a cat, a deer or a cow, which stands, sits or lies."""
    between, body, origin = rng.between, _Skeleton(), np.zeros(3)
    length, leg, girth = between(0.35, 0.55), between(0.1, 0.22), between(0.085, 0.14)
    stance = rng.random()
    sits, lies = stance < 0.2, stance > 0.85
    rise = between(35, 55) if sits else between(-5, 8)
    back = _turn(1, -rise)
    tail = (-girth - between(0.05, 0.25), 0.05 * rng.normal(), between(-0.2, 0.2), 0.012)
    body.add(
        origin,
        back,
        (Part.COAT, 0, 0, 0, girth * 0.85, length, 0, -0.01, girth),
        (Part.HAIR, -girth * 0.7, 0, 0.04, 0.025, *tail),
    )
    withers = back @ (length, 0, 0)
    neck = _turn(2, 25 * rng.normal()) @ _turn(1, between(-65, 35))
    reach, skull, ear = between(0.14, 0.3), between(0.055, 0.08), between(-0.06, 0.14)
    body.add(withers, neck, (Part.COAT, 0, 0, 0.02, girth * 0.75, reach, 0, 0.02, skull * 0.85))
    body.add(
        withers + neck @ (reach, 0, 0.02),
        _turn(2, 30 * rng.normal()) @ _turn(1, between(-5, 45)),
        (Part.FACE, 0, 0, 0, skull, 0.03, 0, 0, skull * 0.9),
        (Part.FACE, 0.04, 0, -0.015, skull * 0.65, between(0.1, 0.19), 0, -0.03, 0.028),
        *((Part.HAIR, 0, s * 0.045, 0.04, 0.028, -0.01, s * 0.085, ear, 0.014) for s in (1, -1)),
    )
    for root, is_hind in ((origin, True), (withers, False)):
        for side in (1, -1):
            folded = lies or (sits and is_hind)
            swing = -75 if folded else 16 * rng.normal() - 15 * is_hind
            upper, at = _turn(1, swing), root + girth * np.array((0, side * 0.55, -0.4))
            body.add(at, upper, (Part.THIGH, 0, 0, 0, girth * 0.55, 0, 0, -leg, 0.028))
            lower = _turn(1, -85 if folded else swing + between(0, 35))
            shin = (Part.SHIN, 0, 0, 0, 0.026, 0, 0, -leg, 0.02)
            body.add(at + upper @ (0, 0, -leg), lower, shin)
    return body.seen(rng, _elevation(rng))


def flier(rng: Rng) -> tuple[Array, Array]:
    """A bird or an aircraft."""
    between, body, origin = rng.between, _Skeleton(), np.zeros(3)
    length, span, chord = between(0.15, 0.5), between(0.15, 0.3), between(0.02, 0.07)
    body.add(origin, np.eye(3), (Part.FACE, -length, 0, 0, 0.025, length / 2, 0, 0, 0.07))
    flap, droop, sweep = between(-40, 60), between(-50, 10), between(-0.15, 0.05)
    for side in (1, -1):
        inner, outer = _turn(0, side * flap), _turn(0, side * (flap + droop))
        body.add(origin, inner, (Part.COAT, 0, 0, 0, chord, 0, side * span, 0, chord))
        tip = (Part.SLEEVE, 0, 0, 0, chord, sweep, side * span, 0, 0.012)
        body.add(inner @ (0, side * span, 0), outer, tip)
    return body.seen(rng, between(-60, 10))


def _elevation(rng: Rng) -> float:
    """How far the camera looks down."""
    return rng.between(0, 35) if rng.chance(0.7) else rng.between(35, 90)
