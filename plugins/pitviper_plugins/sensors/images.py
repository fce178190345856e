"""Still images."""

import itertools
import logging
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import Field

from pitviper import (
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    Frame,
    Page,
    PitviperError,
    Sensor,
    list_images,
    pages,
    spread,
)
from pitviper.types import Band

log = logging.getLogger(__name__)

_PREVIEWED_FRAMES = 3000


class Images(Sensor):
    """An image, a multi-page TIFF, or a folder of either in natural order."""

    name = "images"

    path: Path
    """The file or folder."""
    rate: float | None = Field(default=None, ge=1e-6, le=10_000)
    """Frames per second. Without it the frames have no time."""
    recursive: bool = False
    """Also read the folders inside the folder."""

    _spelling: str | None = None

    @classmethod
    def for_source(cls, source: str) -> Self | None:
        path = Path(source)
        if not (path.is_dir() or (path.is_file() and _holds_images(path))):
            return None
        sensor = cls(path=path)
        sensor._spelling = source
        return sensor

    @property
    def label(self) -> str:
        return self._spelling or str(self.path)

    def count(self) -> int | None:
        return len(self._files) if self.path.is_dir() else sum(1 for _ in _pages(self.path))

    def by_file(self, band: Band) -> dict[str, Iterator[Frame | PitviperError]]:
        if not self._files:
            raise self._nothing_to_read()
        if self.path.is_dir():
            self._mention_skipped()
        numbers = itertools.count()
        return {name: self._read(file, name, band, numbers) for name, file in self._files.items()}

    def frames(self, band: Band) -> Generator[Frame | PitviperError]:
        for frames in self.by_file(band).values():
            yield from frames

    def preview(self, band: Band, count: int) -> list[Frame]:
        files = spread(list(self._files.items())[:_PREVIEWED_FRAMES], count)
        named = ((name, page) for name, file in files for page in _pages(file))
        chosen = spread(list(itertools.islice(named, _PREVIEWED_FRAMES)), count)
        frames = (self._frame(page, band, index, name) for index, (name, page) in enumerate(chosen))
        return [frame for frame in frames if isinstance(frame, Frame)]

    @cached_property
    def _files(self) -> dict[str, Path]:
        if not self.path.is_dir():
            return {self.path.name: self.path}
        found = list_images(self.path, self.recursive)
        return {file.relative_to(self.path).as_posix(): file for file in found}

    def _read(
        self, file: Path, name: str, band: Band, numbers: Iterator[int]
    ) -> Iterator[Frame | PitviperError]:
        """The pages are called `stack.tif`, `stack.tif#2` and so on."""
        for number, page in enumerate(_pages(file), 1):
            yield self._frame(page, band, next(numbers), f"{name}#{number}" if number > 1 else name)

    def _frame(
        self, page: Page | PitviperError, band: Band, index: int, name: str
    ) -> Frame | PitviperError:
        if isinstance(page, PitviperError):
            return page
        try:
            return Frame(page.read(), band, index, name, index / self.rate if self.rate else None)
        except PitviperError as error:
            return error

    def _mention_skipped(self) -> None:
        read = {self.path, *(file.parent for file in self._files.values())}
        entries = sorted(entry for folder in read for entry in _visible_in(folder))
        videos = [entry for entry in entries if entry.suffix.lower() in VIDEO_SUFFIXES]
        folders = [
            entry
            for entry in entries
            if entry.is_dir()
            and (entry.is_symlink() or not self.recursive)
            and any(map(_may_hold_frames, _visible_in(entry)))
        ]
        for kind, skipped in (("video", videos), ("folder", folders)):
            if skipped:
                first = skipped[0].relative_to(self.path)
                more = f" and {len(skipped) - 1} more" if skipped[1:] else ""
                log.warning(
                    f"{self.path}: skipping the {kind} {first}{more}. Name each to read it."
                )

    def _nothing_to_read(self) -> PitviperError:
        if deeper := list_images(self.path, recursive=True):
            advice = f"Name a folder inside it, such as {deeper[0].parent}."
        else:
            advice = "If it holds videos, name the files themselves."
        return PitviperError(f"{self.path}: there are no images in this folder. {advice}")


def _visible_in(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from (path for path in folder.iterdir() if not path.name.startswith((".", "__", "@")))


def _may_hold_frames(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES or path.is_dir()


def _pages(file: Path) -> Iterator[Page | PitviperError]:
    try:
        yield from pages(file)
    except PitviperError as error:
        yield error


def _holds_images(path: Path) -> bool:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    if path.suffix.lower() in (".gif", ".mjpg", ".mjpeg"):  # these only begin like an image
        return False
    return isinstance(next(_pages(path)), Page)
