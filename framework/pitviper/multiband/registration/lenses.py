"""Between a camera's pixels and those of the same camera without distortion."""

import cv2
import numpy as np

from pitviper.multiband.registration.settings import Lens
from pitviper.types import Array

_NEWTON_STEPS = 20
_NUDGE = 1e-6


def transform(matrix: Array, points: Array) -> Array:
    """(N, 2) points through a homography; NaN for those that land behind the camera."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)


def undistort(lens: Lens | None, pixels: Array) -> Array:
    """Where the pixels would be without distortion; NaN where the lens's model has no answer."""
    if lens is None:
        return pixels
    matrix = np.array(lens.matrix)
    return transform(matrix, _straighten(lens, transform(np.linalg.inv(matrix), pixels)))


def distort(lens: Lens | None, pixels: Array) -> Array:
    """The inverse of `undistort`."""
    if lens is None:
        return pixels
    matrix = np.array(lens.matrix)
    rays = transform(np.linalg.inv(matrix), pixels)
    bent = _bend(lens, rays)
    # Past the calibrated field a polynomial folds back into the picture.
    folded = ~np.isclose(_straighten(lens, bent), rays, 1e-4, 1e-6).all(axis=1, keepdims=True)
    return transform(matrix, np.where(folded, np.nan, bent))


def _bend(lens: Lens, rays: Array) -> Array:
    terms = np.array(lens.distortion or (0, 0, 0, 0), np.float64)
    if lens.model == "fisheye":
        return cv2.fisheye.distortPoints(rays[:, None], np.eye(3), terms).reshape(-1, 2)
    points, unmoved = np.column_stack([rays, np.ones(len(rays))]), np.zeros(3)
    return cv2.projectPoints(points, unmoved, unmoved, np.eye(3), terms)[0].reshape(-1, 2)


def _straighten(lens: Lens, bent: Array) -> Array:
    """Newton's method. OpenCV's own iteration diverges in the corners of a wide thermal lens."""
    rays = bent.copy()
    with np.errstate(all="ignore"):
        for _ in range(_NEWTON_STEPS):
            now = _bend(lens, rays)
            miss = bent - now
            if not (np.abs(miss) > 1e-10).any():
                break
            (a, c), (b, d) = (
                (_bend(lens, rays + by) - now).T / _NUDGE for by in np.eye(2) * _NUDGE
            )
            step = np.column_stack(
                [d * miss[:, 0] - b * miss[:, 1], a * miss[:, 1] - c * miss[:, 0]]
            )
            determinant = a * d - b * c
            rays += step / np.where((determinant > 0) & (a + d > 0), determinant, np.nan)[:, None]
        return np.where((np.abs(miss) < 1e-7).all(axis=1, keepdims=True), rays, np.nan)
