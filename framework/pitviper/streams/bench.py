"""Timing a detector, for `bench` and `compare`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from math import inf
from statistics import median
from time import process_time
from typing import NamedTuple

from pitviper.detection.detector import Session
from pitviper.errors import PitviperError
from pitviper.frame import Frames
from pitviper.utils import stopwatch


class Timing(NamedTuple):
    ms_per_frame: float
    frames: int
    stages: dict[str, float]
    """Each stage's share of the time."""


def time_session(
    session: Session,
    frame_sets: Iterable[Frames],
    min_score: float | None = None,
    *,
    at_least: int = 1,
    seconds: float = inf,
) -> Timing:
    """The median, on this thread and without decoding. The last frames repeat up to `at_least`."""
    times: list[float] = []
    stages: Counter[str] = Counter()

    def measure(frames: Frames) -> None:
        fresh = {band: replace(frame) for band, frame in frames.items()}  # no cached tone mapping
        before = process_time()
        with stopwatch.recording() as spent:
            session.detect(session.update(fresh), min_score)
        # Other processes inflate the one, and other threads the other. A coarse clock gives 0.
        times.append(min(sum(spent.values()), process_time() - before or inf))
        stages.update(spent)

    source = iter(frame_sets)
    if (first := next(source, None)) is None:
        raise PitviperError("The source has no frames.")
    measure(first)  # loads the kernels
    times.clear()
    stages.clear()
    for frames in chain([first], source):
        measure(frames)
        if len(times) >= 5 and sum(times) > seconds:
            break
    while len(times) < at_least:
        measure(frames)
    shares = {stage: round(spent / stages.total(), 4) for stage, spent in stages.most_common()}
    return Timing(round(1000 * median(times), 4), len(times), shares)
