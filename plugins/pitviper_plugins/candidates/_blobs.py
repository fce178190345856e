"""From salient contours to the silhouettes of people and groups."""

from collections.abc import Callable, Iterator, Sequence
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
_LARGEST = 1000
"""In squares of a person's height. A change that large is not people."""
_LOWEST_OUTLINE = 1.3
"""In thresholds."""
_FAINTEST = 0.15
"""A blob needs this share of the saliency that the scene's people usually have."""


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
    strength: float
    """Its highest saliency."""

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


def blobs(
    seen: Comparison, height_at: Callable[[float], float], reach: float, usual: float
) -> Iterator[Blob]:
    """Fused contours as silhouettes.

    `reach` is the fusing distance in people's heights, and `usual` their saliency.
    """
    from pitviper_plugins.candidates._outlines import fuse

    parts = seen.parts
    heights = np.array([height_at((y1 + y2) / 2) for _, y1, _, y2 in parts.tolist()])
    for rectangle in fuse(parts, reach * heights).tolist():
        height = height_at((rectangle[1] + rectangle[3]) / 2)
        if rectangle[3] - rectangle[1] >= 0.3 * height and (
            blob := cut(seen, rectangle, height, usual)
        ):
            yield blob


def cut(
    seen: Comparison, rectangle: Sequence[float], height: float, usual: float = 0
) -> Blob | None:
    """The silhouette inside a rectangle of contours, if they are clear of the noise."""
    from pitviper_plugins.candidates._outlines import silhouette

    strength = seen.strength(rectangle)
    if strength <= _FAINTEST * usual:
        return None
    # A faint person's contours may be only a part of them.
    lacking, edge = max(height - (rectangle[3] - rectangle[1]), 0), 1 + height / 12
    rows, columns = slices(rectangle, edge + 0.25 * lacking, edge + 0.7 * lacking)
    patch = seen.difference[rows, columns]
    down, across = patch.shape
    size = (max(round(across * BODY / height), 1), max(round(down * BODY / height), 1))
    if size[0] * size[1] > _LARGEST * BODY**2:
        return None
    patch = cv2.resize(
        patch, size, interpolation=cv2.INTER_AREA if height > 2 * BODY else cv2.INTER_LINEAR
    )
    ground = median(np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]]))
    cover, main = silhouette(patch, ground, _LOWEST_OUTLINE * seen.floor)
    scale = across / size[0], down / size[1]
    return Blob(cover, main, (columns.start, rows.start), scale, strength)


def lone_people(seen: Comparison) -> Iterator[Sighting]:
    """Each whole silhouette with the build of one person.

    It assumes no size, so it can tell what size to assume.
    """
    from pitviper_plugins.candidates._outlines import fuse

    parts = seen.parts
    frame_height, frame_width = seen.saliency.shape
    for rectangle in fuse(parts, 0.7 * (parts[:, 3] - parts[:, 1])).tolist():
        x1, y1, x2, y2 = rectangle
        whole = x1 > 1 and y1 > 1 and x2 < frame_width - 1 and y2 < frame_height - 1
        if not whole or y2 - y1 < max(SHORTEST, 1.1 * (x2 - x1)):
            continue
        if (blob := cut(seen, rectangle, y2 - y1)) is None or blob.strength < 2 * seen.floor:
            continue
        top, height, width, area = blob.body()
        upright = height >= max(SHORTEST, 0.6 * (y2 - y1), 1.4 * width)
        if upright and 0.19 < area / height**2 < 0.48:
            yield Sighting(top + height / 2, height, blob.strength)
