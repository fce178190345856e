"""Scoring detections against labels."""

from pitviper.evaluation.evaluating import evaluate
from pitviper.evaluation.scoring import Evaluation, score

__all__ = ["Evaluation", "evaluate", "score"]
