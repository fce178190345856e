"""A linear support vector machine."""

import warnings

import numpy as np
from numpy.lib.stride_tricks import as_strided
from pydantic import Field

from pitviper import (
    Adjustable,
    Classifier,
    FeatureView,
    Pictures,
    PlaneView,
    State,
    Survivors,
    stored,
)
from pitviper.types import Array, Matrix, Scores
from pitviper_plugins.classifiers._rows import check_length, require

_BAND_VALUES = 2**20


class Svm(Classifier):
    """A linear support vector machine. On shared planes it scores all windows at once."""

    name = "svm"

    c: float = Field(default=1, gt=0, le=1e6)
    """The cost of a mistake, for features scaled to a spread of 1. Lower is smoother."""
    floor: Adjustable[float] = Field(default=-3, le=0)
    """Regions that score less are dropped. The margin runs from -1 to 1."""

    _weights: Array
    _bias: float

    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        require(self.name, int(is_person.sum()), 1, "sample of a person")
        require(self.name, int((~is_person).sum()), 1, "sample of background")
        centre = features.mean(axis=0)
        spread = float(np.sqrt(features.var(axis=0).sum())) or 1.0
        machine = LinearSVC(C=self.c, class_weight="balanced", tol=1e-3, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit((features - centre) / spread, is_person)
        self._weights = (machine.coef_[0] / spread).astype(np.float32)
        self._bias = float(machine.intercept_[0] - self._weights @ centre)

    def score(self, features: Matrix) -> Scores:
        check_length(self.name, features, len(self._weights))
        return self._scores(features @ self._weights)

    def scan(self, view: FeatureView) -> Survivors:
        if not isinstance(view, PlaneView) or np.prod(view.window) != len(self._weights):
            indices, scores = super().scan(view)
        else:
            weights = self._weights.reshape(view.window)
            sums = [_correlate(view.planes(level), weights) for level in range(len(view.sizes))]
            indices, scores = np.arange(len(view)), self._scores(np.concatenate([[], *sums]))
        kept = scores >= self.floor
        return Survivors(indices[kept], scores[kept])

    def _scores(self, sums: Array) -> Scores:
        # Only a row of zeros sums to exactly 0, and it says that there was nothing to describe.
        return np.where(sums == 0, -np.inf, sums.astype(np.float64) + self._bias)

    def explain(self, view: FeatureView) -> Pictures:
        if not isinstance(view, PlaneView):
            return {}
        return {"weights": np.hstack(list(self._weights.reshape(view.window)))}

    def state(self) -> State:
        return {"weights": self._weights, "bias": np.array([self._bias])}

    def restore(self, state: State) -> None:
        self._weights = stored(state, "weights", np.float32, (None,))
        self._bias = float(stored(state, "bias", np.float64, (1,))[0])


def _correlate(planes: Array, weights: Array) -> Array:
    """Every window's weighted sum, row by row.

    One matrix product gives what each cell would add at each place in a window, and a window
    then sums a diagonal of that.
    """
    channels, height, width = weights.shape
    rows, columns = planes.shape[1] - height + 1, planes.shape[2] - width + 1
    by_place = weights.reshape(channels, -1).T
    band = max(_BAND_VALUES // (height * width * planes.shape[2]), 2 * height)
    sums = np.empty((rows, columns), np.float32)
    for top in range(0, rows, band):
        part, out = planes[:, top : top + band + height - 1], sums[top : top + band]
        terms = (by_place @ part.reshape(channels, -1)).reshape(height, width, *part.shape[1:])
        down, across, row, column = terms.strides
        steps = (down + row, across + column, row, column)
        as_strided(terms, (height, width, *out.shape), steps).sum(axis=(0, 1), out=out)
    return sums.ravel()
