"""A unit of a comparison's work: train some recipes, run them, and time them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from time import perf_counter, process_time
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
from pitviper.frame import Frames
from pitviper.recipes.registry import Extra, with_extras
from pitviper.regions import Regions
from pitviper.sample import Sample, recordings, spread
from pitviper.streams.loop import detect_samples, preview, sweep
from pitviper.training import Trainer
from pitviper.utils.grouping import grouped
from pitviper.utils.progress import progress

MAX_PROPOSALS = 2000
"""A candidate with more in a frame scans everything, and is not scored alone."""
_TIMED_FRAMES = 30
_TIMED_SECONDS = 2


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
    pipelines = [detector for detector in detectors if isinstance(detector, SingleDetector)]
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

    def visit(
        _: Sample, frames: Frames
    ) -> tuple[dict[SingleDetector, Detections], Detections | None]:
        if first.band not in frames:
            return dict.fromkeys(pipelines, Detections()), Detections()
        regions = first.propose(frames[first.band])
        return dict(branches.detect(regions)), _as_detections(regions)

    visited = dict(progress(sweep(first, samples, visit), "Detecting", len(samples)))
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
    detector.start(partial(preview, run))
    times: list[float] = []
    for sample in run[:_TIMED_FRAMES] if detector.sequential else spread(run, _TIMED_FRAMES):
        frames = sample.frames(detector.bands)
        wall, cpu = perf_counter(), process_time()
        detector.detect_frames(frames, None)
        wall, cpu = perf_counter() - wall, process_time() - cpu
        # Other processes inflate the one, and other threads the other. A coarse clock gives 0.
        times.append(min(wall, cpu or wall))
        if len(times) >= 5 and sum(times) > _TIMED_SECONDS:
            break
    return 1000 * median(times)
