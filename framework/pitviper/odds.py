"""Between chances and log-odds."""

import numpy as np
from numpy.typing import ArrayLike

from pitviper.types import Scores


def log_odds(chances: ArrayLike, margin: float = 1e-12) -> Scores:
    """Always finite: a chance counts as at least `margin` away from 0 and from 1."""
    within = np.clip(np.asarray(chances, np.float64), margin, 1 - margin)
    return np.log(within / (1 - within))


def chance(odds: Scores) -> Scores:
    """The sigmoid, which does not overflow."""
    return np.exp(-np.logaddexp(0, -odds))
