"""The parts of a test set that get figures of their own."""

import re
from collections.abc import Sequence

from pitviper.sample import Sample
from pitviper.utils.grouping import grouped

# A folder or word that says so, KAIST's sets, and MSRS's last letter.
_LIGHT = {
    "day": re.compile(r"(?i:(?<![a-z])day(time)?(?![a-z\d]))|\bset0[0-26-8]/|\b\d{5}D\.\w+$"),
    "night": re.compile(
        r"(?i:(?<![a-z])night(time)?(?![a-z]))|\bset(0[3-59]|1[01])/|\b\d{5}N\.\w+$"
    ),
}


def by_light(samples: Sequence[Sample]) -> dict[str, list[int]]:
    """The frames of day and of night, if the names show both."""
    chosen = {
        light: [at for at, sample in enumerate(samples) if pattern.search(sample.name)]
        for light, pattern in _LIGHT.items()
    }
    return chosen if all(chosen.values()) else {}


def by_sequence(samples: Sequence[Sample]) -> dict[str, list[int]]:
    """The frames of each sequence, if there are several."""
    chosen = grouped(range(len(samples)), lambda at: samples[at].sequence)
    return chosen if len(chosen) > 1 else {}
