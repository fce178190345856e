"""Carrying on a journal, and only with the run that began it."""

import json
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from pitviper import PitviperError, Run, atomic, sidecar
from pitviper_plugins.sinks._journal import Journal, Record


class Provenance:
    """A note beside an output of the detector and the sources that gave it."""

    def __init__(self, output: Path, run: Run) -> None:
        self._path, self._fingerprint = sidecar(output, "run"), run.fingerprint
        self._sources = {
            source: {band: sensor.label for band, sensor in sensors.items()}
            for source, sensors in zip(run.sources, run.recordings, strict=True)
        }
        self.agrees: bool | None = None
        """Whether this run has the noted detector and pairs of bands. None with no note."""
        self.covers = False
        """Whether it would also give all of the noted run's results again."""
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            note = json.loads(self._path.read_bytes())
            noted = dict(note["sources"])
            same_bands = all(self._sources.get(s, bands) == bands for s, bands in noted.items())
            self.agrees = same_bands and note["detector"] == self._fingerprint
            self.covers = self.agrees and noted.keys() <= self._sources.keys()

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def save(self) -> None:
        if self._fingerprint:
            with atomic(self._path) as partial:
                note = {"detector": self._fingerprint, "sources": self._sources}
                partial.write_text(json.dumps(note))


class Replay:
    """Checks what a resumed run does again against the journal.

    That is each source's last frame if the run is known to be the same, and else every frame.
    """

    def __init__(self, journal: Journal, run: Run, same_run: bool | None) -> None:
        self._journal = journal
        last = {record["source"]: record for record in self._records()}
        if list(last) != [source for source in run.sources if source in last]:
            raise self._other_run("it has other sources")
        if last and same_run is False:
            raise self._other_run("its recipe, model or second band differs")
        self._last = last if same_run else {}
        self._unchecked = self._records()
        if same_run:
            self.close()

    def first_frame(self, source: str) -> int:
        return self._last[source]["frame"] if source in self._last else 0

    def has(self, record: Record) -> bool:
        """Whether the journal holds this frame already."""
        if record["frame"] < self.first_frame(record["source"]):
            return True
        earlier = self._last.pop(record["source"], None) or next(self._unchecked, None)
        if earlier and earlier != record:
            raise self._other_run(f"frame {earlier['frame']} of {earlier['source']} differs")
        return earlier is not None

    def close(self) -> None:
        self._unchecked.close()

    def _records(self) -> Generator[Record]:
        for number, line in enumerate(self._journal.earlier(), 1):
            try:
                record = json.loads(line)
                yield record | {"source": str(record["source"]), "frame": int(record["frame"])}
            except (ValueError, KeyError, TypeError) as error:
                raise self._other_run(f"line {number} is not a result") from error

    def _other_run(self, cause: str) -> PitviperError:
        return PitviperError(
            f"{self._journal.path}: cannot resume, since {cause}. "
            "Give the sources, recipe and options of the interrupted run, or leave out --resume."
        )
