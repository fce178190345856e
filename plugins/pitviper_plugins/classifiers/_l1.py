"""The problem that both sparse classifiers solve: minimise ‖x‖₁ subject to ‖Ax − y‖₂ ≤ ε."""

from typing import Literal, TypeAlias

import numpy as np

from pitviper import PitviperError
from pitviper.types import Array

Solver: TypeAlias = Literal["homotopy", "cvxpy"]


class Dictionary:
    """The matrix A, held as one atom a row."""

    def __init__(self, atoms: Array) -> None:
        self.atoms = np.ascontiguousarray(atoms, np.float64)
        self._gram = self.atoms @ self.atoms.T

    def represent(self, signals: Array, epsilon: float, solver: Solver = "homotopy") -> Array:
        """One x for each row y. Where no x is within ε, the sparsest of those that come closest."""
        if solver == "cvxpy":
            return _as_written(self.atoms.T, signals, epsilon)
        from pitviper_plugins.classifiers._homotopy import homotopy

        coefficients = np.zeros((len(signals), len(self.atoms)))
        energies = np.einsum("ij,ij->i", signals, signals)
        homotopy(self._gram, signals @ self.atoms.T, energies, float(epsilon), coefficients)
        return coefficients


def _as_written(matrix: Array, signals: Array, epsilon: float) -> Array:
    try:
        import cvxpy
    except ImportError as error:
        raise PitviperError(
            "`solver: cvxpy` needs cvxpy. Install it with: pip install cvxpy"
        ) from error

    x, y = cvxpy.Variable(matrix.shape[1]), cvxpy.Parameter(len(matrix))
    objective = cvxpy.Minimize(cvxpy.norm(x, 1))
    within = cvxpy.Problem(objective, [cvxpy.norm(matrix @ x - y, 2) <= epsilon])
    left, strengths, _ = np.linalg.svd(matrix, full_matrices=False)
    span = left[:, strengths > 1e-7 * strengths[0]]
    closest = cvxpy.Problem(objective, [(span.T @ matrix) @ x == span.T @ y])
    coefficients = np.zeros((len(signals), matrix.shape[1]))
    for row, signal in enumerate(signals):
        y.value = signal
        feasible = np.linalg.norm(signal - span @ (span.T @ signal)) < epsilon
        (within if feasible else closest).solve(solver=cvxpy.CLARABEL)
        coefficients[row] = x.value
    return coefficients
