"""The shape distribution histogram: Zhao et al. 2015."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from pitviper import Feature, Pictures, Regions
from pitviper.types import Array, Matrix

_MAX_EXPLAINED = 200
_NOISE = 20
"""Sobel's response to white noise stays below this many median steps between pixels."""


class Sdh(Feature):
    """A histogram of the distances between random points on a region's thinned contours.

    Contours come from the candidate's `saliency` map, or else from those of the frame's gradients
    that stand clear of its noise. A region without any gets a row of zeros.
    """

    name = "sdh"

    pairs: int = Field(default=1000, ge=1, le=100_000)
    """K: how many distances are drawn."""
    bins: int = Field(default=20, ge=2, le=1000)
    """m: bins between 0 and the longest distance."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Which pairs are drawn. A region always gets the same ones."""

    def describe(self, regions: Regions) -> Matrix:
        from pitviper_plugins.features._sdh_contours import fill_histograms

        histograms = np.zeros((len(regions), self.bins), np.float32)
        fill_histograms(*_inputs(regions), _draws(self.seed, self.pairs), histograms)
        return histograms

    def explain(self, regions: Regions) -> Pictures:
        from pitviper_plugins.features._sdh_contours import contour

        grey, saliency, noise, corners = _inputs(
            regions.take(np.arange(min(len(regions), _MAX_EXPLAINED)))
        )
        picture = np.zeros_like(grey)
        for box in corners:
            picture[tuple(contour(grey, saliency, noise, box).T)] = 255
        return {"contours": picture}


def _inputs(regions: Regions) -> tuple[Array, Array, float, Array]:
    """The frame, its saliency (empty if there is none), the most that noise may give, and whole
    boxes inside the frame."""
    frame = regions.frame
    saliency, noise = regions.maps.get("saliency"), 0.0
    if saliency is None or saliency.shape != frame.grey.shape:
        rows = frame.grey[:: max(frame.height // 16, 1)].astype(np.int16)
        steps = np.abs(rows[:, 2:] - rows[:, :-2])
        saliency, noise = np.empty((0, 0)), _NOISE * float(np.median(steps)) if steps.size else 0.0
    corners = np.fmin(np.fmax(regions.xyxy, 0), frame.size * 2)  # NaN becomes 0
    return (
        np.require(frame.grey, requirements=("C", "W")),
        np.require(saliency, np.float32, ("C", "W")),
        noise,
        np.rint(corners).astype(np.intp, order="C"),
    )


@lru_cache(maxsize=8)
def _draws(seed: int, pairs: int) -> Array:
    return np.random.default_rng(seed).random((pairs, 2))
