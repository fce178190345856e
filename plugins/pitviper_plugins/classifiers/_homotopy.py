"""Follows the lasso's solution from x = 0 until the residual is small enough.

Between two changes of the active set S, with signs s, the solution for the penalty t is
x(t) = fit - t * slope, where G[S, S] fit = (A'y)[S] and G[S, S] slope = s. Both are solved afresh
at each step, so rounding errors do not add up along the path.
"""

import numpy as np

from pitviper import kernel
from pitviper.types import Array

_TINY = 1e-10
_STEPS_PER_ATOM = 50


@kernel
def homotopy(gram: Array, products: Array, energies: Array, epsilon: float, out: Array) -> None:
    """Fill each row of `out` (zeros) with its x, given A'A and each signal's A'y and y'y."""
    atoms = len(gram)
    factor = np.empty((atoms, atoms))
    for row in range(len(products)):
        if energies[row] > epsilon * epsilon:
            _follow(gram, products[row], epsilon * epsilon - energies[row], factor, out[row])


@kernel(fastmath={"reassoc", "contract"})
def _follow(gram: Array, product: Array, slack: float, factor: Array, x: Array) -> None:
    atoms = len(gram)
    active, signs = np.empty(atoms, np.intp), np.empty(atoms)
    fit, slope = np.empty(atoms), np.empty(atoms)
    left, gained = np.empty(atoms), np.empty(atoms)
    # An atom in the span of the active ones adds nothing, until one of them leaves.
    barred = np.zeros(atoms, np.bool_)
    size, penalty = 0, np.inf
    for _ in range(_STEPS_PER_ATOM * atoms):
        for i in range(size):
            fit[i], slope[i] = product[active[i]], signs[i]
        _solve_both(factor, size, fit, slope)
        # Atom j's correlation with the residual is left[j] + t * gained[j].
        room, curvature = slack, 0.0
        for j in range(atoms):
            left[j], gained[j] = product[j], 0.0
        for i in range(size):
            column, weight, rate = gram[active[i]], fit[i], slope[i]
            room += product[active[i]] * weight
            curvature += signs[i] * rate
            for j in range(atoms):
                left[j] -= weight * column[j]
                gained[j] += rate * column[j]
        # Turn `gained` into the penalty at which each atom would enter or leave.
        for j in range(atoms):
            approach = 1 - gained[j] if left[j] > 0 else 1 + gained[j]
            enters = not barred[j] and approach > _TINY and abs(left[j]) > 1e-3 * _TINY
            gained[j] = abs(left[j]) / approach if enters else 0.0
        for i in range(size):
            gained[active[i]] = fit[i] / slope[i] if signs[i] * slope[i] < -_TINY else 0.0
        # Of simultaneous events the lowest index goes first, which rules out cycling.
        event, when = -1, 0.0
        for j in range(atoms):
            if min(gained[j], penalty) > when * (1 + _TINY):
                event, when = j, min(gained[j], penalty)
        reached = np.sqrt(room / curvature) if room > 0 and size else 0.0
        penalty = max(when, reached)
        for i in range(size):
            x[active[i]] = fit[i] - penalty * slope[i]
        if reached >= when:
            return
        place = 0
        while place < size and active[place] != event:
            place += 1
        if place == size:
            active[size], signs[size] = event, np.sign(left[event])
            barred[event] = True
            size += _extend(factor, gram, active, size)
            continue
        x[event] = 0.0
        size -= 1
        for i in range(place, size):
            active[i], signs[i] = active[i + 1], signs[i + 1]
            _extend(factor, gram, active, i)
        for j in range(atoms):
            barred[j] = False


@kernel(fastmath={"reassoc", "contract"})
def _extend(factor: Array, gram: Array, active: Array, row: int) -> bool:
    """Add a row to the Cholesky factor. False if its atom depends on the earlier ones."""
    atom = active[row]
    rest = gram[atom, atom]
    for i in range(row):
        value = gram[atom, active[i]]
        for j in range(i):
            value -= factor[i, j] * factor[row, j]
        factor[row, i] = value / factor[i, i]
        rest -= factor[row, i] ** 2
    factor[row, row] = np.sqrt(max(rest, 1e-300))
    return bool(rest > 1e-2 * _TINY * gram[atom, atom])


@kernel(fastmath={"reassoc", "contract"})
def _solve_both(factor: Array, size: int, first: Array, second: Array) -> None:
    for i in range(size):
        a, b = first[i], second[i]
        for j in range(i):
            a -= factor[i, j] * first[j]
            b -= factor[i, j] * second[j]
        first[i], second[i] = a / factor[i, i], b / factor[i, i]
    for i in range(size - 1, -1, -1):
        a, b = first[i] / factor[i, i], second[i] / factor[i, i]
        first[i], second[i] = a, b
        for j in range(i):
            first[j] -= factor[i, j] * a
            second[j] -= factor[i, j] * b
