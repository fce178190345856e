"""The work of `pitviper detect`: recordings in, records and pictures out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from pitviper.detector import Detector
from pitviper.errors import PitviperError
from pitviper.files import protect_inputs
from pitviper.interfaces import Sensor
from pitviper.loading import load
from pitviper.outputs.journal import Journal
from pitviper.outputs.pictures import VIDEO_SUFFIXES, Renderer, plain, write_explanation
from pitviper.outputs.records import Record, record
from pitviper.progress import say, track
from pitviper.running import detect_recording, label_of
from pitviper.types import Band

Sensors: TypeAlias = Mapping[Band, Sensor]


@dataclass(frozen=True)
class Batch:
    recipe: str
    overrides: Sequence[str] = ()
    plugins: Sequence[Path] = ()
    min_score: float | None = None
    render: Path | None = None
    explain: Path | None = None
    inputs: Sequence[Path] = field(default_factory=list)
    """Files and folders that no output may overwrite."""

    def run(self, recordings: Sequence[Sensors], out: Path | None, resume: bool = False) -> int:
        """Do every recording, past whatever cannot be read, and give the exit code."""
        detector = load(self.recipe, self.overrides, self.plugins)
        recordings = recordings or [detector.recipe.sensors]
        if not recordings[0]:
            raise PitviperError("Name an image, a folder, a video or a stream to look at.")
        detector.check_bands(list(recordings[0]))
        labels = [label_of(sensors) for sensors in recordings]
        self._check_outputs(out, labels, resume)
        failures = 0
        with Journal(out, resume) as journal:
            journal.check_sources(labels)
            for position, sensors in enumerate(recordings):
                part = f"{position + 1}-{plain(Path(labels[position]).stem)}" if labels[1:] else ""
                first = journal.first_frame(labels[position])
                entries = self.records(detector, sensors, first, part)
                total = next(iter(sensors.values())).count()
                for entry in track(entries, labels[position], total and total - first):
                    if isinstance(entry, PitviperError):
                        failures += 1
                        say(f"Error: {entry}")
                    else:
                        journal.write(entry)
        if failures > 1:
            say(f"{failures} frames or sources could not be read.")
        return 2 if failures else 0

    def records(
        self, detector: Detector, sensors: Sensors, first: int, part: str
    ) -> Iterator[Record | PitviperError]:
        """One recording's records. `part` keeps its pictures apart from the others'."""
        results = detect_recording(
            detector, sensors, self.min_score, first=first, explain=self.explain is not None
        )
        with ExitStack() as stack:
            renderer = self.render and stack.enter_context(
                Renderer(_own(self.render, part), self.inputs)
            )
            while True:
                try:
                    result = next(results)
                except StopIteration:
                    return
                except PitviperError as error:  # what came before the damage is kept
                    yield error
                    return
                if isinstance(result, PitviperError):
                    yield result
                    continue
                if renderer:
                    renderer.write(result)
                if self.explain:
                    write_explanation(self.explain / part, result)
                yield record(result)

    def _check_outputs(self, out: Path | None, labels: list[str], resume: bool) -> None:
        if out:
            # A results file may live among a folder's images; only a source itself is at risk.
            protect_inputs(out, [path for path in self.inputs if not path.is_dir()])
        for path in filter(None, (self.render, self.explain)):
            protect_inputs(path, self.inputs)
        if resume and len(set(labels)) < len(labels):
            raise PitviperError("--resume cannot tell two sources of one name apart.")
        if resume and self.render and self.render.suffix.lower() in VIDEO_SUFFIXES:
            raise PitviperError("--resume cannot add to a video. Render to a folder instead.")


def _own(path: Path, part: str) -> Path:
    if part and path.suffix and not path.is_dir():
        return path.with_stem(f"{path.stem}-{part}")
    return path / part
