import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from pitviper.testing import parametrize_with_checks
from pitviper_plugins.classifiers.mlp import Mlp


@parametrize_with_checks([Mlp()])
def test_conforms(check):
    check()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scores_are_the_logits_that_scikit_learn_gives():
    plain = np.random.default_rng(0).normal(size=(400, 2))
    plain = (plain - plain.mean(axis=0)) / plain.std(axis=0)
    opposite = plain[:, 0] * plain[:, 1] < 0
    classifier = Mlp(decay=0.1)
    classifier.fit(plain * 50 + 300, opposite, 1)
    scores = classifier.score(plain * 50 + 300)
    oracle = MLPClassifier((32,), alpha=0.1, learning_rate_init=0.003, random_state=1)
    chances = oracle.fit(plain, opposite).predict_proba(plain)[:, 1]
    np.testing.assert_allclose(1 / (1 + np.exp(-scores)), chances, atol=1e-3)
    assert ((scores > 0) == opposite).mean() > 0.95
