from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.fusers.late import Late
from tests import rigs
from tests.rigs import Scripted

RULES = ("max", "mean", "dempster", "cautious")


@parametrize_with_checks([Late()])
def test_conformance(check):
    check()


def fuse(*detectors, **parameters):
    return Late(**parameters).fuse(dict(zip("abc", detectors, strict=False)), rigs.frames())


@pytest.mark.parametrize(
    ("rule", "both", "one"),
    [("max", 0.8, 0.6), ("mean", 0.65, 0.3), ("dempster", 0.9, 3 / 7), ("cautious", 0.8, 3 / 7)],
)
def test_rules_on_bands_that_are_out_of_register(rule, both, one):
    thermal = Scripted("thermal", (10, 10, 16, 40, 0.5), (100, 10, 16, 40, 0.6))
    people = fuse(Scripted("visible", (18, 12, 16, 40, 0.8)), thermal, rule=rule, silence=0.5)
    assert people.confidence == pytest.approx([both, one])
    assert people.xyxy.tolist() == [[10, 10, 26, 50], [100, 10, 116, 50]]


@given(st.lists(st.one_of(st.just(0.0), st.floats(0.01, 0.99)), min_size=1, max_size=4))
def test_dempster_agrees_with_the_rule_on_sets(scores):
    person, nobody = frozenset("p"), frozenset("n")
    masses = [
        {person: s, person | nobody: 1 - s} if s else {nobody: 0.3, person | nobody: 0.7}
        for s in scores
    ]
    joint = Counter()
    for choice in product(*(mass.items() for mass in masses)):
        joint[frozenset.intersection(*(s for s, _ in choice))] += np.prod([m for _, m in choice])
    combined = Late(silence=0.3).combine(np.array([scores]), np.ones((1, len(scores))))
    assert combined[0] == pytest.approx(joint[person] / (1 - joint[frozenset()]))


def test_the_cautious_rule_does_not_count_a_detector_twice():
    twice = [Scripted("thermal", (10, 10, 16, 40, 0.6)) for _ in range(2)]
    assert fuse(*twice, rule="cautious").confidence == pytest.approx([0.6])


def test_three_detectors_keep_neighbours_apart_and_vote_on_the_box():
    people = fuse(
        Scripted("thermal", (10, 10, 16, 40, 0.9), (20, 10, 16, 40, 0.5)),
        Scripted("thermal", (12, 10, 16, 40, 0.9)),
        Scripted("visible", (11, 10, 16, 40, 0.3), (21, 10, 16, 40, 0.8)),
        rule="mean",
        weights={"c": 2},
    )
    assert people.xyxy[:, 0].tolist() == [11, 20]
    assert people.confidence == pytest.approx([(0.9 + 0.9 + 0.6) / 4, (0.5 + 1.6) / 4])


@pytest.mark.parametrize("rule", RULES)
def test_a_detector_left_alone_keeps_its_scores(rule):
    detectors = {"a": Scripted("thermal"), "b": Scripted("visible", (10, 10, 16, 40, 0.7))}
    frames = {"visible": rigs.frames()["visible"]}
    people = Late(rule=rule, weights={"b": 0.2}).fuse(detectors, frames)
    assert people.confidence == pytest.approx([0.7])


def test_a_misspelt_weight_is_refused(tmp_path):
    with pytest.raises(PitviperError, match="Did you mean 'visible'"):
        rigs.load(tmp_path, fuser={"use": "late", "weights": {"visble": 1}})
