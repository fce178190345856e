"""From detections and labels to figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.evaluation import groups, resampling
from pitviper.evaluation.curves import Curve, ratio
from pitviper.evaluation.matching import FALSE_ALARM, UNCOUNTED, Placed, coverage, match
from pitviper.evaluation.protocols import Protocol, protocol_named
from pitviper.evaluation.resampling import Weighting
from pitviper.sample import Sample
from pitviper.types import Array, Indices, Scores

Figures: TypeAlias = dict[str, float | None]

_COUNTS = ("frames", "people", "ignored", "found", "false_alarms", "errors")
_ESTIMATES = ("miss_rate", "ap", "ap50", "errors", "sensitivity", "precision")
_BOOTSTRAP_THRESHOLDS = 400


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Detections matched to people. Frames are positions in `names`."""

    protocol: Protocol
    min_score: float | None
    """The threshold of the counts; None counts every detection. Curves use them all."""
    names: Sequence[str]
    light: Mapping[str, Sequence[int]]
    sequences: Mapping[str, Sequence[int]]
    people: Placed
    ignored: Placed
    detections: Placed
    scores: Scores
    ranks: Array
    """Lower is better. Detections of one rank enter a curve together."""
    outcomes: Sequence[Indices]
    """For each of the protocol's IoUs, whom each detection found, or why nobody."""

    @cached_property
    def figures(self) -> Figures:
        """Of the whole test set; None for a figure that needs people, if there are none."""
        values = {k: row[0] for k, row in self._measure(resampling.once(len(self.names))).items()}
        return {
            key: None if np.isnan(value) else int(value) if key in _COUNTS else float(value)
            for key, value in values.items()
        }

    @cached_property
    def resampled(self) -> dict[str, Array]:
        """Each figure on each of the bootstrap's test sets."""
        return self._measure(resampling.resampled(len(self.names)), _BOOTSTRAP_THRESHOLDS)

    @property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        """95% confidence intervals."""
        return {key: resampling.interval(self.resampled[key]) for key in _ESTIMATES}

    @property
    def counted(self) -> Array:
        """Which detections reach the threshold."""
        return self.scores >= (-np.inf if self.min_score is None else self.min_score)

    @cached_property
    def reached(self) -> Array:
        """Which people are found at the threshold."""
        return np.isin(np.arange(len(self.people.frame)), self.outcomes[0][self.counted])

    @cached_property
    def parts(self) -> list[tuple[str, Figures]]:
        """The figures of day, of night and of each sequence."""
        chosen = [*self.light.items(), *self.sequences.items()]
        return [(name or ".", self.within(frames).figures) for name, frames in chosen]

    def within(self, frames: Sequence[int]) -> "Evaluation":
        """Of these frames only."""

        def cut(placed: Placed) -> tuple[Placed, Indices]:
            frame, rows = placed.in_frames(np.array(frames))
            return Placed(frame, placed.xyxy[rows]), rows

        (people, kept), (detections, rows) = cut(self.people), cut(self.detections)
        outcomes = [outcome[rows] for outcome in self.outcomes]
        return replace(
            self,
            names=[self.names[frame] for frame in frames],
            light={},
            sequences={},
            people=people,
            ignored=cut(self.ignored)[0],
            detections=detections,
            scores=self.scores[rows],
            ranks=self.ranks[rows],
            outcomes=[np.where(whom < 0, whom, kept.searchsorted(whom)) for whom in outcomes],
        )

    def among(self, people: Array) -> "Evaluation":
        """With only the chosen people to find. Finding another counts neither way."""
        # The last two places serve the outcomes UNCOUNTED and FALSE_ALARM.
        places = np.r_[np.where(people, np.cumsum(people) - 1, UNCOUNTED), UNCOUNTED, FALSE_ALARM]
        outcomes = [places[outcome] for outcome in self.outcomes]
        return replace(self, people=self.people.take(people), outcomes=outcomes)

    def curve(self) -> Curve:
        """With a point for every score."""
        everything = resampling.once(len(self.names))
        return self._curve(self.outcomes[0], np.unique(self.ranks), everything)

    def summary(self) -> dict[str, Any]:
        """As plain data, with the figures of day, night and each sequence."""
        return {
            "protocol": self.protocol.name,
            "iou": self.protocol.ious[0],
            "min_score": self.min_score,
            **self.figures,
            "intervals": self.intervals,
            **dict(self.parts[: len(self.light)]),
            "sequences": dict(self.parts[len(self.light) :]),
        }

    def _measure(self, sets: Weighting, most_thresholds: int | None = None) -> dict[str, Array]:
        def total(frame: Indices) -> Array:
            return _totals(frame, sets)

        curves = [
            self._curve(outcome, _thresholds(self.ranks[outcome >= 0], most_thresholds), sets)
            for outcome in self.outcomes
        ]
        precisions = [curve.average_precision() for curve in curves]
        people, frame, outcome = total(self.people.frame), self.detections.frame, self.outcomes[0]
        found = total(frame[self.counted & (outcome >= 0)])
        false_alarms = total(frame[self.counted & (outcome == FALSE_ALARM)])
        at_half = self.protocol.ious[0] == 0.5
        return {
            "frames": curves[0].frames[:, 0],
            "people": people,
            "ignored": total(self.ignored.frame),
            "miss_rate": curves[0].miss_rate(),
            "ap": np.mean(precisions, axis=0),
            "ap50": precisions[0] if at_half else np.full(len(people), np.nan),
            "found": found,
            "false_alarms": false_alarms,
            "errors": people - found + false_alarms,
            "sensitivity": ratio(found, people),
            "ppv": 1 - ratio(false_alarms, people),
            "precision": ratio(found, found + false_alarms),
        }

    def _curve(self, outcome: Indices, thresholds: Array, sets: Weighting) -> Curve:
        blocks, steps = sets.weights.shape[1], len(thresholds) + 1

        def running(chosen: Array) -> Array:
            cell = sets.block[self.detections.frame[chosen]] * steps
            cell += np.searchsorted(thresholds, self.ranks[chosen])
            counts = np.bincount(cell, minlength=blocks * steps).reshape(blocks, steps)
            return sets.weights @ counts[:, :-1].cumsum(axis=1, dtype=np.float64)

        return Curve(
            running(outcome >= 0),
            running(outcome == FALSE_ALARM),
            _totals(self.people.frame, sets)[:, None],
            _totals(np.arange(len(self.names)), sets)[:, None],
        )


