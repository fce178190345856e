"""A jointed figure of tapered limbs, for simulated scenes and for training pictures."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from pitviper.types import Array

PARTS = ("skin", "hair", "coat", "sleeve", "thigh", "shin", "shoe", "bag")

Joint = tuple[float, float, float, float]
"""Forward, to the left, up, and the body's radius there, in body heights."""
Limb = tuple[str, tuple[Joint, Joint]]


class Manner(NamedTuple):
    """What sets one figure apart. Lengths are in body heights, and angles in radians."""

    girth: float = 1
    head: float = 1
    legs: float = 1
    """How thick they are."""
    hair: float = 0
    """How far it hangs."""
    hem: float = 0.52
    stride: float = 1
    stance: float = 0
    lean: float = 0
    riding: bool = False
    forearms: tuple[float, float] = (0, 0)
    """How far the left and the right one are raised."""
    pack: float = 0
    """The radius of a rucksack."""


def figure(phase: float, heading: float, tilt: float, manner: Manner) -> tuple[Array, list[str]]:
    """The limbs at this point of the gait, the farthest first, and the part that each is.

    Limbs are (N, 2, 3): across, up and the radius at both ends. `tilt` is the slope at which the
    camera looks down.
    """
    parts, joints = zip(*_limbs(phase, manner), strict=True)
    forward, left, up, radius = np.array(joints).transpose(2, 0, 1)
    forward = forward + manner.lean * np.maximum(up - 0.5, 0)
    across = forward * math.cos(heading) + left * manner.girth * math.sin(heading)
    nearness = forward * math.sin(heading) - left * math.cos(heading)
    radius = radius * np.where(up < 0.85, manner.girth, 1)
    up = up - (up - radius).min() - tilt * nearness
    # A long coat hangs in front of the legs.
    order = np.argsort(nearness.mean(1) + (np.array(parts) == "coat") * 0.06 * (manner.hem < 0.5))
    return np.dstack([across, up, radius])[order], [parts[limb] for limb in order]


def extent(limbs: Array) -> Array:
    """The corners of the box round them."""
    centres, radii = limbs[..., :2], limbs[..., 2:]
    return np.concatenate([(centres - radii).min((0, 1)), (centres + radii).max((0, 1))])


_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(np.float64).reshape(-1, 2)


def draw_limb(sprite: Array, limb: Array, colour: tuple[float, ...]) -> None:
    rims = (limb[:, None, :2] - 0.5 + limb[:, None, 2:] * _CIRCLE).reshape(-1, 2)
    cv2.fillConvexPoly(sprite, cv2.convexHull((16 * rims).astype(np.int32)), colour, shift=4)


def _limbs(phase: float, manner: Manner) -> list[Limb]:
    head, legs = manner.head, manner.legs
    limbs: list[Limb] = [
        ("skin", ((0.01, 0, 0.82, 0.03), (0.02, 0, 0.89, 0.028))),
        ("skin", ((0.034, 0, 0.905, 0.038 * head), (0.026, 0, 0.935, 0.048 * head))),
        ("hair", ((0.008, 0, 0.93 - manner.hair, 0.046 * head), (0.018, 0, 0.948, 0.05 * head))),
        ("coat", ((0, 0, 0.53, 0.07), (0.012, 0, 0.77, 0.072))),
    ]
    if manner.pack:
        limbs.append(("bag", ((-0.1, 0, 0.6, manner.pack), (-0.09, 0, 0.74, manner.pack))))
    for side, raised in zip((1, -1), manner.forearms, strict=True):
        swing = side * math.sin(phase) * manner.stride
        thigh = 0.08 + 0.36 * swing
        shin = thigh - 0.1 - 0.85 * manner.stride * max(0, side * math.cos(phase + 0.5)) ** 2
        arm, forearm = -0.08 - 0.33 * swing, raised or 0.3 - 0.45 * swing
        if manner.riding:
            thigh, shin, arm, forearm = 1 + 0.4 * swing, 0.3 * side * math.cos(phase), 0.7, 1.2
        hip = (0, side * 0.046, 0.51, 0.056)
        knee = _hang(hip, 0.24, thigh, side * (0.046 + manner.stance), 0.039 * legs)
        ankle = _hang(knee, 0.235, shin, side * (0.04 + manner.stance), 0.025 * legs)
        toe = _hang(ankle, 0.075, 1.35 + 0.7 * shin, side * (0.052 + manner.stance), 0.017)
        shoulder = (0.005, side * 0.088, 0.79, 0.036)
        elbow = _hang(shoulder, 0.165, arm, side * 0.118, 0.029)
        wrist = _hang(elbow, 0.135, forearm, side * (0.12 - 0.03 * raised), 0.021)
        hand = _hang(wrist, 0.045, forearm + 0.05, side * (0.115 - 0.03 * raised), 0.018)
        limbs += [
            ("coat", ((0, side * 0.032, manner.hem, 0.066), (0.01, side * 0.04, 0.77, 0.062))),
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
