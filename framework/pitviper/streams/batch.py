"""The work of `pitviper detect`: recordings in, records and pictures out."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pitviper.detection.detector import Detector
from pitviper.detection.loading import build, load
from pitviper.errors import PitviperError
from pitviper.imaging.reading import is_image
from pitviper.interfaces import Sensor
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import with_extras
from pitviper.streams.loop import Result, detect_recording, label_of
from pitviper.streams.outputs.journal import Journal
from pitviper.streams.outputs.pictures import VIDEO_SUFFIXES, Renderer, plain, write_explanation
from pitviper.streams.outputs.records import Record, record
from pitviper.streams.outputs.targets import (
    Sensors,
    files_of,
    is_folder,
    own_place,
    protect_recordings,
)
from pitviper.types import Band
from pitviper.utils.cluster import Workers, on_this_worker
from pitviper.utils.faults import Place
from pitviper.utils.parallel import ordered_map
from pitviper.utils.progress import progress

log = logging.getLogger(__name__)

Entry: TypeAlias = Record | PitviperError


class _Task(NamedTuple):
    """One recording, as plain data that a worker can take up in any folder."""

    label: str
    sensors: Mapping[Band, tuple[str, dict[str, Any]]]
    first: int
    part: str
    remote: bool


@dataclass(frozen=True)
class Batch:
    recipe: str
    overrides: Sequence[str] = ()
    plugins: Sequence[Path] = ()
    min_score: float | None = None
    render: Path | None = None
    explain: Path | None = None

    def run(
        self,
        recordings: Sequence[Sensors],
        out: Path | None,
        resume: bool = False,
        workers: Workers | None = None,
    ) -> int:
        """Do every recording, past whatever cannot be read, and give the exit code."""
        detector = load(self.recipe, self.overrides, self.plugins)
        recordings = recordings or [detector.recipe.sensors]
        if not recordings[0]:
            raise PitviperError("Name an image, a folder, a video or a stream to look at.")
        detector.check_bands(list(recordings[0]))
        others = [Path(self.recipe), *self.plugins]
        protect_recordings(recordings, others, out, self.render, self.explain)
        if resume:
            self._check_resumable(recordings)
        failures = 0
        with Journal(out, resume) as journal:
            journal.check_sources([label_of(sensors) for sensors in recordings])
            for entry in self._entries(detector, recordings, journal, workers or Workers()):
                if isinstance(entry, PitviperError):
                    failures += 1
                    log.error(entry)
                else:
                    journal.write(entry)
        if failures > 1:
            log.warning(f"{failures} frames or sources could not be read.")
        return 2 if failures else 0

    def _entries(
        self, detector: Detector, recordings: Sequence[Sensors], journal: Journal, workers: Workers
    ) -> Iterator[Entry]:
        # As from `*.jpg`. They are worked on side by side, and rendered into one folder.
        stills = _are_distinct_stills(recordings)
        apart = len(recordings) > 1 and not (stills and (not self.render or is_folder(self.render)))
        tasks = [
            _Task(
                label := label_of(sensors),
                {band: (sensor.name, _anchored(sensor)) for band, sensor in sensors.items()},
                journal.first_frame(label),
                f"{position}-{plain(Path(label).stem)}" if apart else "",
                workers.cluster is not None,
            )
            for position, sensors in enumerate(recordings, 1)
        ]
        if workers.local and stills and len(detector.bands) == 1 and not detector.sequential:
            each = zip(recordings, tasks, strict=True)
            finished = ordered_map(lambda job: list(self._records(detector, *job)), each)
            yield from chain.from_iterable(progress(finished, "Images", len(tasks)))
            return
        if workers.local:
            for task, sensors in zip(tasks, recordings, strict=True):
                entries = self._records(detector, sensors, task)
                yield from progress(entries, task.label, _frames_left(sensors, task.first))
            return
        if any(sensor.live for sensors in recordings for sensor in sensors.values()):
            raise PitviperError("--jobs and --cluster take recordings, not live sources.")
        for done in progress(workers.map(self._portable()._work, tasks), "Recordings", len(tasks)):
            yield from done

    def _work(self, task: _Task) -> list[Entry]:
        registry = with_extras(self.plugins)
        detector = build(read_recipe(self.recipe, self.overrides, registry))
        sensors: dict[Band, Any] = {
            band: registry.find(Sensor.kind, name).plugin(**parameters)
            for band, (name, parameters) in task.sensors.items()
        }
        return [
            (on_this_worker(entry) if task.remote else entry)
            if isinstance(entry, PitviperError)
            else entry | {"source": task.label}
            for entry in self._records(detector, sensors, task)
        ]

    def _records(self, detector: Detector, sensors: Sensors, task: _Task) -> Iterator[Entry]:
        results = detect_recording(
            detector, sensors, self.min_score, first=task.first, explain=self.explain is not None
        )
        with ExitStack() as stack:
            renderer = self.render and stack.enter_context(
                Renderer(own_place(self.render, task.part), set(files_of(sensors)))
            )
            for result in _until_damage(results):
                if isinstance(result, PitviperError):
                    yield result
                    continue
                if renderer:
                    renderer.write(result)
                if self.explain:
                    write_explanation(self.explain / task.part, result)
                yield record(result)

    def _portable(self) -> "Batch":
        return replace(
            self,
            recipe=with_extras(self.plugins).anchored(self.recipe),
            plugins=[path.absolute() for path in self.plugins],
            render=self.render and self.render.absolute(),
            explain=self.explain and self.explain.absolute(),
        )

    def _check_resumable(self, recordings: Sequence[Sensors]) -> None:
        if len({label_of(sensors) for sensors in recordings}) < len(recordings):
            raise PitviperError("--resume cannot tell two sources of one name apart.")
        if self.render and self.render.suffix.lower() in VIDEO_SUFFIXES:
            raise PitviperError("--resume cannot add to a video. Render to a folder instead.")


def _until_damage(items: Iterable[Result | PitviperError]) -> Iterator[Result | PitviperError]:
    """What came before an error is kept, and the error comes last."""
    try:
        yield from items
    except PitviperError as error:
        yield error


def _are_distinct_stills(recordings: Sequence[Sensors]) -> bool:
    firsts = [next(iter(sensors.values())) for sensors in recordings]
    paths = [Path(sensor.label) for sensor in firsts]
    if len({path.name.lower() for path in paths}) < max(len(paths), 2):
        return False
    return all(map(is_image, paths)) and all(_frames_left(r, 0) == 1 for r in recordings)


def _frames_left(sensors: Sensors, first: int) -> int | None:
    try:
        total = next(iter(sensors.values())).count()
    except PitviperError:  # reading it will say so
        return None
    return total and total - first


def _anchored(sensor: Sensor) -> dict[str, Any]:
    anchored = sensor.model_validate(sensor.parameters(), context=lambda _, p: Place().anchor(p))
    return anchored.parameters()
