"""What a network sees of a frame, the same in training and in detection."""

import cv2
import numpy as np

from pitviper import Frame, Regions, boxes
from pitviper.types import Array, Boxes
from pitviper_plugins.network.architecture import Architecture

INPUT_STEP, INPUT_ZERO = 1 / 12, 128
_CONTRAST_FLOOR = 4.0
"""Grey levels. It keeps the noise of a flat patch from being amplified."""
_COARSENESS = 8
_THUMBNAIL = (160, 120)
_LIFT = np.rint(255 * np.linspace(0, 1, 256) ** 0.55).astype(np.uint8)
"""At night, people are a few levels darker than the street."""


def shades(frame: Frame) -> Array:
    """The frame's grey: a visible one with its shadows lifted, and a thermal one white-hot.

    Black-hot and white-hot footage of a scene then give the same picture. Where the guess is
    wrong, as for a sunlit road with cool people, the network still copes: it learns both ways.
    """
    if frame.band == "visible":
        return cv2.LUT(frame.grey, _LIFT)
    thumbnail = cv2.resize(frame.grey, _THUMBNAIL).astype(np.float32)
    detail = thumbnail - cv2.blur(thumbnail, (17, 17))
    return frame.grey if np.vdot(detail * detail, detail) >= 0 else ~frame.grey


def normalise(picture: Array) -> Array:
    """Each pixel's difference from its surroundings, in units of their contrast."""
    # One block, reused: fresh memory for each step would cost more than the arithmetic.
    detail, scratch = np.empty((2, *picture.shape), np.float32)
    detail[:] = picture
    size = picture.shape[::-1]
    detail -= cv2.resize(_surroundings(detail), size, scratch)
    contrast = _surroundings(np.abs(detail, out=scratch)) + _CONTRAST_FLOOR
    detail /= cv2.resize(contrast, size, scratch)
    return detail


def quantise(contrast: Array) -> Array:
    """Local contrast in 8 bits, as steps of `INPUT_STEP` from `INPUT_ZERO`."""
    return cv2.addWeighted(contrast, 1 / INPUT_STEP, contrast, 0, INPUT_ZERO, dtype=cv2.CV_8U)


def _surroundings(values: Array) -> Array:
    return cv2.GaussianBlur(resize(values, 1 / _COARSENESS), (15, 15), 2.5)


def shrink(picture: Array, size: tuple[int, int]) -> Array:
    """Resize to (width, height) without aliasing. Halving is OpenCV's fastest way down."""
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = halve(picture)
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size)


def resize(picture: Array, zoom: float) -> Array:
    height, width = picture.shape
    return shrink(picture, (max(round(width * zoom), 1), max(round(height * zoom), 1)))


def halve(picture: Array) -> Array:
    height, width = picture.shape[:2]
    return cv2.resize(picture, (max(width // 2, 1), max(height // 2, 1)))


def close_ups(frame: Frame, xyxy: Boxes, architecture: Architecture) -> tuple[Array, Boxes]:
    """Normalised pictures of one shape, each with a box at its centre.

    Also returns the part of the frame that each shows.
    """
    shape, sizes = architecture.close_up, architecture.size_of(boxes.sizes(xyxy))
    zoom = np.maximum(sizes, 1)[:, None] / architecture.close_up_size
    windows = boxes.from_centres(boxes.centres(xyxy), zoom * shape[::-1])
    crops = Regions(frame, windows).crops(*shape, shades(frame))
    return np.stack([normalise(crop) for crop in crops]), windows
