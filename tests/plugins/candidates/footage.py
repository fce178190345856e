"""A fixed camera's view of a textured yard, with people where a test puts them."""

import cv2
import numpy as np

from pitviper import Frame, boxes

WIDTH, HEIGHT = 160, 120


def ground(seed=0, size=(WIDTH, HEIGHT)):
    """Temperatures in arbitrary units: smooth patches, a wall and a warm post."""
    random = np.random.default_rng(seed)
    scene = cv2.resize(random.normal(100, 12, (9, 12)), size, interpolation=cv2.INTER_CUBIC)
    scene[:14] += 25
    scene[30:64, 140:144] += 60
    return scene


def paint(scene, x, y, height=28, contrast=70):
    """A copy of the scene with someone whose middle is at x, y."""
    mask = np.zeros(np.multiply(scene.shape, 4), np.uint8)

    def limb(x1, y1, x2, y2, width):
        ends = np.rint(4 * (np.array([[x1, y1], [x2, y2]]) * height + (x, y))).astype(int)
        cv2.line(mask, *ends.tolist(), 255, round(4 * width * height))

    limb(0, -0.43, 0, -0.42, 0.14)
    limb(0, -0.2, 0, 0, 0.3)
    limb(-0.06, 0, -0.08, 0.44, 0.12)
    limb(0.06, 0, 0.08, 0.44, 0.12)
    share = cv2.resize(mask, scene.shape[::-1], interpolation=cv2.INTER_AREA) / 255
    return scene * (1 - share) + (100 + contrast) * share


def shoot(scene, seed, gain=1, offset=0, **frame):
    """A raw 16-bit frame with sensor noise."""
    noisy = scene + np.random.default_rng(seed).normal(0, 2, scene.shape)
    return Frame((7000 + 8 * (gain * noisy + offset)).astype(np.uint16), **frame)


def are_at(detections, *places, within=5):
    """Whether there is exactly one detection for each place, centred on it."""
    centres = boxes.centres(detections.xyxy)
    return len(centres) == len(places) and all(
        np.abs(centres - place).max(axis=1).min() <= within for place in places
    )
