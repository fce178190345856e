"""The parts of a test set that get figures of their own."""

import re
from collections.abc import Sequence

import numpy as np

from pitviper.dataset import Sample
from pitviper.types import Array

# A folder or word that says so, KAIST's sets, and MSRS's last letter.
_LIGHT = {
    "day": re.compile(r"(?i:(?<![a-z])day(time)?(?![a-z\d]))|\bset0[0-26-8]/|\b\d{5}D\.\w+$"),
    "night": re.compile(
        r"(?i:(?<![a-z])night(time)?(?![a-z]))|\bset(0[3-59]|1[01])/|\b\d{5}N\.\w+$"
    ),
}


def by_light(samples: Sequence[Sample]) -> dict[str, Array]:
    """Day and night, as a choice of frames, if the names show both."""
    chosen = {
        light: np.array([bool(pattern.search(sample.name)) for sample in samples])
        for light, pattern in _LIGHT.items()
    }
    return chosen if all(frames.any() for frames in chosen.values()) else {}


def by_sequence(samples: Sequence[Sample]) -> dict[str, Array]:
    """Each sequence, as a choice of frames, if there are several."""
    numbers: dict[str, int] = {}
    each = np.array([numbers.setdefault(sample.sequence, len(numbers)) for sample in samples])
    return {name: each == number for name, number in numbers.items()} if len(numbers) > 1 else {}
