"""Labelled frames as a recipe's filters show them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pitviper import boxes
from pitviper.detection.filtering import filtered
from pitviper.interfaces import Filter
from pitviper.sample import Sample
from pitviper.types import Band


def filtered_sample(sample: Sample, filters: Sequence[Filter], band: Band) -> Sample:
    """People who are mostly cropped away become ignore regions."""
    if not filters:
        return sample
    frame, matrix = filtered(filters, sample.frame(band))
    assert matrix is not None
    people, ignored = (boxes.transform(xyxy, matrix) for xyxy in (sample.people, sample.ignored))
    inside = boxes.best_overlap(people, boxes.as_boxes([0, 0, *frame.size]), "first") >= 0.5
    return replace(
        sample,
        images={band: lambda: filtered(filters, sample.frame(band))[0].image},
        people=people[inside],
        ignored=np.vstack([ignored, people[~inside]]),
        occlusion=None if sample.occlusion is None else sample.occlusion[inside],
        size=frame.size,
    )
