"""A perceptron with one hidden layer."""

import warnings
from typing import Any

import numpy as np
from pydantic import Field

from pitviper import Classifier, State, stored
from pitviper.types import Array, Matrix, Scores
from pitviper_plugins.classifiers._rows import check_length, require


class Mlp(Classifier):
    """A perceptron with one hidden layer. Its scores are logits."""

    name = "mlp"

    hidden: int = Field(default=32, ge=1, le=4096)
    """Units in the hidden layer."""
    decay: float = Field(default=1, ge=0, le=1e4)
    """The L2 penalty on the weights. Higher is smoother."""

    _layers: State

    @classmethod
    def migrate(cls, node: dict[str, Any], owner: dict[str, Any]) -> None:
        """In 0.1.0, `earlier` above 0 chose what is now the stage's `rescore`."""
        if "earlier" in node:
            weight, policy = node.pop("earlier"), owner.pop("rescore", None)
            if weight:
                policy = policy if isinstance(policy, dict) else {"max_boxes": 4}
                owner["rescore"] = policy | {"earlier_weight": weight}
        if "reviews" in node:
            count = node.pop("reviews")
            if isinstance(owner.get("rescore"), dict):
                owner["rescore"]["max_boxes"] = count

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
