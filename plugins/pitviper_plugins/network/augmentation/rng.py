"""Random choices, as augmentation makes them."""

import numpy as np


class Rng(np.random.Generator):
    """A seeded generator with shorthands that cost less than NumPy's for one number."""

    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.random()

    def below(self, count: int) -> int:
        return int(self.random() * count)

    def weighted(self, cumulative: np.ndarray) -> int:
        """An index, from the running sum of the weights."""
        return int(cumulative.searchsorted(self.random() * cumulative[-1], side="right"))
