"""A jointed figure of tapered limbs, which walks."""

import math

import cv2
import numpy as np

from pitviper.types import Array

Joint = tuple[float, float, float, float]
"""Forward, to the left, up, and the body's radius there, in body heights."""
Limb = tuple[str, tuple[Joint, Joint]]


def figure(phase: float, heading: float, tilt: float, girth: float) -> tuple[Array, list[str]]:
    """The limbs at this point of the gait, the farthest first, and the part that each is.

    Limbs are (N, 2, 3): across, up and the radius at both ends. `tilt` is the slope at which the
    camera looks down.
    """
    parts, joints = zip(*_limbs(phase), strict=True)
    forward, left, up, radius = np.array(joints).transpose(2, 0, 1)
    across = forward * math.cos(heading) + left * girth * math.sin(heading)
    nearness = forward * math.sin(heading) - left * math.cos(heading)
    radius = radius * np.where(up < 0.85, girth, 1)
    up = up - (up - radius).min() - tilt * nearness
    order = np.argsort(nearness.mean(1))
    return np.dstack([across, up, radius])[order], [parts[limb] for limb in order]


def extent(limbs: Array) -> Array:
    """The corners of the box round them."""
    centres, radii = limbs[..., :2], limbs[..., 2:]
    return np.concatenate([(centres - radii).min((0, 1)), (centres + radii).max((0, 1))])


_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(np.float64).reshape(-1, 2)


def draw_limb(sprite: Array, limb: Array, colour: tuple[float, ...]) -> None:
    rims = (limb[:, None, :2] - 0.5 + limb[:, None, 2:] * _CIRCLE).reshape(-1, 2)
    cv2.fillConvexPoly(sprite, cv2.convexHull((16 * rims).astype(np.int32)), colour, shift=4)


def _limbs(phase: float) -> list[Limb]:
    limbs: list[Limb] = [
        ("skin", ((0.01, 0, 0.82, 0.03), (0.02, 0, 0.89, 0.028))),
        ("skin", ((0.034, 0, 0.905, 0.038), (0.026, 0, 0.935, 0.048))),
        ("hair", ((0.008, 0, 0.93, 0.046), (0.018, 0, 0.948, 0.05))),
        ("coat", ((0, 0, 0.53, 0.07), (0.012, 0, 0.77, 0.072))),
    ]
    for side in (1, -1):
        swing = side * math.sin(phase)
        thigh = 0.08 + 0.36 * swing
        shin = thigh - 0.1 - 0.85 * max(0, side * math.cos(phase + 0.5)) ** 2
        arm, forearm = -0.08 - 0.33 * swing, 0.3 - 0.45 * swing
        hip = (0, side * 0.046, 0.51, 0.056)
        knee = _hang(hip, 0.24, thigh, side * 0.046, 0.039)
        ankle = _hang(knee, 0.235, shin, side * 0.04, 0.025)
        toe = _hang(ankle, 0.075, 1.35 + 0.7 * shin, side * 0.052, 0.017)
        shoulder = (0.005, side * 0.088, 0.79, 0.036)
        elbow = _hang(shoulder, 0.165, arm, side * 0.118, 0.029)
        wrist = _hang(elbow, 0.135, forearm, side * 0.12, 0.021)
        hand = _hang(wrist, 0.045, forearm + 0.05, side * 0.115, 0.018)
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
