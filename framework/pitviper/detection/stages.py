"""One stage of a pipeline: its gate, its feature, its classifier, and what becomes of scores."""

import numpy as np

from pitviper import boxes
from pitviper.interfaces import Classifier
from pitviper.recipes import Stage
from pitviper.regions import Regions
from pitviper.scanning.views import FeatureView
from pitviper.scores import most_uncertain
from pitviper.types import Indices
from pitviper.utils.stopwatch import timed

MAX_SURVIVORS = 20_000
"""A stage hands on at most this many regions for each megapixel: the best."""


def admit(stage: Stage, regions: Regions) -> Regions:
    """The regions that pass a chained stage's gate."""
    if stage.gate is None or regions.scores is None:
        return regions
    with timed("suppression"):
        best = np.argsort(-regions.scores, kind="stable")[: 10 * stage.gate.top_k]
        kept = boxes.suppress(regions.boxes(best), regions.scores[best], stage.gate.overlap)
        return regions.take(best[kept[: stage.gate.top_k]])


def view_for(stage: Stage, regions: Regions) -> FeatureView:
    with timed("feature"):
        return stage.feature.view(admit(stage, regions))


def scan(classifier: Classifier, view: FeatureView) -> tuple[Indices, Regions]:
    """The survivors: their indices in the view, and themselves with their scores."""
    with timed("classifier"):
        indices, scores = classifier.scan(view)
        frame = view.regions.frame
        most = MAX_SURVIVORS * -(-frame.width * frame.height // 10**6)
        best: Indices | slice = slice(None)
        if len(indices) > most:
            best = np.sort(np.argpartition(-scores, most)[:most])
        return indices[best], view.regions.at(view.regions.boxes(indices[best]), scores[best])


def judge(stage: Stage, view: FeatureView) -> Regions:
    """What the stage hands on: its classifier's survivors, or what its `rescore` makes of them."""
    regions, policy = view.regions, stage.rescore
    if policy is None or regions.scores is None:
        return scan(stage.classifier, view)[1]
    scores, chosen = regions.scores.copy(), np.arange(len(view))
    if policy.max_boxes:
        area = max(round(regions.frame.width * regions.frame.height / (640 * 480)), 1)
        chosen = most_uncertain(scores, policy.max_boxes * area, policy.centre, policy.radius)
        view = FeatureView(regions.take(chosen), stage.feature.describe)
    passed, survivors = scan(stage.classifier, view)
    assert survivors.scores is not None
    earlier = scores[chosen[passed]]
    scores[chosen] = -np.inf
    scores[chosen[passed]] = earlier + (1 - policy.earlier_weight) * (survivors.scores - earlier)
    alive = np.flatnonzero(scores > -np.inf)
    return regions.at(regions.boxes(alive), scores[alive])
