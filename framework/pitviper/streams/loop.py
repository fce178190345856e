"""Running a detector over recordings and labelled samples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TypeVar

from pitviper.detection.detector import Detector
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Sensor
from pitviper.recipes import FusedRecipe
from pitviper.recipes.registry import Registry, installed
from pitviper.sample import Sample, recordings, spread
from pitviper.types import BANDS, Array, Band
from pitviper.utils.parallel import ordered_map

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, eq=False)
class Result:
    """One moment of a recording, and the people in it."""

    source: str
    number: int
    frames: Frames
    detections: Detections
    pictures: Mapping[str, Array] | None = None

    @property
    def frame(self) -> Frame:
        """The frame whose pixels the boxes are in."""
        return next(self.frames[band] for band in BANDS if band in self.frames)


def sensor_for(source: str, registry: Registry) -> Sensor:
    """The sensor that reads a file, folder, device or URL."""
    for offer in registry.offers:
        if issubclass(offer.plugin, Sensor) and (sensor := offer.plugin.for_source(source)):
            return sensor
    cause = "no sensor reads it" if Path(source).exists() else "there is no such file or folder"
    raise PitviperError(f"{source}: {cause}.")


def label_of(sensors: Mapping[Band, Sensor]) -> str:
    return next(sensors[band].label for band in BANDS if band in sensors)


def start_on(detector: Detector, sensors: Mapping[Band, Sensor]) -> None:
    detector.start(lambda band, n: sensors[band].preview(band, n) if band in sensors else ())


def frame_sets(
    detector: Detector, sensors: Mapping[Band, Sensor]
) -> Iterator[tuple[int, Frames] | PitviperError]:
    """Start the detector on a recording, and yield its numbered moments."""
    detector.check_bands(list(sensors))
    start_on(detector, sensors)
    if len(sensors) > 1 and isinstance(detector.recipe, FusedRecipe):
        numbers = count()
        for pair in detector.recipe.pairing.frame_sets(sensors):
            yield (
                pair
                if isinstance(pair, PitviperError)
                else (next(numbers), detector.update_health(pair))
            )
        return
    ((band, sensor),) = sensors.items()
    for frame in sensor.frames(band):
        if isinstance(frame, PitviperError):
            yield frame
        else:
            yield frame.index, detector.update_health({band: frame})


def detect_recording(
    detector: Detector,
    sensors: Mapping[Band, Sensor],
    min_score: float | None = None,
    *,
    first: int = 0,
    explain: bool = False,
) -> Iterator[Result | PitviperError]:
    """A result for each moment from number `first` on, or the reason why there is none."""
    detector.check_bands(list(sensors))
    source = label_of(sensors)

    def detect(moment: tuple[int, Frames] | PitviperError) -> Result | PitviperError | None:
        if isinstance(moment, PitviperError):
            return moment
        number, frames = moment
        if number < first and not detector.sequential:
            return None
        pictures: dict[str, Array] | None = {} if explain else None
        try:
            frames = detector.align(frames)
            people = detector.detect_frames(frames, min_score, pictures)
        except PitviperError as error:
            name = next(iter(frames.values())).name
            if name is None:  # the other frames of a video would fail in the same way
                raise PitviperError(f"{source}: {error}") from error
            return PitviperError(str(error) if name in str(error) else f"{name}: {error}")
        return Result(source, number, frames, people, pictures) if number >= first else None

    results = ordered_map(detect, frame_sets(detector, sensors), in_turn=detector.sequential)
    return (result for result in results if result is not None)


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
    sensors = {band: sensor_for(str(path), installed()) for band, path in given.items() if path}
    for result in detect_recording(detector, sensors or detector.recipe.sensors, min_score):
        if isinstance(result, PitviperError):
            raise result
        yield result


def sweep(
    detector: Detector, samples: Sequence[Sample], visit: Callable[[Sample, Frames], Outcome]
) -> Iterator[tuple[Sample, Outcome]]:
    """Call `visit` on each sample's frames, a recording at a time if the detector needs that."""

    def read(sample: Sample) -> tuple[Sample, Frames]:
        return sample, sample.frames(detector.bands)

    def keyed(moment: tuple[Sample, Frames]) -> tuple[Sample, Outcome]:
        return moment[0], visit(*moment)

    for recording in recordings(samples) if detector.sequential else [samples]:
        detector.start(partial(preview, recording))
        followed = (
            (s, detector.update_health(frames)) for s, frames in ordered_map(read, recording)
        )
        yield from ordered_map(keyed, followed, in_turn=detector.sequential)


def preview(samples: Sequence[Sample], band: Band, most: int) -> list[Frame]:
    return [sample.frame(band) for sample in spread([s for s in samples if band in s.images], most)]


def detect_samples(
    detector: Detector, samples: Sequence[Sample], min_score: float = 0
) -> Iterator[tuple[Sample, Detections]]:
    return sweep(detector, samples, lambda _, frames: detector.detect_frames(frames, min_score))
