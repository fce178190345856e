"""From salient contours to the silhouettes of people and groups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from pitviper.types import Array, Boxes
from pitviper_plugins.candidates._background import Comparison, slices
from pitviper_plugins.candidates._heights import Sighting
from pitviper_plugins.candidates._likeness import median

BODY = 24
"""A silhouette is resampled so that a person is about this many pixels tall."""
SHORTEST = 8
_GROWTH = np.array([-0.25, -0.7, 0.25, 0.7])
_NEARBY = np.ones((7, 7), np.uint8)
_HALO = 0.7
"""Some sensors ring a body with the opposite sign: up to this share of its blurred contrast."""
_OUTLINE = 0.32
_OPPOSITE = 0.7
_LEAST = 1.3
_CLEAR = 1.3
"""A blob needs one contour pixel this many times above the threshold."""


@dataclass(eq=False)
class Blob:
    """One person, several, or something else that is not background."""

    cover: Array
    """From 0 to 1, how surely each pixel is part of it."""
    main: Array
    """The same for the part that has the stronger sign, warm or cold."""
    origin: tuple[int, int]
    """x and y of the top left corner in the frame."""
    scale: tuple[float, float]
    """The frame's pixels for each of its own, across and down."""
    clarity: float
    """Its strongest contour, in thresholds."""
    contrast: float
    """Its greatest difference from the background, in grey levels."""

    def body(self) -> tuple[float, float, float, float]:
        """The top, height and width of its main part in the frame's pixels, and its area."""
        mask = self.main > 0.5
        rows, columns = (np.flatnonzero(mask.sum(axis=axis) > 1) for axis in (1, 0))
        if not len(rows) or not len(columns):
            return 0, 0, 0, 0
        across, down = self.scale
        height, width = int(rows[-1] + 1 - rows[0]), int(columns[-1] + 1 - columns[0])
        area = np.count_nonzero(mask) * across * down
        return self.origin[1] + rows[0] * down, height * down, width * across, area

    def in_frame(self, xyxy: Array) -> Boxes:
        return xyxy * (self.scale * 2) + self.origin * 2


def fuse(parts: Array, reach: Array) -> Array:
    """Join rectangles that overlap, or whose centres are within `reach` (one for each)."""
    while len(parts) > 1:
        x1, y1, x2, y2 = parts.T
        across, down = (x1 + x2) / 2, (y1 + y2) / 2
        near = np.hypot(across[:, None] - across, down[:, None] - down) <= reach
        near |= (x1[:, None] < x2) & (x2[:, None] > x1) & (y1[:, None] < y2) & (y2[:, None] > y1)
        near |= near.T
        if np.count_nonzero(near) == len(parts):
            break
        leader = near.argmax(axis=1)
        while (leader[leader] != leader).any():
            leader = leader[leader]
        joined = parts.copy()
        np.minimum.at(joined[:, :2], leader, parts[:, :2])
        np.maximum.at(joined[:, 2:], leader, parts[:, 2:])
        kept = leader == np.arange(len(parts))
        parts, reach = joined[kept], reach[kept]
    return parts


def blobs(seen: Comparison, height_at: Callable[[float], float], reach: float) -> Iterator[Blob]:
    """Fused contours as silhouettes. `reach` is the fusing distance in people's heights."""
    parts = seen.parts
    heights = np.array([height_at((y1 + y2) / 2) for _, y1, _, y2 in parts.tolist()])
    for rectangle in fuse(parts, reach * heights):
        height = height_at((rectangle[1] + rectangle[3]) / 2)
        if rectangle[3] - rectangle[1] >= 0.3 * height and (blob := cut(seen, rectangle, height)):
            yield blob


def cut(seen: Comparison, rectangle: Array, height: float) -> Blob | None:
    """The silhouette inside a rectangle of contours, if they are clear of the noise."""
    inside = slices(rectangle)
    clarity = float((seen.saliency[inside] / np.maximum(seen.threshold[inside], seen.floor)).max())
    if clarity < _CLEAR:
        return None
    # A faint person's contours may be only a part of them.
    lacking = max(height - (rectangle[3] - rectangle[1]), 0)
    rows, columns = slices(rectangle + lacking * _GROWTH, 1 + height / 12)
    patch = seen.difference[rows, columns]
    down, across = patch.shape
    size = (max(round(across * BODY / height), 1), max(round(down * BODY / height), 1))
    patch = cv2.resize(patch, size, interpolation=cv2.INTER_AREA if height > 2 * BODY else 1)
    patch -= median(np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]]))
    if np.vdot(patch, np.abs(patch)) < 0:
        patch = -patch
    peak = max(float(patch.max()), seen.floor)
    body = np.maximum(patch, 0)
    # Part of a person may have the opposite sign: an umbrella, or a coat in the sun.
    opposite = -patch - _HALO * cv2.GaussianBlur(body, (0, 0), BODY / 4)
    least = max(0.15 * peak, _LEAST * seen.floor)
    # An outline runs where the contrast is a share of the highest nearby, so a faint person
    # keeps their shape beside a bright one.
    main, rest = (
        (part / np.maximum(_OUTLINE * cv2.dilate(part, _NEARBY), least) - 0.5).clip(0, 1)
        for part in (body, opposite)
    )
    scale = across / size[0], down / size[1]
    return Blob(
        np.maximum(main, _OPPOSITE * rest), main, (columns.start, rows.start), scale, clarity, peak
    )


def lone_people(seen: Comparison) -> Iterator[Sighting]:
    """Each whole silhouette with the build of one person.

    It assumes no size, so it can tell what size to assume.
    """
    parts = seen.parts
    frame_height, frame_width = seen.saliency.shape
    for rectangle in fuse(parts, 0.7 * (parts[:, 3] - parts[:, 1])):
        x1, y1, x2, y2 = rectangle.tolist()
        whole = x1 > 1 and y1 > 1 and x2 < frame_width - 1 and y2 < frame_height - 1
        if not whole or y2 - y1 < max(SHORTEST, 1.1 * (x2 - x1)):
            continue
        if (blob := cut(seen, rectangle, y2 - y1)) is None or blob.clarity < 1.5 * _CLEAR:
            continue
        top, height, width, area = blob.body()
        upright = height >= max(SHORTEST, 0.6 * (y2 - y1), 1.4 * width)
        if upright and 0.19 < area / height**2 < 0.48:
            yield Sighting(top + height / 2, height, blob.contrast)
