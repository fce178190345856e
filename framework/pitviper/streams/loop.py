"""The one loop from a stream's frame sets to its results, in order."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby
from typing import TypeAlias, cast

from pitviper.detection.detector import Session
from pitviper.errors import PitviperError
from pitviper.frame import Frames
from pitviper.result import Result
from pitviper.types import Array
from pitviper.utils.parallel import ordered_map

Entry: TypeAlias = Result | PitviperError
"""A frame set, or the reason why there is none."""

MAX_REFUSED = 250
"""A video that begins with this many refused frames is not of the detector's sort, and ends."""


class _RefusedFrame(PitviperError):
    """A frame of a video, whose neighbours may well fail in the same way."""

    source: str
    number: int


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
            if name is None and not stop:
                refused = _RefusedFrame(f"{entry.source}, frame {entry.number}: {error}")
                refused.source, refused.number = entry.source, entry.number
                return refused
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
        yield from _summarised(chain.from_iterable(outcomes))


def _summarised(entries: Iterable[Entry]) -> Generator[Entry]:
    """Of a video's refused frames in a row, the first is reported, and then where they end."""
    started = False
    for refused, run in groupby(entries, lambda entry: isinstance(entry, _RefusedFrame)):
        if not refused:
            for entry in run:
                started = started or isinstance(entry, Result)
                yield entry
            continue
        for count, last in enumerate(cast(Iterable[_RefusedFrame], run), 1):
            if count == 1:
                yield last
            elif count == MAX_REFUSED and not started:
                raise PitviperError(f"{last.source}: its first {count} frames were all refused.")
        if count > 1:
            yield PitviperError(f"{last.source}: every frame up to {last.number} was refused too.")


def raising(entries: Iterable[Entry]) -> Generator[Result]:
    for entry in entries:
        if isinstance(entry, PitviperError):
            raise entry
        yield entry
