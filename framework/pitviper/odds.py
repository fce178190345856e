"""Between chances and log-odds."""

import numpy as np
from numpy.typing import ArrayLike

from pitviper.types import Indices, Scores


def log_odds(chances: ArrayLike, margin: float = 1e-12) -> Scores:
    """Always finite: a chance counts as at least `margin` away from 0 and from 1."""
    within = np.clip(np.asarray(chances, np.float64), margin, 1 - margin)
    return np.log(within / (1 - within))


def chance(odds: Scores) -> Scores:
    """The sigmoid, which does not overflow."""
    return np.exp(-np.logaddexp(0, -odds))


def most_doubtful(odds: Scores, count: int, doubtful: float, settled: float) -> Indices:
    """Up to `count` that are worth a second opinion, the nearest to the log-odds `doubtful` first.

    Those that are `settled` or further from it are left out.
    """
    doubt = np.abs(odds - doubtful)
    chosen = np.argsort(doubt, kind="stable")[:count]
    return chosen[doubt[chosen] < settled]
