"""Random choices, as augmentation makes them."""

import numpy as np


class Dice(np.random.Generator):
    """A seeded generator with shorthands that cost less than NumPy's for one number."""

    def __init__(self, seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def factor(self, low: float, high: float) -> float:
        """Uniform on a logarithmic scale."""
        return low * (high / low) ** self.random()
