"""How tall and how distinct people are in a scene, from those seen standing alone."""

from collections import deque
from typing import NamedTuple

import numpy as np

from pitviper.types import Array

_BANDS = 8
_KEPT = 25
_ENOUGH = 8
_FAINT = 0.35
"""What has less than this share of people's usual saliency says nothing of their height."""


class Sighting(NamedTuple):
    row: float
    height: float
    strength: float


class _Fit(NamedTuple):
    slope: float
    intercept: float
    shortest: float
    tallest: float
    strength: float


class Heights:
    """On flat ground a person's height grows in a straight line with their row."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._bands: list[deque[Sighting]] = [deque(maxlen=_KEPT) for _ in range(_BANDS)]
        self._fit: _Fit | None = None

    @property
    def settled(self) -> bool:
        return sum(map(len, self._bands)) >= _ENOUGH

    @property
    def strength(self) -> float:
        """People's usual highest saliency; 0 until anyone has been seen."""
        return self._fit.strength if self._fit else 0

    def at(self, row: float) -> float | None:
        """The height of someone whose middle is in this row, once anyone has been seen."""
        if (fit := self._fit) is None:
            return None
        return min(max(fit.slope * row + fit.intercept, fit.shortest), fit.tallest)

    def add(self, sightings: list[Sighting]) -> None:
        sightings = [seen for seen in sightings if seen.strength >= _FAINT * self.strength]
        for seen in sightings:
            self._bands[min(int(seen.row / self._rows * _BANDS), _BANDS - 1)].append(seen)
        if sightings:
            self._fit = _fitted(np.array([seen for band in self._bands for seen in band]))


def _fitted(sightings: Array) -> _Fit:
    # Specks and scraps of people outnumber whole ones, but are small and faint.
    _, heights, strengths = sightings.T
    weights = heights * strengths**2
    height, strength = _middle(heights, weights), _middle(strengths, weights)
    likely = sightings[(heights > 0.3 * height) & (strengths >= _FAINT * strength)]
    rows, heights, _ = likely[:: -(-len(likely) // 60)].T
    # Theil and Sen's slope, from pairs that are at least a person apart.
    apart = rows[:, None] - rows
    pairs = apart > height
    slope = 0.0
    if np.count_nonzero(pairs) >= 10:
        slopes = (heights[:, None] - heights)[pairs] / apart[pairs]
        weights = np.minimum(heights[:, None], heights)[pairs] * apart[pairs]
        slope = min(max(_middle(slopes, weights), 0), 1)
    level = heights - slope * rows
    off = np.abs(level - _middle(level, heights))
    intercept = float(np.median(level[off < 0.35 * heights]))
    return _Fit(slope, intercept, 0.8 * float(heights.min()), 1.25 * float(heights.max()), strength)


def _middle(values: Array, weights: Array) -> float:
    """The weighted median."""
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])
