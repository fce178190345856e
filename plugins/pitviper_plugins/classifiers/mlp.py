"""A perceptron with one hidden layer."""

import warnings

import numpy as np
from pydantic import Field

from pitviper import Adjustable, Classifier, FeatureView, State, Survivors, most_uncertain, stored
from pitviper.types import Array, Matrix, Scores
from pitviper_plugins.classifiers._rows import check_length, require

_DOUBTFUL, _SETTLED = 1.0, 3.4
"""A second opinion is worth most at the first log-odds, and little beyond the second from it."""


class Mlp(Classifier):
    """A perceptron with one hidden layer. Its scores are log-odds."""

    name = "mlp"

    hidden: int = Field(default=32, ge=1, le=4096)
    """Units in the hidden layer."""
    decay: float = Field(default=1, ge=0, le=1e4)
    """The L2 penalty on the weights. Higher is smoother."""
    earlier: Adjustable[float] = Field(default=0, ge=0, le=1)
    """Above 0, it gives a second opinion, and this share of a score stays the earlier stage's."""
    reviews: Adjustable[int] = Field(default=4, ge=1, le=1000)
    """How many regions get that second opinion for each 640×480 pixels: those most in doubt."""

    _layers: State

    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        require(self.name, int(is_person.sum()), 1, "sample of a person")
        require(self.name, int((~is_person).sum()), 1, "sample of background")
        centre = features.mean(axis=0)
        spread = float(np.sqrt(features.var(axis=0).mean())) or 1.0
        network = MLPClassifier(
            (self.hidden,), alpha=self.decay, learning_rate_init=0.003, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((features - centre) / spread, is_person)
        inner = network.coefs_[0] / spread
        layers = {
            "inner": inner,
            "inner_bias": network.intercepts_[0] - centre @ inner,
            "outer": network.coefs_[1][:, 0],
            "outer_bias": network.intercepts_[1],
        }
        self._layers = {key: array.astype(np.float32) for key, array in layers.items()}

    def score(self, features: Matrix) -> Scores:
        layers = self._layers
        check_length(self.name, features, len(layers["inner"]))
        active = np.maximum(features @ layers["inner"] + layers["inner_bias"], 0)
        return (active @ layers["outer"] + layers["outer_bias"]).astype(np.float64)

    def scan(self, view: FeatureView) -> Survivors:
        if not self.earlier or view.regions.scores is None:
            return super().scan(view)
        scores = view.regions.scores.copy()
        frame = view.regions.frame
        area = max(round(frame.width * frame.height / (640 * 480)), 1)
        chosen = most_uncertain(scores, self.reviews * area, _DOUBTFUL, _SETTLED)
        if len(chosen):
            scores[chosen] += (1 - self.earlier) * (self.score(view.take(chosen)) - scores[chosen])
        return Survivors(np.arange(len(view)), scores)

    def state(self) -> State:
        return self._layers

    def restore(self, state: State) -> None:
        shapes = {
            "inner": (None, self.hidden),
            "inner_bias": (self.hidden,),
            "outer": (self.hidden,),
            "outer_bias": (1,),
        }
        self._layers = {key: stored(state, key, np.float32, size) for key, size in shapes.items()}
