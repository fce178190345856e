import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from pitviper.frame import Frame
from pitviper.regions import Regions
from pitviper.scanning.views import FeatureView
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.classifiers.mlp import Mlp


@parametrize_with_checks([Mlp(), Mlp(earlier=0.5)])
def test_conforms(check):
    check()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scores_are_the_log_odds_that_scikit_learn_gives():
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


def test_a_second_opinion_is_spent_on_the_regions_most_in_doubt():
    classifier = Mlp(hidden=1, earlier=0.75, reviews=2)
    always_eight = {"inner": [[0]], "inner_bias": [0], "outer": [0], "outer_bias": [8]}
    classifier.restore({key: np.float32(value) for key, value in always_eight.items()})
    described = []

    def describe(regions):
        described.extend(regions.scores)
        return np.zeros((len(regions), 1))

    regions = Regions(Frame(np.zeros((9, 9))), [(0, 0, 4, 8)] * 5, [9, 2, -1, 0, -5])
    assert classifier.scan(FeatureView(regions, describe))[1].tolist() == [9, 3.5, -1, 2, -5]
    assert sorted(described) == [0, 2]
