"""People as the standing figures that best explain what has changed."""

from collections.abc import Sequence
from functools import cache
from math import log

import cv2
import numpy as np
from pydantic import Field

from pitviper import Adjustable, PitviperError, Sample, State, boxes, stored
from pitviper.types import Array, Band, Boxes, Scores
from pitviper_plugins.candidates._background import Comparison, Scene, slices
from pitviper_plugins.candidates._blobs import BODY, SHORTEST, Blob, blobs
from pitviper_plugins.candidates._foreground import Foreground

_HEIGHTS = (16, 18, 20, 22, 24, 26, 28, 30, 32)
_BUILDS = (0.26, 0.4)
"""A trunk's width in heights, from the side and from the front."""
_SLIM = _HEIGHTS.index(BODY) + 1
_REACH = max(_HEIGHTS) // 2
_AREA = 0.3 * BODY**2
"""About what one person covers."""
_SPILL = 0.5
"""What covering a pixel of background costs, where one of silhouette gains 1."""
_PRICE = 0.12
"""What a figure must gain, in people's areas, to be placed beside others."""
_PRICE_APART = 0.04
"""The same away from others, where it cannot be a piece of one of them."""
_ODD = 1.3
"""How fast the price rises for a height that is unusual in this part of the scene."""
_APART = 5
_CROWDED, _BETTER = 0.6, 0.05
"""Past the first total gain slim figures are tried too, and win if they gain the second more."""
_SURE = 0.02
"""What a figure gains above its price when it is as likely a person as not."""
_CLARITY, _FAINT, _MIRRORED = 1.45, 0.2, 0.35
"""The same for its saliency: in thresholds, as a share of what the scene's people usually have,
and as a share of that of someone just above, whose reflection it may be."""
_BOTH = 2.5
"""A poor fit must be distinct, and a faint figure must fit well: their logits add up to this."""
_LIMB, _SPINE = 0.15, 0.8
"""A figure that gains less than this beside a better one needs this share of its spine filled."""
_BULK = (32, 14)
"""The width and height of a patch that people do not fill without gaps."""
_MAX_FIGURES = 2000
_FUSION = 0.7
_LARGEST_MARGIN = 1000


class Silhouettes(Foreground):
    """Fits standing figures to what differs from a fixed camera's background, and scores them.

    It works out how tall people are from the scene. Training only sets how loose its boxes are.
    """

    name = "silhouettes"
    scored = True

    height: Adjustable[float | None] = Field(default=None, ge=SHORTEST, le=10_000)
    """A person's height in pixels, if it should not be worked out."""
    tight: Adjustable[bool] = False
    """Leave out the margin that the training labels had round people."""

    _margin: Array
    """Pixels added to a box's width and height."""

    def fit(self, samples: Sequence[Sample], band: Band, seed: int) -> None:
        margins = [
            size - (boxes.PERSON_ASPECT * body, body) for size, body in self._bodies(samples, band)
        ]
        self._margin = np.median(margins or [np.zeros(2)], axis=0).clip(0, _LARGEST_MARGIN)

    def _find(self, seen: Comparison, scene: Scene) -> tuple[Boxes, Scores]:
        # Until someone has been seen alone, the tallest thing in sight is taken for a person.
        guess = max(boxes.heights(seen.parts).max(initial=SHORTEST), len(seen.saliency) / 12)
        usual = scene.heights.strength

        def height_at(row: float) -> float:
            return self.height or scene.heights.at(row) or guess

        found, fits = [boxes.as_boxes()], [np.empty(0)]
        for blob in blobs(seen, height_at, _FUSION, usual):
            xyxy, fit = _figures(blob)
            found.append(blob.in_frame(xyxy))
            fits.append(fit)
        fit = np.concatenate(fits)
        best = np.argsort(-fit, kind="stable")[:_MAX_FIGURES]
        xyxy = np.concatenate(found)[best]
        margin = 0 if self.tight else np.concatenate([-self._margin, self._margin]) / 2
        fit, distinct = fit[best], _distinctness(xyxy, seen, usual)
        return xyxy + margin, np.minimum(np.minimum(fit, distinct), fit + distinct - _BOTH)

    def state(self) -> State:
        return {"margin": self._margin}

    def restore(self, state: State) -> None:
        self._margin = stored(state, "margin", np.float64, (2,))
        if ((self._margin < 0) | (self._margin > _LARGEST_MARGIN)).any():
            raise PitviperError("its margin is out of range")


