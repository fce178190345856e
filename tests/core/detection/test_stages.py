from pathlib import Path

import numpy as np
import pytest

import pitviper
from pitviper import Classifier, Feature, Frame, Regions
from pitviper.comparison.sharing import Branches
from pitviper.detection.stages import judge, view_for
from pitviper.recipes import Stage, read_recipe
from pitviper.recipes.settings import Rescore
from pitviper_plugins.sensors.simulated import Simulated

RELEASED = Path(__file__).parents[2] / "fixtures/0.1.0/recipes"


class Left(Feature):
    name = "left"

    def describe(self, regions):
        DESCRIBED.extend(regions.xyxy[:, 0])
        return regions.xyxy[:, :1]


class Eight(Classifier):
    """It rejects the region at x = 4."""

    name = "eight"

    def fit(self, features, is_person, seed):
        pass

    def score(self, features):
        return np.where(features[:, 0] == 4, -np.inf, 8)


DESCRIBED = []


def judged(scores, size=(9, 9), **policy):
    DESCRIBED.clear()
    regions = Regions(Frame(np.zeros(size)), [(x, 0, x + 4, 8) for x in range(5)], scores)
    stage = Stage(Left(), Eight(), rescore=Rescore(**policy) if policy else None)
    return judge(stage, view_for(stage, regions)).scores.tolist()


def test_only_the_most_uncertain_boxes_are_described_and_blended():
    assert judged([9, 2, -1, 0, -5], max_boxes=2, earlier_weight=0.75) == [9, 3.5, -1, 2, -5]
    assert sorted(DESCRIBED) == [1, 3]


def test_a_larger_frame_has_more_rescored_but_never_a_settled_box():
    assert judged([9, 2, -1, 0, -5], (960, 1280), max_boxes=2) == [9, 8, 8, 8, -5]
    assert judged([9, 9, 9, 9, -9], max_boxes=2) == [9, 9, 9, 9, -9]


def test_without_a_limit_every_box_is_blended_and_a_rejected_one_goes():
    assert judged([0, 2, 4, 6, 8], earlier_weight=0.5) == [4, 5, 6, 7]


def test_without_a_policy_or_an_earlier_score_the_classifier_decides():
    assert judged([0, 2, 4, 6, 8]) == judged(None, max_boxes=1) == [8] * 4


@pytest.mark.parametrize("file", ["thermal.pitviper", "thermal.yaml"])
@pytest.mark.parametrize(
    ("changes", "policy"),
    [
        ([], (4, 0.7)),
        (["classifier=svm"], (4, 0.7)),
        (["rescore.earlier_weight=0.2"], (4, 0.2)),
        (["classifier.earlier=0.5", "classifier.reviews=9"], (9, 0.5)),
        (["classifier.earlier=0"], None),
        (["rescore=null"], None),
    ],
)
def test_the_policy_that_mlp_once_held_belongs_to_the_stage(file, changes, policy):
    rescore = read_recipe(RELEASED / file, changes).stages[0].rescore
    assert (rescore and (rescore.max_boxes, rescore.earlier_weight)) == policy


def test_compare_runs_each_policy_as_it_runs_alone():
    model, weights = RELEASED / "thermal.pitviper", [0.0, 1.0]
    samples = Simulated(length=3, rate=1, people=12).samples()
    detectors = [pitviper.load(model, {"rescore.earlier_weight": weight}) for weight in weights]
    regions = detectors[0].propose(samples[0].frame("thermal"))
    first, second = (found.confidence.tolist() for _, found in Branches(detectors).detect(regions))
    assert first != second
    assert [first, second] == [d.run(regions.frame).confidence.tolist() for d in detectors]
