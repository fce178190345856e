"""Streams in which every frame counts: from sensors, read to their end."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from threading import Event

from pitviper.detection.detector import Detector, Session
from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.interfaces import Sensors, label_of
from pitviper.multiband.pairing import Pairing
from pitviper.recipes import FusedRecipe
from pitviper.recipes.registry import installed
from pitviper.result import Result
from pitviper.streams.loop import Entry, detect_stream, raising
from pitviper.types import Band
from pitviper.utils.interrupts import until


def pairing_of(detector: Detector) -> Pairing:
    return detector.recipe.pairing if isinstance(detector.recipe, FusedRecipe) else Pairing()


def session_on(detector: Detector, sensors: Sensors) -> Session:
    detector.check_bands(list(sensors))
    return detector.session(lambda b, most: sensors[b].preview(b, most) if b in sensors else ())


def read(sensors: Sensors, pairing: Pairing) -> Generator[Entry]:
    """The sensors' numbered frame sets."""
    source, numbers = label_of(sensors), count()
    if len(sensors) > 1:
        for pair in pairing.frame_sets(sensors):
            yield pair if isinstance(pair, PitviperError) else Result(source, next(numbers), pair)
        return
    ((band, sensor),) = sensors.items()
    for frame in sensor.frames(band):
        yield Result(source, frame.index, {band: frame}) if isinstance(frame, Frame) else frame


def detect_recording(
    detector: Detector,
    sensors: Sensors,
    min_score: float | None = None,
    *,
    first: int = 0,
    explain: bool = False,
    stop: Event | None = None,
) -> Generator[Entry]:
    """What came before an error that ends the recording is kept, and the error comes last.

    Setting `stop` ends it as its last frame would.
    """
    try:
        session, entries = session_on(detector, sensors), read(sensors, pairing_of(detector))
        entries = until(stop, entries) if stop else entries
        yield from detect_stream(session, entries, min_score, first=first, explain=explain)
    except PitviperError as error:
        yield error


def stream(
    detector: Detector,
    thermal: str | Path | None = None,
    *,
    visible: str | Path | None = None,
    min_score: float | None = None,
) -> Iterator[Result]:
    """The result for each frame of a folder, video or stream, or else of the recipe's sensors.

    It uses every core, as `pitviper detect` does, and stops at a frame that cannot be read.
    """
    given: dict[Band, str | Path | None] = {"thermal": thermal, "visible": visible}
    sensors = {band: installed().sensor_for(str(path)) for band, path in given.items() if path}
    with closing(detect_recording(detector, sensors or detector.recipe.sensors, min_score)) as each:
        yield from raising(each)
