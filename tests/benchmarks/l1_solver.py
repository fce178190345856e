"""The homotopy against a cvxpy problem that is built once and solved for each signal."""

import time

import numpy as np
from timing import report

import pitviper
from pitviper_plugins.classifiers._l1 import Dictionary

SIGNALS = 300

random = np.random.default_rng(0)
people = pitviper.load("sdh-msrc").stages[0].classifier.state()["atoms"]
noise = random.normal(size=(100 + SIGNALS, 59))
for name, atoms, signals in (
    ("50 histograms of 20 bins", people, random.choice(people, SIGNALS) + 0.03 * noise[100:, :20]),
    ("100 random atoms of length 59", noise[:100], noise[100:]),
):
    atoms, signals = (rows / np.linalg.norm(rows, axis=1)[:, None] for rows in (atoms, signals))
    dictionary, seconds, costs = Dictionary(atoms), {}, {}
    for solver in ("homotopy", "cvxpy"):
        dictionary.represent(signals[:1], 0.05, solver)
        before = time.process_time()
        costs[solver] = np.abs(dictionary.represent(signals, 0.05, solver)).sum(axis=1)
        seconds[solver] = (time.process_time() - before) / SIGNALS
    what = f"{name}, {1e6 * seconds['homotopy']:.0f} µs each, times faster than cvxpy"
    report(what, seconds["cvxpy"] / seconds["homotopy"], 20, at_most=False)
    report("  largest gap in the objective", np.abs(np.subtract(*costs.values())).max(), 1e-5)
