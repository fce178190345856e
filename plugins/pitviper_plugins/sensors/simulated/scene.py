"""The street, the walkers and the camera's noise, put together."""

import cv2
import numpy as np

from pitviper.boxes import as_boxes
from pitviper.types import Array, Band, Boxes
from pitviper_plugins.sensors.simulated.street import paint_street
from pitviper_plugins.sensors.simulated.walkers import Pose, Walker

_NOISE_LEVELS = 5
_NOISE_SLACK = 64
_HIDDEN_SHARE = 0.35


class Scene:
    """`stature` is a typical walker's height as a share of the frame's."""

    def __init__(self, seed: int, width: int, height: int, people: int, stature: float) -> None:
        self._seed, self._width, self._height, self._stature = seed, width, height, stature
        self._walkers = [
            Walker(np.random.default_rng([seed, number]), width, height, stature)
            for number in range(people)
        ]
        self._backdrops: dict[Band, tuple[Array, Array]] = {}

    def picture(self, band: Band, time: float, index: int) -> Array:
        street, noise = self._backdrop(band)
        picture = street.copy()
        for walker, pose in self._far_to_near(time):
            walker.paint(picture, pose, band)
        top, left = np.random.default_rng(index).integers(_NOISE_SLACK, size=2)
        return cv2.add(picture, noise[top : top + self._height, left : left + self._width], picture)

    def truth(self, time: float) -> tuple[Boxes, Array]:
        """Everyone's box, and whether a nearer walker hides much of it."""
        xyxy = as_boxes([pose.box for _, pose in self._far_to_near(time)])
        xyxy = xyxy.clip(0, [self._width, self._height] * 2)
        near, far = xyxy[None], xyxy[:, None]
        sides = np.minimum(near[..., 2:], far[..., 2:]) - np.maximum(near[..., :2], far[..., :2])
        covered = np.triu(sides.clip(0).prod(2), 1).sum(1)
        return xyxy, covered > _HIDDEN_SHARE * (xyxy[:, 2:] - xyxy[:, :2]).prod(1)

    def _far_to_near(self, time: float) -> list[tuple[Walker, Pose]]:
        posed = [(walker, walker.pose(time)) for walker in self._walkers]
        return sorted(posed, key=lambda pair: pair[1].ground)

    def _backdrop(self, band: Band) -> tuple[Array, Array]:
        if band not in self._backdrops:
            street = paint_street(self._seed, self._width, self._height, self._stature, band)
            shape = (self._height + _NOISE_SLACK, self._width + _NOISE_SLACK, *street.shape[2:])
            noise = np.random.default_rng(self._seed).integers(
                _NOISE_LEVELS, size=shape, dtype="u1"
            )
            self._backdrops[band] = street, noise
        return self._backdrops[band]
