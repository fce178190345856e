import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError
from pitviper_plugins.classifiers._l1 import Dictionary

KINDS = {
    "random": lambda random, shape: random.normal(size=shape),
    "histograms": lambda random, shape: 1 + 0.2 * random.random(shape),
    "ties": lambda random, shape: random.choice([-1.0, 1.0], shape),
    "duplicates": lambda random, shape: random.normal(size=shape)[
        random.integers(0, shape[0] // 2, shape[0])
    ],
    "low rank": lambda random, shape: (
        random.normal(size=(shape[0], 3)) @ random.normal(size=(3, shape[1]))
    ),
}


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("kind", KINDS)
@given(
    seed=st.integers(0, 2**31),
    shape=st.sampled_from([(50, 20), (30, 6), (8, 8), (6, 25), (2, 1)]),
    epsilon=st.sampled_from([0.001, 0.05, 0.3]),
)
def test_the_fast_solver_matches_cvxpy(kind, seed, shape, epsilon):
    random = np.random.default_rng(seed)
    atoms = unit(KINDS[kind](random, shape))
    fresh = unit(KINDS[kind](random, shape)[:1])
    signals = np.vstack([fresh, atoms[0], np.zeros(shape[1])])
    dictionary = Dictionary(atoms)
    fast, oracle = (dictionary.represent(signals, epsilon, s) for s in ("homotopy", "cvxpy"))
    assert np.abs(fast).sum(1) == pytest.approx(np.abs(oracle).sum(1), rel=1e-5, abs=1e-5)
    least = np.linalg.lstsq(atoms.T, signals.T)[0].T
    allowed = np.maximum(np.linalg.norm(least @ atoms - signals, axis=1), epsilon)
    assert (np.linalg.norm(fast @ atoms - signals, axis=1) <= allowed + 1e-6).all()


def test_an_infeasible_signal_gets_the_closest_sum():
    x = Dictionary(np.eye(3)[:2]).represent(np.array([[0.6, 0.0, 0.8], [0, 0, 1]]), 0.1)
    assert x == pytest.approx(np.array([[0.6, 0], [0, 0]]))


def test_a_missing_cvxpy_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    with pytest.raises(PitviperError, match="pip install cvxpy"):
        Dictionary(np.eye(2)).represent(np.eye(2), 0.1, "cvxpy")
