"""The one loop from a stream's frame sets to its results, in order."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from typing import TypeAlias

from pitviper.detection.detector import Session
from pitviper.errors import PitviperError
from pitviper.frame import Frames
from pitviper.result import Result
from pitviper.types import Array
from pitviper.utils.parallel import ordered_map

Entry: TypeAlias = Result | PitviperError
"""A frame set, or the reason why there is none."""


def detect_stream(
    session: Session,
    entries: Iterable[Entry],
    min_score: float | None = None,
    *,
    first: int = 0,
    explain: bool = False,
    stop: Callable[[], None] | None = None,
) -> Generator[Entry]:
    """The entries from number `first` on, with their detections.

    A live source comes with the function that stops it, and no refused frame ends it.
    """

    updated = (
        replace(entry, frames=session.update(entry.frames)) if isinstance(entry, Result) else entry
        for entry in entries
    )

    def found(entry: Result, frames: Frames) -> Entry:
        pictures: dict[str, Array] = {}
        try:
            frames, people = session.detect(frames, min_score, pictures if explain else None)
        except PitviperError as error:
            name = entry.frame.name
            if name is None and not stop:  # the other frames of a video would fail in the same way
                raise PitviperError(f"{entry.source}: {error}") from error
            return error if not name or name in str(error) else PitviperError(f"{name}: {error}")
        return replace(entry, frames=frames, detections=people, pictures=pictures)

    def detect(entry: Entry) -> list[Entry]:
        if isinstance(entry, PitviperError):
            return [entry]
        if entry.number < first and not session.sequential:
            return []
        outcome = found(entry, entry.frames)
        if isinstance(outcome, Result):
            return [outcome] if entry.number >= first else []
        for band, frame in entry.frames.items() if stop and len(entry.frames) > 1 else ():
            if isinstance(alone := found(entry, {band: frame}), Result):
                return [outcome, alone]
        return [outcome]

    outcomes = ordered_map(detect, updated, in_turn=session.sequential, stop=stop)
    with closing(outcomes):
        for each in outcomes:
            yield from each


def raising(entries: Iterable[Entry]) -> Generator[Result]:
    for entry in entries:
        if isinstance(entry, PitviperError):
            raise entry
        yield entry
