"""Files of results: JSON Lines, CSV and COCO."""

import csv
import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import ClassVar, Self, TextIO

from pitviper import (
    PitviperError,
    Result,
    Run,
    Sink,
    atomic,
    begins_with,
    check_output,
    locked,
    protect_inputs,
    spreadsheet_text,
)
from pitviper.types import BANDS
from pitviper_plugins.sinks._journal import Journal, Record, is_journal
from pitviper_plugins.sinks._resuming import Provenance, Replay

_COLUMNS = ("source", "frame", "name", "time", "x1", "y1", "x2", "y2", "score", *BANDS)


class _Journaled(Sink):
    """Records go to a journal as they come, so that a run can be cut short and carried on."""

    suffixes: ClassVar[tuple[str, ...]]

    path: Path | None

    _journal: Journal
    _replay: Replay | None = None
    _unsaved: Provenance | None = None
    """Until the first new line is written."""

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
        self._check_files(run)
        if run.resume and len(set(run.sources)) < len(run.sources):
            raise PitviperError("--resume cannot tell two sources of one name apart.")

    @contextmanager
    def open(self, run: Run) -> Iterator[None]:
        with ExitStack() as stack:
            if self.path and (self.path.is_file() or not self.path.exists()):  # not a pipe
                stack.enter_context(locked(self.path))
                self._check_files(run)
                self._unsaved = Provenance(self.path, run)
            self._journal = Journal(self._journal_path, keep=run.live or run.resume)
            if self._unsaved and run.resume:
                self._check_resumable(self._unsaved)
                replay = Replay(self._journal, run, self._unsaved.agrees)
                self._replay = stack.enter_context(closing(replay))
            try:
                yield
            except BaseException:
                self._journal.close(complete=False)
                raise
            if self._journal.close(complete=True):
                self._finish()

    def first_frame(self, source: str) -> int | None:
        return self._replay.first_frame(source) if self._replay else None

    def write(self, result: Result) -> None:
        record = result.record()
        if self._replay and self._replay.has(record):
            return
        # The note is away while the file changes hands, so that no kill leaves a false one.
        if note := self._unsaved:
            note.forget()
        self._journal.write(record)
        if note:
            note.save()
            self._unsaved = None

    def _check_files(self, run: Run) -> None:
        if self._journal_path:
            check_output(self._journal_path, is_journal, run.overwrite)

    def _check_resumable(self, provenance: Provenance) -> None:
        """Refuse to resume if results other than the journal's would be lost."""

    def _finish(self) -> None:
        """The run has ended, and the journal is whole."""


class JsonLines(_Journaled):
    """A line of JSON for each frame, flushed as it comes. `watch` adds to the file."""

    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")

    path: Path | None = None
    """By default, standard output."""


class _Converted(_Journaled):
    opening: ClassVar[bytes]
    """A regular expression for the start of its files."""

    path: Path
    """The file. It is replaced once the run has ended; until then results go to `PATH.partial`."""

    @abstractmethod
    def convert(self, file: TextIO) -> None: ...

    @property
    def _journal_path(self) -> Path:
        return self.path.with_name(f"{self.path.name}.partial")

    def check(self, run: Run) -> None:
        if run.live:
            raise PitviperError(f"{self.path}: `watch` writes JSON Lines, so --out ends in .jsonl.")
        super().check(run)

    def _check_files(self, run: Run) -> None:
        super()._check_files(run)
        check_output(self.path, begins_with(self.opening), run.overwrite)

    def _check_resumable(self, provenance: Provenance) -> None:
        finished = self.path.is_file() and self.path.stat().st_size
        if finished and not self._journal_path.exists() and not provenance.covers:
            raise PitviperError(
                f"{self.path}: cannot resume, since it holds the finished results of another run. "
                "Name another file, or leave out --resume to replace it."
            )

    def _records(self) -> Iterator[Record]:
        with self._journal_path.open(encoding="utf-8") as lines:
            yield from map(json.loads, lines)

    def _finish(self) -> None:
        with (
            atomic(self.path) as whole,
            whole.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            self.convert(file)
        self._journal_path.unlink()


class Csv(_Converted):
    """A row for each person, and a row with no box for a frame with nobody in it."""

    name = "csv"
    suffixes = (".csv",)
    opening = ",".join(_COLUMNS).encode()

    def convert(self, file: TextIO) -> None:
        table = csv.writer(file)
        table.writerow(_COLUMNS)
        for entry in self._records():
            source, name = (spreadsheet_text(entry[key] or "") for key in ("source", "name"))
            states = [entry.get("bands", {}).get(band) for band in BANDS]
            people = [[*person["box"], person["score"]] for person in entry["detections"]]
            for person in people or [[None] * 5]:
                table.writerow([source, entry["frame"], name, entry["time"], *person, *states])


class Coco(_Converted):
    """COCO results. An image's id is its file's stem, as a number if it is one, or its frame.

    If two frames would share an id, every id is the source with the frame's name or number.
    """

    name = "coco"
    suffixes = (".json",)
    opening = rb'\[\n(\]\n$|{"image_id": .*, "file_name": .*, "category_id": 1, "bbox": .*"score")'

    def check(self, run: Run) -> None:
        super().check(run)
        if len(set(run.sources)) < len(run.sources):
            raise PitviperError(f"{self.path}: COCO's ids cannot tell sources of one name apart.")

    def convert(self, file: TextIO) -> None:
        ids = [_short_id(entry) for entry in self._records()]
        distinct, separator = len(set(ids)) == len(ids), "\n"
        file.write("[")
        for short_id, entry in zip(ids, self._records(), strict=True):
            image = short_id if distinct else _long_id(entry)
            for person in entry["detections"]:
                x1, y1, x2, y2 = person["box"]
                result = {
                    "image_id": image,
                    "file_name": entry["name"] if distinct or not entry["name"] else image,
                    "category_id": 1,
                    "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                    "score": person["score"],
                }
                file.write(separator + json.dumps(result))
                separator = ",\n"
        file.write("\n]\n")


def _short_id(entry: Record) -> int | str:
    stem = PurePosixPath(entry["name"]).stem if entry["name"] else str(entry["frame"])
    return int(stem) if stem.isdecimal() else stem


def _long_id(entry: Record) -> str:
    source, name = Path(entry["source"]), entry["name"]
    if not name:
        return f"{entry['source']}#{entry['frame']}"
    is_the_file = name == source.name or name.startswith(f"{source.name}#")
    return ((source.parent if is_the_file else source) / name).as_posix()
