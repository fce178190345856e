"""Where `detect` writes its records, so that a run can be cut short and carried on."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self, TextIO

from pitviper.errors import PitviperError
from pitviper.streams.outputs.records import Record, write_line
from pitviper.streams.outputs.tables import CONVERTERS
from pitviper.utils.files import atomic

_JSON_LINES = (".jsonl", ".ndjson")


class Journal:
    """JSON Lines, flushed as they come, on standard output or in a file.

    For CSV and COCO they go to `OUT.partial`, and are converted when the run has ended. An old
    file is left alone until there is a result to replace it with.
    """

    def __init__(self, out: Path | None, resume: bool = False) -> None:
        suffix = out.suffix.lower() if out else _JSON_LINES[0]
        if suffix not in (*_JSON_LINES, *CONVERTERS):
            raise PitviperError(f"{out}: --out ends in .jsonl, .csv or .json (COCO results).")
        if resume and out is None:
            raise PitviperError("--resume needs the --out of the run to carry on.")
        self._out, self._convert = out, CONVERTERS.get(suffix)
        self.path = out.with_name(f"{out.name}.partial") if out and self._convert else out
        self._file: TextIO | None = None if out else sys.stdout
        self._last: dict[str, Record] = {}
        self._whole_bytes = 0
        if resume and self.path and self.path.is_file():
            self._read_back(self.path)

    def first_frame(self, source: str) -> int:
        """Where to take up a source. Its last recorded frame is done again, as a check."""
        return self._last[source]["frame"] if source in self._last else 0

    def check_sources(self, sources: list[str]) -> None:
        if list(self._last) != [source for source in sources if source in self._last]:
            raise self._other_run("it has other sources")

    def write(self, entry: Record) -> None:
        if (last := self._last.pop(entry["source"], None)) is not None:
            if entry != last:
                raise self._other_run(f"frame {last['frame']} of {last['source']} differs")
            return
        write_line(self._file or self._open(), entry)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, error: object, trace: TracebackType | None) -> None:
        if self.path is None or self._out is None or not (self._file or self._whole_bytes):
            return
        with suppress(OSError):  # every line was flushed, so a full disk is reported already
            (self._file or self._open()).close()
        if self._convert and failure is None:
            with (
                atomic(self._out) as whole,
                whole.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
                self.path.open(encoding="utf-8") as lines,
            ):
                self._convert(map(json.loads, lines), file)
            self.path.unlink()

    def _open(self) -> TextIO:
        assert self.path is not None
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self.path.open("a", encoding="utf-8", newline="")
        if self.path.is_file():
            self._file.truncate(self._whole_bytes)
        return self._file

    def _read_back(self, path: Path) -> None:
        with path.open("rb") as lines:
            for number, text in enumerate(lines, 1):
                if not text.endswith(b"\n"):  # cut off by the interruption
                    break
                try:
                    entry = json.loads(text)
                    self._last[entry["source"]] = entry | {"frame": int(entry["frame"])}
                except (ValueError, KeyError, TypeError) as error:
                    raise self._other_run(f"line {number} is not a result") from error
                self._whole_bytes += len(text)

    def _other_run(self, cause: str) -> PitviperError:
        return PitviperError(
            f"{self.path}: cannot resume, since {cause}. "
            "Give the sources, recipe and options of the interrupted run, or leave out --resume."
        )
