"""Streams of labelled samples."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from pitviper.detection.detector import Detector
from pitviper.detection.single import SingleDetector
from pitviper.detections import Detections
from pitviper.frame import Frame
from pitviper.regions import Regions
from pitviper.result import Result
from pitviper.sample import Sample, recordings, spread
from pitviper.streams.loop import detect_stream, raising
from pitviper.types import Band
from pitviper.utils.parallel import ordered_map

Outcome = TypeVar("Outcome")


def preview(samples: Sequence[Sample], band: Band, most: int) -> list[Frame]:
    return [sample.frame(band) for sample in spread([s for s in samples if band in s.images], most)]


def detect_samples(
    detector: Detector, samples: Sequence[Sample], min_score: float = 0
) -> Iterator[tuple[Sample, Detections]]:
    for recording in _streams(detector, samples):
        session = detector.session(partial(preview, recording))
        for result in raising(detect_stream(session, _read(detector, recording), min_score)):
            yield recording[result.number], result.detections


def sweep(
    detector: SingleDetector, samples: Sequence[Sample], visit: Callable[[Sample, Regions], Outcome]
) -> Iterator[tuple[Sample, Outcome]]:
    """Call `visit` on the candidate's regions in each sample, which is filtered already."""

    def look(own: SingleDetector, run: Sequence[Sample], entry: Result) -> tuple[Sample, Outcome]:
        return run[entry.number], visit(run[entry.number], own.propose(entry.frame))

    for recording in _streams(detector, samples):
        work = partial(look, detector.session(partial(preview, recording)).pipeline, recording)
        yield from ordered_map(work, _read(detector, recording), in_turn=detector.sequential)


def _streams(detector: Detector, samples: Sequence[Sample]) -> Sequence[Sequence[Sample]]:
    return recordings(samples) if detector.sequential else [samples]


def _read(detector: Detector, samples: Sequence[Sample]) -> Iterator[Result]:
    """Images are decoded side by side."""
    return ordered_map(
        lambda at: Result(samples[at].sequence, at, samples[at].frames(detector.bands)),
        range(len(samples)),
    )
