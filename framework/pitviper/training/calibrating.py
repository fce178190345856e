"""Making scores mean the probability that a box is a person."""

from collections.abc import Sequence

import numpy as np

from pitviper import boxes
from pitviper.detection.single import Calibration, SingleDetector
from pitviper.regions import Regions
from pitviper.sample import Sample, spread
from pitviper.streams.samples import sweep
from pitviper.types import Array, Scores
from pitviper.utils.progress import progress

_MIN_FRAMES = 100
_MAX_BLOCK = 50
_MIN_OF_EACH = 10
_TYPICAL_LOGIT = 3.0


def split(samples: Sequence[Sample], holdout: float) -> tuple[list[Sample], list[Sample]]:
    """Frames to train on and frames held out, in blocks, as neighbours look alike."""
    if not holdout or len(samples) < _MIN_FRAMES:
        return list(samples), []
    block = int(np.clip(len(samples) * holdout / 4, 1, _MAX_BLOCK))
    period = round(1 / holdout)
    parts: tuple[list[Sample], list[Sample]] = ([], [])
    for position, sample in enumerate(samples):
        parts[sample.exhaustive and position // block % period == period // 2].append(sample)
    return parts


def calibrate(
    pipeline: SingleDetector, seen: Sequence[Sample], held_out: Sequence[Sample]
) -> Calibration:
    raw, right = _judged(pipeline, held_out)
    if min(right.sum(), (~right).sum()) >= _MIN_OF_EACH:
        fitted = _platt(raw, right)
        if fitted.slope > 0:
            return fitted
    if not pipeline.stages:
        return Calibration()
    # With nothing to judge by, keep the classifier's own boundary and only avoid saturation.
    raw, right = _judged(pipeline, seen[:200] if pipeline.sequential else spread(seen, 50))
    typical = np.median(raw[right]) if right.any() else 0
    return Calibration(_TYPICAL_LOGIT / max(float(typical), _TYPICAL_LOGIT))


def _judged(pipeline: SingleDetector, samples: Sequence[Sample]) -> tuple[Scores, Array]:
    """The raw score of each detection, and whether it is a person."""

    def judge(sample: Sample, proposed: Regions) -> tuple[Scores, Array]:
        regions = pipeline.classify(proposed)
        if regions.scores is None:
            return np.empty(0), np.empty(0, bool)
        found = regions.take(pipeline.suppress(regions))
        assert found.scores is not None
        # Only height and centre count: a window of fixed shape is right on a wide stride too.
        xyxy, people = (
            boxes.with_aspect(b, boxes.PERSON_ASPECT) for b in (found.xyxy, sample.people)
        )
        right = boxes.best_overlap(xyxy, people) >= 0.5
        counted = right | (boxes.best_overlap(xyxy, sample.ignored, "first") < 0.5)
        return found.scores[counted], right[counted]

    judged = [
        pair for _, pair in progress(sweep(pipeline, samples, judge), "Calibrating", len(samples))
    ]
    raw, right = zip((np.empty(0), np.empty(0, bool)), *judged, strict=True)
    return np.concatenate(raw), np.concatenate(right)


def _platt(raw: Scores, right: Array) -> Calibration:
    from scipy.optimize import minimize

    # Platt's softened targets keep the slope finite when the classes do not overlap.
    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    scale = float(raw.std()) or 1.0

    def loss(line: Array) -> float:
        logits = line[0] * raw / scale + line[1]
        return float(np.mean(np.logaddexp(0, logits) - targets * logits))

    slope, offset = minimize(loss, (1.0, 0.0), tol=1e-8).x.tolist()
    return Calibration(slope / scale, offset)
