"""Between probabilities and logits."""

import numpy as np
from numpy.typing import ArrayLike

from pitviper.types import Indices, Scores


def logit(probabilities: ArrayLike, margin: float = 1e-12) -> Scores:
    """Always finite: a probability counts as at least `margin` away from 0 and from 1."""
    within = np.clip(np.asarray(probabilities, np.float64), margin, 1 - margin)
    return np.log(within / (1 - within))


def sigmoid(logits: Scores) -> Scores:
    """It does not overflow."""
    return np.exp(-np.logaddexp(0, -logits))


def most_uncertain(logits: Scores, count: int, centre: float, radius: float) -> Indices:
    """Up to `count` logits within `radius` of `centre`, the nearest first."""
    distance = np.abs(logits - centre)
    chosen = np.argsort(distance, kind="stable")[:count]
    return chosen[distance[chosen] < radius]
