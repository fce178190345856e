"""Places in a frame where people may be."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike

from pitviper import boxes
from pitviper.frame import Frame
from pitviper.types import Array, Boxes, Indices, Scores


class Regions:
    """A batch of boxes in one frame. Boxes may reach past the frame's edge.

    A subclass may leave its boxes implicit, as `WindowGrid` does, by overriding `__len__`,
    `boxes` and `matching`.
    """

    def __init__(
        self,
        frame: Frame,
        xyxy: ArrayLike = (),
        scores: ArrayLike | None = None,
        maps: Mapping[str, Array] | None = None,
    ) -> None:
        self.frame = frame
        self._xyxy = boxes.as_boxes(xyxy)
        self.scores: Scores | None = None if scores is None else np.asarray(scores, np.float64)
        """Logits, from a candidate or an earlier stage that scores its boxes."""
        self.maps = maps or {}
        """What the candidate worked out over the whole frame, such as `saliency`."""

    def __len__(self) -> int:
        return len(self._xyxy)

    def boxes(self, indices: Indices) -> Boxes:
        return self._xyxy[indices]

    @property
    def xyxy(self) -> Boxes:
        return self.boxes(np.arange(len(self)))

    def take(self, indices: Indices) -> "Regions":
        return self.at(self.boxes(indices), None if self.scores is None else self.scores[indices])

    def at(self, xyxy: ArrayLike, scores: ArrayLike | None = None) -> "Regions":
        """Other boxes in the same frame, with the same maps."""
        return Regions(self.frame, xyxy, scores, self.maps)

    def matching(self, people: Boxes) -> "Regions":
        """The region to learn each labelled person from.

        It is the proposal that found the person, so that training sees the boxes that detection
        will see. Someone whom no proposal found keeps the labelled box, and the lowest score.
        """
        if not len(self):
            return self.at(people, None if self.scores is None else np.zeros(len(people)))
        overlap = boxes.overlaps(people, self.xyxy)
        best, found = overlap.argmax(axis=1), overlap.max(axis=1) >= 0.5
        scores = None
        if self.scores is not None:
            scores = np.where(found, self.scores[best], self.scores.min())
        return self.at(np.where(found[:, None], self.boxes(best), people), scores)

    def crops(self, height: int, width: int, image: Array | None = None) -> Array:
        """Every region resampled to one size: (N, height, width), then the image's channels.

        They are cut from `image`, by default the frame's 8-bit grey, whose edge is repeated.
        """
        image = self.frame.grey if image is None else image
        crops = np.empty((len(self), height, width, *image.shape[2:]), image.dtype)
        for index, box in enumerate(self.xyxy.tolist()):
            crops[index] = _crop(image, box, height, width)
        return crops


def _crop(image: Array, box: list[float], height: int, width: int) -> Array:
    x1, y1, x2, y2 = box
    # Sample at a whole multiple of the size and average down, so that large boxes do not alias.
    across = min(max(round((x2 - x1) / width), 1), 8)
    down = min(max(round((y2 - y1) / height), 1), 8)
    step_x, step_y = (x2 - x1) / (width * across), (y2 - y1) / (height * down)
    to_image = np.array([[step_x, 0, x1 + step_x / 2 - 0.5], [0, step_y, y1 + step_y / 2 - 0.5]])
    sampled = cv2.warpAffine(
        image,
        to_image,
        (width * across, height * down),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(sampled, (width, height), interpolation=cv2.INTER_AREA)
