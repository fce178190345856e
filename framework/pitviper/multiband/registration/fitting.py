"""Estimating the homography from visible to thermal pixels, by points or by people."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from pitviper import boxes
from pitviper.errors import PitviperError
from pitviper.multiband.registration.lenses import transform
from pitviper.sample import spread
from pitviper.types import Array, Boxes

MIN_PLACES = 8
"""People must have been matched at this many separate places."""
_MIN_SHARE = 0.4
_MAX_HYPOTHESES = 400
_MAX_PAIRS = 20_000
_ROUNDS = 4
_NEAR = 0.25
"""Two sightings are of one person if they are within this share of a height of each other."""
# How far two cameras side by side depart from a similarity, in aspect, shear and perspective,
# and how much taller one band's detector may draw everyone.
_DEPARTURES = np.array([0.02, 0.01, 0.02, 0.02, 0.05])


class Fit(NamedTuple):
    homography: Array
    errors: Array
    """For each pair that was used, how far apart it remains, in thermal pixels."""


def fit_points(thermal: Array, visible: Array) -> Fit:
    """The least-squares homography through (N, 2) points of each band."""
    if len(thermal) < 4:
        raise PitviperError(f"a homography needs at least 4 pairs of points, not {len(thermal)}.")
    if not np.isfinite([thermal, visible]).all():
        raise PitviperError("a point lies outside what the lens's calibration covers.")
    widths = [np.linalg.svd(p - p.mean(axis=0), compute_uv=False) for p in (thermal, visible)]
    homography = cv2.findHomography(visible, thermal)[0]
    if homography is None or any(narrow <= 0.03 * wide for wide, narrow in widths):
        raise PitviperError("the points lie along one line. Spread them over the picture.")
    fit = _judged(homography, thermal, visible)
    if np.isnan(fit.errors).any():
        raise PitviperError("no view fits these points. Check that each row is one place.")
    return fit


def fit_people(sightings: Sequence[tuple[Boxes, Boxes]], width: int) -> Fit:
    """The homography that best lines up each moment's thermal and visible boxes.

    Who is who is not known, so each possible pair suggests a scale and a shift, and the one that
    most other pairs agree with is refined. `width` is the thermal frame's.
    """
    pairs = _Pairs(sightings)
    hypotheses = [pairs.hypothesis(at) for at in spread(range(len(pairs.thermal)), _MAX_HYPOTHESES)]
    homography = max(hypotheses, key=pairs.support, default=np.eye(3))
    for _ in range(_ROUNDS):
        matched = pairs.matched(homography)
        if len(matched) < 2:
            break
        homography = _refine(homography, pairs.thermal[matched], pairs.visible[matched], width)
    matched = pairs.matched(homography)
    thermal, visible = pairs.thermal[matched, 0], pairs.visible[matched, 0]
    places = len(np.unique(thermal // (width / 32), axis=0))
    if places < MIN_PLACES or len(matched) < _MIN_SHARE * pairs.possible:
        raise PitviperError(
            f"Of {pairs.possible} sightings of people in both bands, {len(matched)} line up, at "
            f"{places} places: too few to register by. Record someone walking all over the view "
            "in good light, check `pairing.offset`, or give --points."
        )
    return _judged(homography, thermal, visible)


class _Pairs:
    """Every thermal box with every visible one of its moment, as (N, 3, 2): centre, head, feet."""

    def __init__(self, sightings: Sequence[tuple[Boxes, Boxes]]) -> None:
        rows = [(np.empty((0, 3, 2)), np.empty((0, 3, 2)), np.empty((0, 2), int))]
        seen, total = np.zeros(2, int), 0
        self.possible = 0
        for thermal, visible in sightings:
            which = np.indices((len(thermal), len(visible))).reshape(2, -1).T
            if (total := total + len(which)) > _MAX_PAIRS:
                break
            rows.append((_spine(thermal)[which[:, 0]], _spine(visible)[which[:, 1]], which + seen))
            seen = seen + (len(thermal), len(visible))  # noqa: RUF005
            self.possible += min(len(thermal), len(visible))
        self.thermal, self.visible, self._boxes = map(np.concatenate, zip(*rows, strict=True))

    def hypothesis(self, at: int) -> Array:
        scale = _heights(self.thermal[[at]])[0] / _heights(self.visible[[at]])[0]
        x, y = self.thermal[at, 0] - scale * self.visible[at, 0]
        return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])

    def support(self, homography: Array) -> float:
        return float(np.maximum(1 - self._distances(homography) / (2 * _NEAR), 0).sum())

    def matched(self, homography: Array) -> Array:
        """The pairs that are near, and are each of their two boxes' nearest."""
        distances = self._distances(homography)
        near = np.argsort(distances, kind="stable")[: np.count_nonzero(distances < _NEAR)]
        ours, theirs = (np.unique(column, return_index=True)[1] for column in self._boxes[near].T)
        return near[np.intersect1d(ours, theirs)]

    def _distances(self, homography: Array) -> Array:
        apart = np.linalg.norm(_moved(homography, self.visible) - self.thermal, axis=2).max(axis=1)
        return np.nan_to_num(apart / _heights(self.thermal), nan=np.inf)


def _refine(start: Array, thermal: Array, visible: Array, width: int) -> Array:
    """People stand in a narrow strip of most views, so the fit is held near a similarity."""
    middle = visible[:, 0].mean(axis=0)
    scale = float(np.median(_heights(thermal) / _heights(visible))) / width
    centred = np.array([[scale, 0, -scale * middle[0]], [0, scale, -scale * middle[1]], [0, 0, 1]])
    # A detector is surer of a person's centre than of the height.
    deviations = (1 + _heights(thermal)[:, None] * (0.03, 0.1, 0.1))[..., None]

    def homography(values: Array) -> Array:
        x, y, zoom, roll, aspect, shear, pan, tilt = values[:8]
        rows = [[zoom + aspect, shear - roll, x], [shear + roll, zoom - aspect, y], [pan, tilt, 1]]
        return np.diag([width, width, 1]) @ rows @ centred

    def misses(values: Array) -> Array:
        drawn = visible + values[8] * (visible - visible[:, :1])
        apart = np.nan_to_num(_moved(homography(values), drawn) - thermal, nan=width)
        return np.append(apart / deviations, values[4:] / _DEPARTURES)

    x, y = transform(start, middle[None])[0] / width
    similarity = np.append([x, y, 1, 0], np.zeros_like(_DEPARTURES))
    return homography(least_squares(misses, similarity, loss="soft_l1").x)


def _judged(homography: Array, thermal: Array, visible: Array) -> Fit:
    homography = homography / (homography[2] @ np.append(visible.mean(axis=0), 1))
    return Fit(homography, np.linalg.norm(transform(homography, visible) - thermal, axis=1))


def _spine(xyxy: Boxes) -> Array:
    # A box's corners lie between pixels, and a homography counts from their centres.
    along = boxes.heights(xyxy)[:, None, None] * np.array([(0, 0), (0, -0.5), (0, 0.5)])
    return boxes.centres(xyxy)[:, None] + along - 0.5


def _heights(spines: Array) -> Array:
    return spines[:, 2, 1] - spines[:, 1, 1]


def _moved(homography: Array, spines: Array) -> Array:
    return transform(homography, spines.reshape(-1, 2)).reshape(spines.shape)
