"""The labelled frames that training pictures are cut from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle, repeat
from typing import NamedTuple

import numpy as np

from pitviper import Sample, boxes
from pitviper.types import Array, Band, Boxes
from pitviper_plugins.network import inputs, props
from pitviper_plugins.network.dice import Dice

MOST_PIXELS = 10**9
"""Held in memory at once. A larger data set is visited one share at a time."""
OCTAVES = 4
_MOST_CUTOUTS = 3000
_SHORTEST = 16


class Scene(NamedTuple):
    octaves: list[Array]
    people: Boxes
    ignored: Boxes
    exhaustive: bool


class Library:
    """Decoded frames, from which a person or a background is drawn at random."""

    def __init__(self, scenes: Sequence[Scene], weights: Sequence[float], band: Band) -> None:
        self._scenes, self.band = scenes, band
        self._backgrounds = np.cumsum([s.exhaustive for s in scenes] * np.array(weights))
        self._people: list[tuple[Scene, list[float]]] = []
        self.cast: list[props.Cutout] = []
        odds = []
        for scene, weight in zip(scenes, weights, strict=True):
            for box in scene.people[boxes.heights(scene.people) >= _SHORTEST].tolist():
                self._people.append((scene, box))
                # Distant people are most of the labels, and have the least to teach.
                odds.append(weight * min(box[3] - box[1], 90) ** 1.3)
            if band == "thermal" and len(self.cast) < _MOST_CUTOUTS:
                self.cast += props.cutouts(scene.octaves[0], scene.people)
        self._odds = np.cumsum(odds)

    def person(self, dice: Dice) -> tuple[Scene, list[float]] | None:
        return self._people[_draw(self._odds, dice)] if self._people else None

    def background(self, dice: Dice) -> Scene:
        return self._scenes[_draw(self._backgrounds, dice)]


def libraries(samples: Sequence[Sample], band: Band, dice: Dice) -> Iterator[Library]:
    """Endless: the whole data set if it fits in memory, or else one share of it after another."""
    frames_in = Counter(sample.sequence for sample in samples)
    scenes, weights, pixels = [], [], 0
    for position in cycle(dice.permutation(len(samples)).tolist()):
        sample = samples[position]
        octaves = [inputs.shades(sample.frame(band))]
        while len(octaves) < OCTAVES:
            octaves.append(inputs.halve(octaves[-1]))
        scenes.append(Scene(octaves, sample.people, sample.ignored, sample.exhaustive))
        # A camera with few frames gets more than its share, as it is the variety that counts.
        weights.append(frames_in[sample.sequence] ** -0.35)
        pixels += octaves[0].size
        if len(scenes) == len(samples):
            yield from repeat(Library(scenes, weights, band))
        if pixels >= MOST_PIXELS:
            yield Library(scenes, weights, band)
            scenes, weights, pixels = [], [], 0


def _draw(cumulative: Array, dice: Dice) -> int:
    return int(cumulative.searchsorted(dice.random() * cumulative[-1]))
