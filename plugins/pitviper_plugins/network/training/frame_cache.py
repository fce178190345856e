"""The labelled frames that training crops are cut from, decoded and in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pitviper import Sample, ordered_map, spread
from pitviper.types import Array, Band, Boxes
from pitviper_plugins.network import inputs
from pitviper_plugins.network.augmentation import copy_paste
from pitviper_plugins.network.augmentation.rng import Rng

MAX_PIXELS = 2 * 10**9
"""Held in memory at once. Larger data is visited one random share at a time."""
OCTAVES = 3
_MAX_CUTOUTS_PER_SET = 600
_FRAMES_OF_A_FULL_SET = 1000


class Scene(NamedTuple):
    octaves: list[Array]
    people: Boxes
    ignored: Boxes
    exhaustive: bool


def balance(samples: Sequence[Sample]) -> Array:
    """How often each frame of a data set is drawn, against those of other sets.

    It is variety that counts, so a set weighs as the root of its frames, up to a limit, and so
    does each recording within it.
    """
    frames_in = Counter(sample.sequence for sample in samples)
    weights = np.array([frames_in[sample.sequence] ** -0.5 for sample in samples])
    return weights / weights.sum() * min(len(samples), _FRAMES_OF_A_FULL_SET) ** 0.5


class FrameCache:
    """Draws a frame at random, with the data sets in balance."""

    def __init__(self, datasets: Mapping[str, Sequence[Sample]], band: Band, rng: Rng) -> None:
        self.band = band
        pixels = sum(_pixels(sample, band) for samples in datasets.values() for sample in samples)
        self.is_whole = pixels <= MAX_PIXELS
        self.cast: list[copy_paste.Cutout] = []
        self._scenes: list[Scene] = []
        weights = []
        for samples in filter(len, datasets.values()):
            count = min(-(-len(samples) * MAX_PIXELS // pixels), len(samples))
            chosen = np.sort(rng.permutation(len(samples))[:count])  # videos decode best in order
            scenes = list(ordered_map(self._scene, [samples[at] for at in chosen]))
            self._scenes += scenes
            weights.append(balance(samples)[chosen] * len(samples) / count)
            if band == "thermal":
                self.cast += _cast(scenes)
        weight = np.concatenate(weights)
        counts = np.array([len(scene.people) for scene in self._scenes])
        self._backgrounds = np.cumsum(weight * [scene.exhaustive for scene in self._scenes])
        self._peopled = np.cumsum(weight * np.minimum(counts, 4) ** 0.5)

    def peopled(self, rng: Rng) -> Scene:
        return self._draw(self._peopled, self._backgrounds, rng)

    def background(self, rng: Rng) -> Scene:
        return self._draw(self._backgrounds, self._peopled, rng)

    def _draw(self, cumulative: Array, otherwise: Array, rng: Rng) -> Scene:
        return self._scenes[rng.weighted(cumulative if cumulative[-1] else otherwise)]

    def _scene(self, sample: Sample) -> Scene:
        octaves = [inputs.shades(sample.frame(self.band))]
        while len(octaves) < OCTAVES:
            octaves.append(inputs.halve(octaves[-1]))
        return Scene(octaves, sample.people, sample.ignored, sample.exhaustive)


def _pixels(sample: Sample, band: Band) -> int:
    width, height = sample.size or sample.frame(band).size
    return width * height


def _cast(scenes: Sequence[Scene]) -> list[copy_paste.Cutout]:
    found = [
        cutout
        for scene in spread(scenes, _FRAMES_OF_A_FULL_SET)
        if scene.exhaustive
        for cutout in copy_paste.cutouts(scene.octaves[0], scene.people)
    ]
    return spread(found, _MAX_CUTOUTS_PER_SET)
