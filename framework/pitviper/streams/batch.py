"""The work of `pitviper detect`: several recordings, here or on workers."""

import logging
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from pitviper.detection.detector import Detector
from pitviper.detection.loading import build, fingerprint, load
from pitviper.errors import PitviperError
from pitviper.imaging.reading import is_image
from pitviper.interfaces import Run, Sensors, Sink, label_of
from pitviper.plugin import Plugin
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import with_extras
from pitviper.streams.loop import Entry
from pitviper.streams.outputs import Outputs
from pitviper.streams.recordings import detect_recording
from pitviper.types import Band
from pitviper.utils.cluster import Workers, on_this_worker
from pitviper.utils.faults import Place
from pitviper.utils.interrupts import stopping_on_signals
from pitviper.utils.parallel import ordered_map
from pitviper.utils.progress import progress

log = logging.getLogger(__name__)


class _Task(NamedTuple):
    """One recording, with the sinks that need its pixels. For a worker, plugins are plain data."""

    label: str
    sensors: Mapping[Band, Any]
    sinks: Sequence[Any]
    first: int
    run: Run
    remote: bool


@dataclass(frozen=True)
class Batch:
    recipe: str
    overrides: Sequence[str] = ()
    plugins: Sequence[Path] = ()
    min_score: float | None = None

    def run(
        self,
        recordings: Sequence[Sensors],
        sinks: Sequence[Sink],
        resume: bool = False,
        workers: Workers | None = None,
        overwrite: bool = False,
    ) -> int:
        """Do every recording, past whatever cannot be read, and give the exit code."""
        detector, workers = load(self.recipe, self.overrides, self.plugins), workers or Workers()
        recordings = recordings or [detector.recipe.sensors]
        if not recordings[0]:
            raise PitviperError("Name an image, a folder, a video or a stream to look at.")
        detector.check_bands(list(recordings[0]))
        others, stills = [Path(self.recipe), *self.plugins], _are_distinct_stills(recordings)
        made_by = fingerprint(detector.recipe, self.min_score)
        run = Run(
            recordings,
            others,
            resume=resume,
            stills=stills,
            overwrite=overwrite,
            fingerprint=made_by,
        )
        endless = any(sensor.live for sensors in recordings for sensor in sensors.values())
        if endless and not workers.local:
            raise PitviperError("--jobs and --cluster take recordings, not live sources.")
        sinks = [*sinks, *detector.recipe.sinks]
        for sink in sinks:
            sink.check(run)
        failures, own = 0, [sink for sink in sinks if sink.needs != "boxes"]
        with (
            stopping_on_signals() if endless else nullcontext() as stop,
            Outputs([sink for sink in sinks if sink.needs == "boxes"], run) as outputs,
        ):
            tasks = []
            for label, part, sensors in zip(run.sources, run.parts, recordings, strict=True):
                alone = run._replace(recordings=(), other_inputs=(), part=part)
                first = _first_frame(outputs.sinks, label) if resume else 0
                tasks.append(_Task(label, sensors, own, first, alone, workers.cluster is not None))
            for entry in outputs.write(self._entries(detector, tasks, workers, stop)):
                if isinstance(entry, PitviperError):
                    failures += 1
                    log.error(entry)
        if failures > 1:
            log.warning(f"{failures} frames or sources could not be read.")
        if stop and stop.is_set():
            raise KeyboardInterrupt
        return 2 if failures else 0

    def _entries(
        self, detector: Detector, tasks: list[_Task], workers: Workers, stop: Event | None
    ) -> Generator[Entry]:
        if not workers.local:
            anywhere = replace(
                self,
                recipe=with_extras(self.plugins).anchored(self.recipe),
                plugins=[path.absolute() for path in self.plugins],
            )
            plain = [_converted(task, _plain) for task in tasks]
            with closing(workers.chain(anywhere._work, plain)) as entries:
                yield from progress(entries, "Frames")
        elif tasks[0].run.stills:  # as from `*.jpg`
            finished = ordered_map(lambda task: list(self._recording(detector, task)), tasks)
            yield from chain.from_iterable(progress(finished, "Images", len(tasks)))
        else:
            for task in takewhile(lambda _: not (stop and stop.is_set()), tasks):
                left = _frames_left(task.sensors, task.first)
                with closing(self._recording(detector, task, stop)) as entries:
                    yield from progress(entries, task.label, left)

    def _recording(
        self, detector: Detector, task: _Task, stop: Event | None = None
    ) -> Generator[Entry]:
        with Outputs(task.sinks, task.run._replace(recordings=[task.sensors])) as outputs:
            yield from outputs.write(
                detect_recording(
                    detector,
                    task.sensors,
                    self.min_score,
                    first=task.first,
                    explain=outputs.explain,
                    stop=stop,
                )
            )

    def _work(self, task: _Task) -> Generator[Entry]:
        registry = with_extras(self.plugins)
        detector = build(read_recipe(self.recipe, self.overrides, registry))
        task = _converted(task, lambda plain: registry.find(*plain[:2]).plugin(**plain[2]))
        for entry in self._recording(detector, task):
            if isinstance(entry, PitviperError):
                yield on_this_worker(entry) if task.remote else entry
            else:
                yield replace(entry.without_pixels(), source=task.label)


def _first_frame(sinks: Sequence[Sink], source: str) -> int:
    known = [first for sink in sinks if (first := sink.first_frame(source)) is not None]
    if not known:
        raise PitviperError("--resume needs the --out of the run to carry on.")
    return min(known)


def _are_distinct_stills(recordings: Sequence[Sensors]) -> bool:
    paths = [Path(label_of(sensors)) for sensors in recordings]
    if len({path.name.lower() for path in paths}) < max(len(paths), 2):
        return False
    return all(map(is_image, paths)) and all(_frames_left(r, 0) == 1 for r in recordings)


def _frames_left(sensors: Sensors, first: int) -> int | None:
    try:
        total = next(iter(sensors.values())).count()
    except PitviperError:  # reading it will say so
        return None
    return total and total - first


def _converted(task: _Task, convert: Callable[[Any], Any]) -> _Task:
    sensors = {band: convert(sensor) for band, sensor in task.sensors.items()}
    return task._replace(sensors=sensors, sinks=list(map(convert, task.sinks)))


def _plain(plugin: Plugin) -> tuple[str, str, dict[str, Any]]:
    """With absolute paths, so that a worker can take it up in any folder."""
    anchored = plugin.model_validate(plugin.parameters(), context=lambda _, p: Place().anchor(p))
    return plugin.kind, plugin.name, anchored.parameters()
