"""Sparse representation classifiers: Wright et al. 2009, and its change by Zhao et al. 2015."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from pitviper import Adjustable, Classifier, Examples, PitviperError, State, stored
from pitviper.types import Array, Matrix, Scores
from pitviper_plugins.classifiers._l1 import Dictionary, Solver
from pitviper_plugins.classifiers._rows import check_length, require

MAX_ATOMS = 1000
_LOG_ODDS = 8.0
"""Turns a relative margin into a rough logit."""


class Sparse(Classifier):
    """Writes each region's features as a sparse sum of training samples."""

    epsilon: float = Field(default=0.05, ge=1e-4, lt=1)
    """ε: how far that sum may be from the features, which are scaled to length 1."""
    atoms: int = Field(default=100, ge=2, le=MAX_ATOMS)
    """At most this many training samples of a class are kept, drawn at random."""
    solver: Adjustable[Solver] = "homotopy"
    """`cvxpy` solves the problem as it is written, far more slowly."""

    _dictionary: Dictionary

    def score(self, features: Matrix) -> Scores:
        check_length(self.name, features, self._dictionary.atoms.shape[1])
        scores = np.full(len(features), -np.inf)
        described = features.any(axis=1)
        scores[described] = _LOG_ODDS * self._margins(_unit(features[described]))
        return scores

    @abstractmethod
    def _margins(self, signals: Array) -> Scores:
        """Above 0 for a person."""

    def _drawn(self, features: Matrix, fewest: int, what: str, seed: int) -> Array:
        usable = np.flatnonzero(features.any(axis=1))
        require(self.name, len(usable), fewest, f"{what} with a contour")
        drawn = np.sort(np.random.default_rng(seed).permutation(usable)[: self.atoms])
        return _unit(features[drawn])

    def _restore_atoms(self, state: State) -> None:
        atoms = stored(state, "atoms", np.float64, (None, None))
        if not 2 <= len(atoms) <= 2 * MAX_ATOMS:
            raise PitviperError(f"it has {len(atoms)} atoms, not 2 to {2 * MAX_ATOMS}")
        if not np.allclose(np.linalg.norm(atoms, axis=1), 1):
            raise PitviperError("its atoms are not of length 1")
        self._dictionary = Dictionary(atoms)


class Msrc(Sparse):
    """Modified sparse representation: a person is cheap to build from other people.

    It learns from people alone. A region is one if ‖x‖₁ ≤ λ, where λ is `alpha` times the most
    that any training sample costs when built from the others. Where no sum comes within ε, the
    ℓ1 norm of what is left over beyond ε is added to the cost.
    """

    name = "msrc"

    alpha: Adjustable[float] = Field(default=1.5, gt=0, le=100)
    """α: higher lets more through."""

    _dearest: float

    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        atoms = self._drawn(features[is_person], 2, "samples of people", seed)
        self._dictionary = Dictionary(atoms)
        self._dearest = max(
            float(self._costs(Dictionary(np.delete(atoms, row, 0)), atoms[row : row + 1])[0])
            for row in range(len(atoms))
        )

    def train(self, examples: Examples) -> None:
        people = examples.positives()
        self.fit(people, np.ones(len(people), bool), examples.seed)

    def _margins(self, signals: Array) -> Scores:
        return np.log(self.alpha * self._dearest / self._costs(self._dictionary, signals))

    def _costs(self, dictionary: Dictionary, signals: Array) -> Scores:
        x = dictionary.represent(signals, self.epsilon, self.solver)
        rest = signals - x @ dictionary.atoms
        beyond = 1 - self.epsilon / np.maximum(np.linalg.norm(rest, axis=1), self.epsilon)
        return np.abs(x).sum(axis=1) + beyond * np.abs(rest).sum(axis=1)

    def state(self) -> State:
        return {"atoms": self._dictionary.atoms, "dearest": np.array([self._dearest])}

    def restore(self, state: State) -> None:
        self._restore_atoms(state)
        self._dearest = float(stored(state, "dearest", np.float64, (1,))[0])
        if self._dearest <= 0:
            raise PitviperError("its threshold is not positive")


class Src(Sparse):
    """Sparse representation: the class whose samples leave the smaller residual wins."""

    name = "src"

    _is_person: Array

    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        people = self._drawn(features[is_person], 1, "sample of a person", seed)
        others = self._drawn(features[~is_person], 1, "sample of background", seed)
        self._dictionary = Dictionary(np.vstack([people, others]))
        self._is_person = np.arange(len(people) + len(others)) < len(people)

    def _margins(self, signals: Array) -> Scores:
        x = self._dictionary.represent(signals, self.epsilon, self.solver)
        as_person, as_other = (
            np.linalg.norm(signals - (x * side) @ self._dictionary.atoms, axis=1)
            for side in (self._is_person, ~self._is_person)
        )
        return (as_other - as_person) / (as_other + as_person)

    def state(self) -> State:
        return {"atoms": self._dictionary.atoms, "is_person": self._is_person}

    def restore(self, state: State) -> None:
        self._restore_atoms(state)
        self._is_person = stored(state, "is_person", np.bool_, (len(self._dictionary.atoms),))


def _unit(features: Matrix) -> Array:
    rows = features.astype(np.float64)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