def _figures(blob: Blob) -> tuple[Boxes, Scores]:
    """Boxes in the blob's own pixels, and their logits."""
    values = blob.cover * np.float32(1 + _SPILL) - np.float32(_SPILL)
    values = cv2.copyMakeBorder(values, *[_REACH] * 4, cv2.BORDER_CONSTANT, value=(-_SPILL,))
    xyxy, gains = _arranged(values, _PRICE)
    for box in xyxy:
        values[slices(box + _REACH, _APART, _APART)] = -_SPILL
    if np.count_nonzero(values > 0) > 2 * _PRICE_APART * _AREA:
        more, more_gains = _arranged(values, _PRICE_APART)
        xyxy, gains = np.concatenate([xyxy, more]), np.concatenate([gains, more_gains])
    fit = 12 * (gains - _SURE)
    if len(xyxy) > 1:
        fit = np.where(_limbs(blob.cover, xyxy, gains), np.minimum(fit, -0.5), fit)
        fit = np.where(_in_bulk(blob.cover, xyxy), np.minimum(fit, -1), fit)
    return xyxy, fit


def _distinctness(xyxy: Boxes, seen: Comparison, usual: float) -> Scores:
    """Logits from how sharp each figure's contours are, away from its head and feet."""
    heights, (across, down) = boxes.heights(xyxy), boxes.centres(xyxy).T
    middles = xyxy + heights[:, None] * (-0.05, 0.15, 0.05, -0.1)
    strengths = np.array([max(seen.strength(box), 1e-3) for box in middles.tolist()])
    drop, shift = down[:, None] - down, np.abs(across[:, None] - across)
    under = (drop > 0.7 * heights) & (drop < 2.5 * heights) & (shift < 0.4 * heights)
    mirrored = _MIRRORED * (under * strengths).max(axis=1, initial=0)
    return 5 * np.log(strengths / np.maximum(mirrored, max(_CLARITY * seen.floor, _FAINT * usual)))


def _arranged(values: Array, price: float) -> tuple[Boxes, Array]:
    """The figures' boxes, and what each gains above the price."""
    from pitviper_plugins.candidates._figures import arrange

    shapes, oddness = _shapes()
    costs = _AREA * (price + oddness)
    total, figures, gains = arrange(values, shapes, costs, _REACH, len(shapes))
    if total > _CROWDED * _AREA:
        # A stout figure may have taken two people for one, which slim ones do not.
        slim = arrange(values, shapes, costs, _REACH, _SLIM)
        if slim[0] > total + _BETTER * _AREA:
            _, figures, gains = slim
    rows, columns, kinds = figures[gains > 0].T
    across = columns - _REACH + (shapes[kinds, 1, 2] + shapes[kinds, 1, 3]) / 2
    down, half = rows - _REACH, shapes[kinds, 2, 1]
    wide = boxes.PERSON_ASPECT * half
    xyxy = np.column_stack([across - wide, down - half, across + wide, down + half])
    return xyxy, gains[gains > 0] / _AREA


def _limbs(cover: Array, xyxy: Boxes, gains: Array) -> Array:
    """Which figures are more likely the outstretched leg or umbrella of a better one."""
    touching = (boxes.overlaps(xyxy, xyxy) > 0) & (gains[:, None] < gains)
    limbs = touching.any(axis=1) & (gains < _LIMB)
    for index in np.flatnonzero(limbs):
        spine = cover[slices(xyxy[index], -0.3 * (xyxy[index, 2] - xyxy[index, 0]))]
        covered = np.count_nonzero(spine.max(axis=1, initial=0) > 0.5)
        limbs[index] = covered < _SPINE * (xyxy[index, 3] - xyxy[index, 1])
    return limbs


def _in_bulk(cover: Array, xyxy: Boxes) -> Array:
    """Which figures only fill something wide and solid, such as a car, and show no head."""
    solid = cv2.blur(cover, _BULK, borderType=cv2.BORDER_CONSTANT) > 0.8
    inside = np.zeros(len(xyxy), bool)
    if solid.any():
        bulk = cv2.dilate(solid.view(np.uint8), np.ones(np.add(_BULK[::-1], BODY), np.uint8))
        edged = np.pad(cover, _REACH)
        for index, ((x, y), top) in enumerate(zip(boxes.centres(xyxy), xyxy[:, 1], strict=True)):
            row, column = int(top) + _REACH, int(x) + _REACH
            line = edged[row : row + 3, column - 6 : column + 7].mean(axis=0)
            head = line[4:9].max() - max(line[:4].min(), line[9:].min()) > 0.6
            inside[index] = bulk[slices((x, y, x + 1, y + 1))].any() and not head
    return inside


@cache
def _shapes() -> tuple[Array, Array]:
    """The figures' rectangles, and their costs: more for a height that is unusual here."""
    shapes, costs = [], []
    for build in _BUILDS:
        for height in _HEIGHTS:
            trunk = round(build * height)
            rows = [round(share * height) - height // 2 for share in (0, 0.15, 0.6, 1)]
            # Widths keep the trunk's parity, so that a figure is symmetric.
            widths = [trunk - 2 * round((trunk - w) / 2) for w in (height / 6, trunk, 0.75 * trunk)]
            shapes.append([(*rows[i : i + 2], -(w // 2), w - w // 2) for i, w in enumerate(widths)])
            costs.append(_ODD * log(height / BODY) ** 2)
    return np.array(shapes, np.intp), np.array(costs, np.float32)
