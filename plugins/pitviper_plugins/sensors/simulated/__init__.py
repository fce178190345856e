"""A made-up street with people walking on it, and their true boxes."""

import itertools
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, ValidationError

from pitviper import Frame, PitviperError, Sample, Sensor, spread
from pitviper.types import BANDS, Array, Band
from pitviper_plugins.sensors.simulated.scene import Scene

_PREFIX = "simulated:"
_PREVIEWED_SECONDS = 120
# A 14-bit core puts a street into a narrow part of its range.
_COLDEST_COUNT, _COUNTS_PER_LEVEL = 7000, 6


class Simulated(Sensor):
    """A seeded street scene from a fixed camera, in both bands, with its people's true boxes.

    As a source it is spelled `simulated:`, or with parameters `simulated:seed=3,people=6`.
    """

    name = "simulated"

    seed: int = Field(default=0, ge=0, lt=2**31)
    """Chooses the street and the walkers."""
    width: int = Field(default=640, ge=32, le=4096)
    """In pixels. A wider frame shows more of the street on both sides."""
    height: int = Field(default=480, ge=32, le=2160)
    """In pixels. Frames of any height show the same scene."""
    people: int = Field(default=4, ge=0, le=100)
    """How many walk about. They never leave the frame."""
    person_height: float | None = Field(default=None, ge=4, le=2160)
    """A typical walker's height in pixels: by default 0.2 of the frame's, and at most 0.6."""
    length: int | None = Field(default=150, ge=1, le=10**7)
    """How many frames there are; null for no end."""
    rate: float = Field(default=30, ge=0.01, le=1000)
    """Frames per second. At 1, every frame has new poses to train on."""
    depth: Literal[8, 16] = 8
    """Bits in a thermal pixel."""
    realtime: bool = False
    """Deliver frames at their rate, as a camera does."""

    @classmethod
    def for_source(cls, source: str) -> Self | None:
        if not source.startswith(_PREFIX):
            return None
        pairs = (pair.partition("=") for pair in source.removeprefix(_PREFIX).split(",") if pair)
        values = {k: int(v) if v.isdecimal() else None if v == "null" else v for k, _, v in pairs}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            raise PitviperError(f"{source}: {fault['loc'][0]}: {fault['msg']}.") from error

    @property
    def label(self) -> str:
        changed = self.model_dump(exclude_defaults=True).items()
        return _PREFIX + ",".join(f"{k}={'null' if v is None else v}" for k, v in changed)

    @property
    def live(self) -> bool:
        return self.realtime

    def count(self) -> int | None:
        return self.length

    def frames(self, band: Band) -> Iterator[Frame]:
        self.image(band, 0)  # paints the street before the clock starts
        start = time.monotonic()
        for index in itertools.islice(itertools.count(), self.length):
            frame = self._frame(band, index)
            if self.realtime:
                time.sleep(max(0, start + index / self.rate - time.monotonic()))
            yield frame

    def preview(self, band: Band, count: int) -> list[Frame]:
        if self.live:
            return []
        early = range(max(count, round(_PREVIEWED_SECONDS * self.rate)))[: self.length]
        return [self._frame(band, index) for index in spread(early, count)]

    def samples(self) -> list[Sample]:
        """Every frame, labelled, in both bands."""
        if self.length is None:
            raise PitviperError("An endless scene has no list of samples. Give it a `length`.")
        return [self.sample(index) for index in range(self.length)]

    def sample(self, index: int) -> Sample:
        """One frame, labelled. Someone largely hidden by another is an ignore region."""
        xyxy, hidden = self._scene.truth(index / self.rate)
        return Sample(
            f"{self.seed}-{index:06d}",
            {band: partial(self.image, band, index) for band in BANDS},
            people=xyxy[~hidden],
            ignored=xyxy[hidden],
            size=(self.width, self.height),
            sequence=self.label,
        )

    def image(self, band: Band, index: int) -> Array:
        picture = self._scene.picture(band, index / self.rate, index)
        if band == "thermal" and self.depth == 16:
            return picture * np.uint16(_COUNTS_PER_LEVEL) + np.uint16(_COLDEST_COUNT)
        return picture

    def _frame(self, band: Band, index: int) -> Frame:
        return Frame(self.image(band, index), band, index, time=index / self.rate)

    @property
    def _scene(self) -> Scene:
        stature = min(0.6, self.person_height / self.height) if self.person_height else 0.2
        return _scene(self.seed, self.width, self.height, self.people, stature)


_scene = lru_cache(maxsize=16)(Scene)