def score(
    samples: Sequence[Sample],
    detections: Mapping[Sample, Detections],
    protocol: str | Protocol = "caltech",
    min_score: float | None = None,
) -> Evaluation:
    """Score detections. In a frame that has none, everyone is missed."""
    rules = protocol_named(protocol) if isinstance(protocol, str) else protocol
    if strangers := detections.keys() - set(samples):
        raise PitviperError(
            f"There are detections for {strangers.pop().name}, which is unlabelled."
        )
    if min_score is not None and not np.isfinite(min_score):
        raise PitviperError(f"--min-score must be a number, not {min_score}.")
    _, scored = rules.split(samples)
    if not scored:
        raise PitviperError(f"Protocol {rules.name} leaves no frame to score, of {len(samples)}.")
    nobody = Detections()
    each = [detections.get(sample, nobody) for sample in scored]
    found, scores = Placed.of([d.xyxy for d in each]), np.concatenate([d.confidence for d in each])
    order = np.lexsort((-scores, found.frame))
    order = order[rules.admits(found.take(order))]
    found, scores = found.take(order), scores[order]
    people, ignored = rules.truth(scored)
    shaped = rules.shaped(found)
    inside, forgiven = coverage(shaped, ignored), rules.forgives(found, scored)
    outcomes = match(shaped, people, rules.ious)
    for iou, outcome in zip(rules.ious, outcomes, strict=True):
        excused = forgiven | (inside >= (iou if rules.as_pycocotools else 0.5))
        outcome[excused & (outcome == FALSE_ALARM)] = UNCOUNTED
    return Evaluation(
        rules,
        min_score,
        [sample.name for sample in scored],
        groups.by_light(scored),
        groups.by_sequence(scored),
        people,
        ignored,
        found,
        scores,
        _ranks_by_id(scores, found.frame, scored) if rules.as_pycocotools else -scores,
        outcomes,
    )


def _ranks_by_id(scores: Scores, frame: Indices, samples: Sequence[Sample]) -> Array:
    ids = [(isinstance(sample.id, str), sample.id or 0) for sample in samples]
    places = np.argsort(sorted(range(len(samples)), key=ids.__getitem__))
    return np.argsort(np.lexsort((places[frame], -scores)))


def _thresholds(ranks: Array, most: int | None) -> Array:
    """Only where someone is found can a figure change."""
    distinct = np.unique(ranks)
    if most is None or len(distinct) <= most:
        return distinct
    return np.unique(np.quantile(ranks, np.linspace(0, 1, most), method="nearest"))


def _totals(frame: Indices, sets: Weighting) -> Array:
    return sets.weights @ np.bincount(sets.block[frame], minlength=sets.weights.shape[1])
