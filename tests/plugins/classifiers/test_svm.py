import subprocess
import sys

import numpy as np
import pytest

from pitviper import Frame, PitviperError
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.candidates.sliding_window import SlidingWindow
from pitviper_plugins.classifiers import svm
from pitviper_plugins.classifiers.svm import Svm
from pitviper_plugins.features.hog import Hog


@parametrize_with_checks([Svm()])
def test_conforms(check):
    check()


def test_the_margin_runs_between_the_nearest_samples():
    rows = np.array([[1, 50], [2, 50], [6, 50], [9, 50]], np.float32)
    machine = Svm(c=1e4)
    machine.fit(rows, np.array([False, False, True, True]), 0)
    assert machine.score(rows) == pytest.approx([-1.5, -1, 1, 2.5], abs=0.02)


def test_scanning_planes_equals_scoring_rows(monkeypatch):
    monkeypatch.setattr(svm, "_BAND_VALUES", 1)
    random = np.random.default_rng(0)
    image = random.integers(0, 255, (220, 60), np.uint8)
    image[:90] = 100
    view = Hog().view(SlidingWindow(per_octave=1).propose(Frame(image)))
    rows = view.take(np.arange(len(view)))
    machine = Svm(floor=-1)
    weights = random.normal(0, 0.2, rows.shape[1]).astype(np.float32)
    machine.restore({"weights": weights, "bias": np.array([0.5])})
    scores = machine.score(rows)
    indices, scanned = machine.scan(view)
    assert np.isneginf(scores).any() and 0 < len(indices) < np.isfinite(scores).sum()
    assert indices.tolist() == np.flatnonzero(scores >= -1).tolist()
    assert scanned == pytest.approx(scores[indices], abs=1e-4)


def test_one_class_is_too_few():
    with pytest.raises(PitviperError, match="at least 1 sample of background"):
        Svm().fit(np.ones((3, 2), np.float32), np.ones(3, bool), 0)


def test_scoring_does_not_import_scikit_learn():
    script = (
        "import sys, numpy, pitviper\n"
        "svm = pitviper.load('sdh-svm').stages[0].classifier\n"
        "svm.score(numpy.ones((1, 20), 'float32'))\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
