"""A unit of a comparison's work: train some recipes, run them, and time them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pitviper import boxes
from pitviper.comparison.grid import Entry
from pitviper.comparison.sharing import Branches, fingerprint
from pitviper.detection.detector import Detector
from pitviper.detection.loading import build
from pitviper.detection.single import SingleDetector
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.recipes.registry import Extra, with_extras
from pitviper.regions import Regions
from pitviper.sample import Sample, recordings, spread
from pitviper.streams.bench import time_session
from pitviper.streams.samples import detect_samples, preview, sweep
from pitviper.training import Trainer
from pitviper.utils.grouping import grouped
from pitviper.utils.progress import progress

MAX_PROPOSALS = 2000
"""A candidate with more in a frame scans everything, and is not scored alone."""
_TIMED_FRAMES = 30
_TIMED_SECONDS = 2
_Visited = tuple[dict[SingleDetector, Detections], Detections | None]


@dataclass(frozen=True)
class Task:
    entries: Sequence[Entry]
    training: Mapping[str, Sequence[Sample]]
    """Without any, the recipes' own weights serve."""
    test: Sequence[Sample]
    plugins: Sequence[Extra] = ()
    from_scratch: bool = False


class Run(NamedTuple):
    """What one entry gave. The lists follow the test samples."""

    detections: list[Detections]
    proposals: list[Detections] | None
    ms_per_frame: float


def work(task: Task) -> list[Run]:
    registry, trainer = with_extras(task.plugins), Trainer(task.training, task.from_scratch)
    detectors = []
    for entry in progress(task.entries, "Training" if task.training else "Loading"):
        try:
            recipe = entry.read(registry)
            detectors.append(trainer.train(recipe) if task.training else build(recipe))
        except PitviperError as error:
            raise PitviperError(f"{entry.name}: {error}") from error
    del trainer  # it holds every training example
    pipelines = [d for d in detectors if isinstance(d, SingleDetector) and not d.recipe.filters]
    found: dict[Detector, list[Detections]] = {}
    proposed: dict[Detector, list[Detections] | None] = {}
    for group in grouped(pipelines, lambda p: (p.band, fingerprint(p.candidate))).values():
        detections, proposals = _together(group, task.test)
        found.update(detections.items())
        proposed.update(dict.fromkeys(group, proposals))
    for detector in detectors:
        if detector not in found:
            each = dict(progress(detect_samples(detector, task.test), "Detecting", len(task.test)))
            found[detector] = [each[sample] for sample in task.test]
    return [
        Run(found[d], proposed.get(d), _speed(d, task.test)) for d in progress(detectors, "Timing")
    ]


def _together(
    pipelines: Sequence[SingleDetector], samples: Sequence[Sample]
) -> tuple[dict[SingleDetector, list[Detections]], list[Detections] | None]:
    """Each pipeline's detections, and the proposals of the candidate that they share."""
    first, branches = pipelines[0], Branches(pipelines)

    def visit(_: Sample, regions: Regions) -> _Visited:
        return dict(branches.detect(regions)), _as_detections(regions)

    nobody: _Visited = dict.fromkeys(pipelines, Detections()), Detections()
    seen = [sample for sample in samples if first.band in sample.images]
    visited = dict.fromkeys(samples, nobody)
    visited.update(progress(sweep(first, seen, visit), "Detecting", len(seen)))
    proposals = [regions for s in samples if (regions := visited[s][1]) is not None]
    return (
        {pipeline: [visited[sample][0][pipeline] for sample in samples] for pipeline in pipelines},
        proposals if len(proposals) == len(samples) else None,
    )


def _as_detections(regions: Regions) -> Detections | None:
    if len(regions) > MAX_PROPOSALS:
        return None
    xyxy = boxes.clip(regions.xyxy, *regions.frame.size)
    return Detections(xyxy, np.zeros(len(xyxy)) if regions.scores is None else regions.scores)


def _speed(detector: Detector, samples: Sequence[Sample]) -> float:
    """Median milliseconds a frame for the detector alone, sharing nothing, without decoding."""
    run = max(recordings(samples), key=len) if detector.sequential else samples
    chosen = run[:_TIMED_FRAMES] if detector.sequential else spread(run, _TIMED_FRAMES)
    frame_sets = (sample.frames(detector.bands) for sample in chosen)
    session = detector.session(partial(preview, run))
    return time_session(session, frame_sets, seconds=_TIMED_SECONDS).ms_per_frame
