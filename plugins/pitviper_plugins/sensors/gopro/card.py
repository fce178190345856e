"""The files on a GoPro's card, where a long recording is split into chapters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pitviper import Frame, PitviperError
from pitviper.types import Band

# GOPR1234 and GP011234 up to the HERO5, then GH011234 or GX011234. A loop is GHAA1234 or G0011234.
_CHAPTER = re.compile(r"G(?:OPR|[PHX](\d\d)|[HX][A-Z]{2}|\d{3})(\d{4})\.MP4", re.IGNORECASE)
_MEDIA_FOLDER = re.compile(r"\d{3}GOPRO", re.IGNORECASE)


class Chapter(NamedTuple):
    recording: int
    number: int
    """From 0."""
    path: Path


def chapters(source: Path) -> list[Chapter]:
    """The chapters in a folder in order, or those of the recording that a file belongs to."""
    if not source.is_dir():
        own = _chapter(source) if source.exists() else None
        if own is None:
            return [Chapter(0, 0, source)]
        return [c for c in _in_folder(source.parent) if c.recording == own.recording]
    recordings: list[list[Chapter]] = []
    latest: dict[int, list[Chapter]] = {}
    for folder in _folders(source):
        for chapter in _in_folder(folder):
            # A recording may run on into the next folder, and file numbers may start again.
            if chapter.number == 0 or chapter.recording not in latest:
                recordings.append([])
                latest[chapter.recording] = recordings[-1]
            latest[chapter.recording].append(chapter)
    return [chapter for recording in recordings for chapter in recording]


def frames(found: Sequence[Chapter], band: Band) -> Iterator[Frame | PitviperError]:
    """The chapters end to end on one timeline. A damaged one does not stop the next."""
    from pitviper_plugins.sensors.video.decoding import open_file

    index, start = 0, 0.0
    for before, chapter in zip([None, *found], found, strict=False):
        if before and before.recording == chapter.recording and chapter.number > before.number + 1:
            yield PitviperError(
                f"{chapter.path}: the chapter before it is missing, so later times are too early."
            )
        length = 0.0
        try:
            with open_file(chapter.path) as recording:
                length = recording.duration
                for item in recording.frames(band):
                    if isinstance(item, Frame):
                        item = replace(item, index=index, time=start + (item.time or 0))
                        index += 1
                    yield item
        except PitviperError as error:
            yield error
        start += length


def _folders(folder: Path) -> list[Path]:
    found = [folder]
    for inner in sorted(folder.iterdir()):
        if inner.name.upper() == "DCIM" and inner.is_dir():
            found += _folders(inner)
        elif _MEDIA_FOLDER.fullmatch(inner.name) and inner.is_dir():
            found.append(inner)
    return found


def _in_folder(folder: Path) -> list[Chapter]:
    return sorted(filter(None, map(_chapter, folder.iterdir())))


def _chapter(path: Path) -> Chapter | None:
    if not (match := _CHAPTER.fullmatch(path.name)):
        return None
    number = int(match[1] or 0)
    # GP01 follows GOPR, whereas GH01 is itself the first.
    return Chapter(int(match[2]), number if path.name[1] in "Pp" else max(0, number - 1), path)
