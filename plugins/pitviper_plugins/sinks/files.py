"""Files of results: JSON Lines, CSV and COCO."""

import csv
import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import ClassVar, Self, TextIO

from pitviper import PitviperError, Result, Run, Sink, atomic, protect_inputs, spreadsheet_text
from pitviper.types import BANDS
from pitviper_plugins.sinks._journal import Journal, Record


class _Journaled(Sink):
    """Records go to a journal as they come, so that a run can be cut short and carried on."""

    suffixes: ClassVar[tuple[str, ...]]

    path: Path | None

    _journal: Journal
    _last: dict[str, Record]
    """Of a run that is resumed: each source's last record, until it has been found again."""

    @classmethod
    def for_option(cls, option: str, path: Path | None) -> Self | None:
        fits = (path.suffix.lower() if path else ".jsonl") in cls.suffixes
        return cls.model_validate({"path": path}) if option == "out" and fits else None

    @property
    def _journal_path(self) -> Path | None:
        return self.path

    def check(self, run: Run) -> None:
        if self.path and self.path.suffix.lower() not in self.suffixes:
            raise PitviperError(f"{self.path}: a {self.name} file ends in {self.suffixes[0]}.")
        if self.path:  # it may live among a folder's images
            protect_inputs(self.path, [path for path in run.inputs() if not path.is_dir()])
        if run.resume and len(set(run.sources)) < len(run.sources):
            raise PitviperError("--resume cannot tell two sources of one name apart.")

    @contextmanager
    def open(self, run: Run) -> Iterator[None]:
        self._journal, self._last = Journal(self._journal_path, run.live or run.resume), {}
        for number, line in enumerate(self._journal.earlier() if run.resume else (), 1):
            try:
                record = json.loads(line)
                self._last[record["source"]] = record | {"frame": int(record["frame"])}
            except (ValueError, KeyError, TypeError) as error:
                raise self._other_run(f"line {number} is not a result") from error
        if list(self._last) != [source for source in run.sources if source in self._last]:
            raise self._other_run("it has other sources")
        try:
            yield
        except BaseException:
            self._journal.close(complete=False)
            raise
        if self._journal.close(complete=True):
            self._finish()

    def first_frame(self, source: str) -> int | None:
        """The last recorded frame is done again, as a check."""
        return self._last.get(source, {"frame": 0})["frame"] if self.path else None

    def write(self, result: Result) -> None:
        if (last := self._last.get(result.source)) is None:
            self._journal.write(result.record())
        elif result.number >= last["frame"] and result.record() != self._last.pop(result.source):
            raise self._other_run(f"frame {last['frame']} of {last['source']} differs")

    def _finish(self) -> None:
        """The run has ended, and the journal is whole."""

    def _other_run(self, cause: str) -> PitviperError:
        return PitviperError(
            f"{self._journal.path}: cannot resume, since {cause}. "
            "Give the sources, recipe and options of the interrupted run, or leave out --resume."
        )


class JsonLines(_Journaled):
    """A line of JSON for each frame, flushed as it comes. `watch` adds to the file."""

    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")

    path: Path | None = None
    """By default, standard output."""


class _Converted(_Journaled):
    path: Path
    """The file. It is replaced once the run has ended; until then results go to `PATH.partial`."""

    @abstractmethod
    def convert(self, records: Iterable[Record], file: TextIO) -> None: ...

    @property
    def _journal_path(self) -> Path:
        return self.path.with_name(f"{self.path.name}.partial")

    def check(self, run: Run) -> None:
        if run.live:
            raise PitviperError(f"{self.path}: `watch` writes JSON Lines, so --out ends in .jsonl.")
        super().check(run)

    def _finish(self) -> None:
        with (
            atomic(self.path) as whole,
            whole.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
            self._journal_path.open(encoding="utf-8") as lines,
        ):
            self.convert(map(json.loads, lines), file)
        self._journal_path.unlink()


class Csv(_Converted):
    """A row for each person, and a row with no box for a frame with nobody in it."""

    name = "csv"
    suffixes = (".csv",)

    def convert(self, records: Iterable[Record], file: TextIO) -> None:
        table = csv.writer(file)
        table.writerow(["source", "frame", "name", "time", "x1", "y1", "x2", "y2", "score", *BANDS])
        for entry in records:
            source, name = (spreadsheet_text(entry[key] or "") for key in ("source", "name"))
            states = [entry.get("bands", {}).get(band) for band in BANDS]
            people = [[*person["box"], person["score"]] for person in entry["detections"]]
            for person in people or [[None] * 5]:
                table.writerow([source, entry["frame"], name, entry["time"], *person, *states])


class Coco(_Converted):
    """COCO results. An image's id is its file's stem, as a number if it is one, or its frame."""

    name = "coco"
    suffixes = (".json",)

    def convert(self, records: Iterable[Record], file: TextIO) -> None:
        separator = "\n"
        file.write("[")
        for entry in records:
            stem = PurePosixPath(entry["name"]).stem if entry["name"] else str(entry["frame"])
            for person in entry["detections"]:
                x1, y1, x2, y2 = person["box"]
                result = {
                    "image_id": int(stem) if stem.isdecimal() else stem,
                    "file_name": entry["name"],
                    "category_id": 1,
                    "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                    "score": person["score"],
                }
                file.write(separator + json.dumps(result))
                separator = ",\n"
        file.write("\n]\n")
