"""The work of `pitviper bench`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from statistics import median
from typing import NamedTuple

from pitviper.detection.detector import Detector
from pitviper.errors import PitviperError
from pitviper.frame import Frames
from pitviper.interfaces import Sensor
from pitviper.streams.loop import frame_sets
from pitviper.types import Band
from pitviper.utils import stopwatch
from pitviper.utils.progress import progress

_MIN_TIMINGS = 10


class Timing(NamedTuple):
    ms_per_frame: float
    frames: int
    stages: dict[str, float]
    """Each stage's share of the time."""


def time_recording(
    detector: Detector, sensors: Mapping[Band, Sensor], count: int, min_score: float | None = None
) -> Timing:
    times: list[float] = []
    stages: Counter[str] = Counter()

    def run(frames: Frames) -> dict[str, float]:
        fresh = {band: replace(frame) for band, frame in frames.items()}  # no cached tone mapping
        with stopwatch.recording() as seconds:
            detector.detect_frames(fresh, min_score)
        return seconds

    def measure(frames: Frames) -> None:
        seconds = run(frames)
        times.append(sum(seconds.values()))
        stages.update(seconds)

    frames: Frames = {}
    for moment in progress(islice(frame_sets(detector, sensors), count), "Timing"):
        if isinstance(moment, PitviperError):
            raise moment
        if not frames:
            run(moment[1])  # loads the kernels
        frames = moment[1]
        measure(frames)
    if not frames:
        raise PitviperError("The source has no frames.")
    while len(times) < min(count, _MIN_TIMINGS):
        measure(frames)
    shares = {stage: round(spent / sum(times), 4) for stage, spent in stages.most_common()}
    return Timing(round(1000 * median(times), 4), len(times), shares)
