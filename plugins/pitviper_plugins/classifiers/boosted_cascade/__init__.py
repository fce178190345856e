"""Boosted trees run as a soft cascade (Dollár et al. 2014)."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from pitviper import (
    Adjustable,
    Classifier,
    Examples,
    FeatureView,
    Field,
    PitviperError,
    PlaneView,
    State,
    Survivors,
    stored,
)
from pitviper.types import Array, Matrix, Scores
from pitviper_plugins.classifiers.boosted_cascade.forest import Forest


class BoostedCascade(Classifier):
    """Real AdaBoost over small trees, which drops a window as soon as it falls behind."""

    name = "boosted-cascade"
    renamed: ClassVar = {
        "people_lost": "max_miss_rate",
        "others_lost": "max_rejection_rate",
        "doubted": "outlier_share",
    }

    trees: int = Field(default=2048, ge=1, le=16_384)
    """How many trees a person has to pass."""
    depth: int = Field(default=2, ge=1, le=6)
    """Each tree's depth. Depth 2 scans fastest by far."""
    stages: int = Field(default=4, ge=1, le=8)
    """Training starts anew this often, with the last cascade's false alarms and more trees."""
    shrinkage: float = Field(default=0.15, gt=0, le=1)
    """Each tree's outputs are multiplied by this."""
    feature_share: float = Field(default=1 / 16, gt=0, le=1)
    """The share of the features that each layer of a tree chooses from."""
    samples_per_tree: int = Field(default=4000, ge=100, le=10**6)
    """About how many examples, drawn by weight, choose a tree's splits. All set its leaves."""
    max_miss_rate: float = Field(default=0.01, ge=0, le=0.5)
    """The rejection trace is above at most this share of the training people, at any one tree."""
    max_rejection_rate: float = Field(default=0.9, ge=0, le=1)
    """And above at most this share of the training background."""
    outlier_share: float = Field(default=0, ge=0, le=0.9)
    """The share of the people that each stage leaves out: those that the last one liked least.
    For labels drawn in the other band, which are misplaced or on people hidden by the dark."""
    slack: Adjustable[float] = Field(default=0, ge=-10, le=100)
    """Lowers the trace. More finds fainter people, and takes longer."""

    _forest: Forest | None = None
    _lenient: Forest | None = None
    _bias: float = 0.0

    @property
    def forest(self) -> Forest:
        """The trees as they run."""
        if self._lenient is None:
            raise PitviperError("boosted-cascade has not been trained.")
        return self._lenient

    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        self._grow(features[is_person], [features[~is_person]], self.trees, seed)

    def train(self, examples: Examples) -> None:
        people = everyone = examples.positives()
        others = [examples.negatives()]
        for stages_left in range(self.stages - 1, 0, -1):
            trees = max(self.trees // 4 ** min(stages_left, 3), min(self.trees, 8))
            self._grow(people, others, trees, examples.seed)
            # Whatever gets through the cascade is worth learning from, however low it scores.
            self._bias = -float(self.forest.trace[-1])
            others.append(examples.hard_negatives(self))
            if self.outlier_share:
                unchecked = replace(self.forest, trace=np.full_like(self.forest.trace, -np.inf))
                scores = unchecked.score(everyone)
                people = everyone[scores >= np.quantile(scores, self.outlier_share)]
        self._grow(people, others, self.trees, examples.seed)

    def score(self, features: Matrix) -> Scores:
        return self.forest.score(features) + self._bias

    def scan(self, view: FeatureView) -> Survivors:
        if not isinstance(view, PlaneView):
            return super().scan(view)
        indices, scores = self.forest.scan(view)
        return Survivors(indices, scores.astype(np.float64) + self._bias)

    def state(self) -> State:
        forest = self._forest or self.forest
        return {
            "width": np.array(forest.width, np.int64),
            "features": forest.features,
            "thresholds": forest.thresholds,
            "leaves": forest.leaves,
            "trace": forest.trace,
        }

    def restore(self, state: State) -> None:
        nodes = (self.trees, 2**self.depth - 1)
        forest = Forest(
            int(stored(state, "width", np.int64, ())),
            stored(state, "features", np.int32, nodes),
            stored(state, "thresholds", np.float32, nodes),
            stored(state, "leaves", np.float32, (self.trees, 2**self.depth)),
            stored(state, "trace", np.float32, (self.trees,)),
        )
        if forest.features.min() < 0 or forest.features.max() >= forest.width:
            raise PitviperError(f"a tree reads outside the {forest.width} features")
        if np.abs(forest.leaves).max() > 1e6:
            raise PitviperError("a tree's output is beyond a million")
        self._adopt(forest)

    def _grow(self, people: Matrix, others: list[Matrix], trees: int, seed: int) -> None:
        from pitviper_plugins.classifiers.boosted_cascade.boosting import boost

        people, *others = (np.require(part, np.float32, ["C", "W"]) for part in (people, *others))
        others = [part for part in others if len(part)]
        if not len(people) or not others:
            raise PitviperError("boosted-cascade needs both people and background to learn from.")
        self._adopt(boost(people, others, trees, self, seed))

    def _adopt(self, forest: Forest) -> None:
        self._forest, self._bias = forest, 0.0
        self._lenient = replace(forest, trace=forest.trace - np.float32(self.slack))
