"""From one frame's labels to a sample."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from pitviper import boxes
from pitviper.datasets.labels import LabelledFrame
from pitviper.errors import PitviperError
from pitviper.sample import Sample
from pitviper.types import Array, Band


def make_sample(
    frame: LabelledFrame,
    sequence: str,
    name: str,
    images: Mapping[Band, Path | Callable[[], Array]],
    size: tuple[int, int] | None,
    people: set[str],
    doubtful: set[str],
) -> Sample:
    distinct = {(label.kind, *label.box, label.flagged): label for label in frame.labels}.values()
    labels = [label for label in distinct if label.kind in people or label.kind in doubtful]
    xyxy = boxes.as_boxes([label.box for label in labels])
    if frame.relative:
        if size is None:
            raise PitviperError(f"{frame.file}: there is no image for these labels.")
        # Shares are written to six places, so finer parts of a pixel are rounding noise.
        xyxy = (xyxy * (*size, *size)).round(2)
    wanted = np.array([label.kind in people and not label.flagged for label in labels], bool)
    real = (boxes.sizes(boxes.clip(xyxy, *size) if size else xyxy) > 0).all(axis=1)
    occlusion = None
    if any(label.occlusion is not None for label in labels):
        occlusion = np.array([label.occlusion or 0 for label in labels])[wanted & real]
    return Sample(
        name=f"{sequence}/{name}" if sequence else name,
        images=images,
        people=xyxy[wanted & real],
        ignored=xyxy[~wanted & real],
        occlusion=occlusion,
        size=size,
        id=frame.id,
        sequence=sequence,
    )


def inside(folder: str, sample: Sample) -> Sample:
    """The sample with a name and a sequence that tell it from another folder's."""
    sequence = f"{folder}/{sample.sequence}".rstrip("/")
    return replace(sample, name=f"{folder}/{sample.name}", sequence=sequence)
