"""The block bootstrap: how a figure would vary on other footage of the same sort."""

from typing import NamedTuple

import numpy as np

from pitviper.types import Array, Indices

RESAMPLES = 1000
_MAX_BLOCKS = 200
_CONFIDENCE = 95


class Weighting(NamedTuple):
    """Test sets made of the frames at hand."""

    block: Indices
    """The block that each frame is in."""
    weights: Array
    """For each test set, how often it holds each block."""


def once(frames: int) -> Weighting:
    """The test set as it is."""
    return Weighting(np.zeros(frames, np.intp), np.ones((1, 1)))


def resampled(frames: int) -> Weighting:
    """Blocks of neighbouring frames, which look alike, drawn with replacement.

    The draws depend on the number of frames alone, so two detectors get the same ones.
    """
    blocks = min(round(frames ** (2 / 3)), _MAX_BLOCKS)
    draws = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return Weighting(np.arange(frames) * blocks // frames, draws.astype(np.float64))


def interval(values: Array) -> tuple[float, float] | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    low, high = np.percentile(known, [50 - _CONFIDENCE / 2, 50 + _CONFIDENCE / 2]).tolist()
    return low, high
