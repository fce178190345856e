"""Miss rate and average precision from counts, for one test set or many resampled ones."""

from typing import NamedTuple

import numpy as np

from pitviper.types import Array

_REFERENCES = 10 ** np.linspace(-2, 0, 9)
_RECALLS = np.linspace(0, 1, 101)


class Curve(NamedTuple):
    """Counts as the threshold falls: a row for each test set and a column for each threshold."""

    found: Array
    false_alarms: Array
    people: Array
    """One column."""
    frames: Array
    """One column."""

    @property
    def recall(self) -> Array:
        return ratio(self.found, self.people)

    @property
    def precision(self) -> Array:
        return self.found / np.maximum(self.found + self.false_alarms, 1)

    @property
    def per_frame(self) -> Array:
        """False positives per image (FPPI)."""
        return ratio(self.false_alarms, self.frames)

    def miss_rate(self) -> Array:
        """The log-average over nine rates of false alarms, from 0.01 to 1 a frame, in percent."""
        rates = self.per_frame
        best = [self.found.max(axis=1, where=rates <= rate, initial=0) for rate in _REFERENCES]
        missed = 1 - ratio(np.stack(best, axis=1), self.people)
        return 100 * np.exp(np.log(np.maximum(missed, 1e-10)).mean(axis=1))

    def average_precision(self) -> Array:
        """The mean over 101 recalls of the best precision at that recall or more."""
        envelope = np.maximum.accumulate(self.precision[:, ::-1], axis=1)[:, ::-1]
        reached = np.searchsorted(_RECALLS, self.recall, "right")
        mean = (envelope * np.diff(reached, axis=1, prepend=0)).sum(axis=1) / len(_RECALLS)
        return np.where(self.people[:, 0] > 0, mean, np.nan)


def ratio(part: Array, whole: Array) -> Array:
    """Not a number where the whole is nothing."""
    return part / np.where(whole > 0, whole, np.nan)
