"""Matching two cameras' frames in time."""

from collections.abc import Iterator, Mapping

from pitviper.errors import PitviperError
from pitviper.frame import Frames
from pitviper.interfaces import Sensor
from pitviper.plugin import Strict
from pitviper.types import Band


class Pairing(Strict):
    """How the two cameras' frames are matched in time."""

    def moments(self, sensors: Mapping[Band, Sensor]) -> Iterator[Frames | PitviperError]:
        """What the bands saw, moment by moment, with the errors that the sensors yield."""
        for items in zip(*(sensor.frames(band) for band, sensor in sensors.items()), strict=True):
            yield from (item for item in items if isinstance(item, PitviperError))
            yield {item.band: item for item in items if not isinstance(item, PitviperError)}
