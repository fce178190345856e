"""Scoring a detector, or files of detections, on data sets."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pitviper import datasets
from pitviper.datasets import Dataset
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.evaluation.degrade import degraded
from pitviper.evaluation.protocols import protocol_named
from pitviper.evaluation.results import read_detections
from pitviper.evaluation.scoring import Evaluation, score
from pitviper.sample import Sample
from pitviper.types import Band
from pitviper.utils.progress import progress

if TYPE_CHECKING:
    from pitviper.detection.detector import Detector

log = logging.getLogger(__name__)


def evaluate(
    detections: "Detector | str | Path | Sequence[str | Path]",
    *test_sets: Dataset,
    protocol: str = "caltech",
    iou: float | None = None,
    min_score: float | None = None,
    paired: bool = False,
    degrade: Iterable[str] = (),
) -> Evaluation:
    """Score a detector, or a file of detections for each data set, on the data sets pooled.

    `paired` scores only frames that have both bands. `degrade` spoils a band, as in
    `["visible=dark"]`. `min_score` is the threshold of the counts; curves use every detection.
    """
    rules, faults = protocol_named(protocol, iou), list(degrade)
    if isinstance(detections, str | Path | Sequence):
        if faults:
            raise PitviperError(
                "--degrade spoils the frames that a detector sees, so it needs one."
            )
        files = [detections] if isinstance(detections, str | Path) else detections
        samples, found = _from_files([Path(file) for file in files], test_sets, paired)
        return score(samples, found, rules, min_score)
    from pitviper.streams.samples import detect_samples

    clean = frames_for(pooled(datasets.load_named(test_sets, "val")), [detections.bands], paired)
    frames = degraded(clean, faults)
    found = dict(progress(detect_samples(detections, frames), "Detecting", len(frames)))
    return score(frames, found, rules, detections.threshold(min_score))


def pooled(named: Mapping[str, Sequence[Sample]]) -> list[Sample]:
    """The samples of several data sets, whose names and sequences then say which they are from."""
    return [sample for samples in _renamed(named) for sample in samples]


def frames_for(
    samples: Sequence[Sample], readers: Iterable[Collection[Band]], paired: bool
) -> list[Sample]:
    """The frames that every detector, given by its bands, can read."""
    if lacking := [sample.name for sample in samples if not sample.images]:
        raise PitviperError(
            f"{len(lacking)} of {len(samples)} labelled frames have no image, such as "
            f"{lacking[0]}. Without images, only --detections can be scored."
        )
    chosen = _pairs(samples) if paired else list(samples)
    for bands in readers:
        usable, wanted = datasets.for_bands(chosen, bands), " or ".join(sorted(bands))
        if not usable:
            raise PitviperError(f"The data set has no {wanted} images.")
        if len(usable) < len(chosen):
            log.info(f"Scoring the {len(usable)} of {len(chosen)} frames with a {wanted} image.")
        chosen = usable
    return chosen


def _from_files(
    files: Sequence[Path], test_sets: Sequence[Dataset], paired: bool
) -> tuple[list[Sample], dict[Sample, Detections]]:
    if len(files) != len(test_sets):
        raise PitviperError("Give one --detections for each data set, in the same order.")
    loaded = datasets.load_named(test_sets, "val")
    samples: list[Sample] = []
    found: dict[Sample, Detections] = {}
    for file, given, own, renamed in zip(
        files, test_sets, loaded.values(), _renamed(loaded), strict=True
    ):
        ids = partial(datasets.person_ids, given) if isinstance(given, str | Path) else tuple
        read = read_detections(file, own, ids)
        found |= {new: read[old] for old, new in zip(own, renamed, strict=True) if old in read}
        samples += renamed
    samples = _pairs(samples) if paired else samples
    return samples, {sample: found[sample] for sample in samples if sample in found}


def _renamed(named: Mapping[str, Sequence[Sample]]) -> list[Sequence[Sample]]:
    if len(named) == 1:
        return list(named.values())
    return [[datasets.inside(name, s) for s in samples] for name, samples in named.items()]


def _pairs(samples: Sequence[Sample]) -> list[Sample]:
    if not (pairs := datasets.paired(samples)):
        raise PitviperError("--paired: no frame has both a thermal and a visible image.")
    return pairs
