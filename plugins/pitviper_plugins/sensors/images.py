"""Still images."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from pydantic import Field

from pitviper.dataset import spread
from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.images import IMAGE_SUFFIXES, Page, list_images, pages
from pitviper.interfaces import Sensor
from pitviper.types import Band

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
        if not self.path.exists():
            return None
        return (
            sum(1 for _ in self._pages(self._files)) if self._files[1:] == [] else len(self._files)
        )

    def frames(self, band: Band) -> Iterator[Frame | PitviperError]:
        if not self._files:
            raise self._nothing_to_read()
        for index, item in enumerate(self._pages(self._files)):
            yield self._frame(item, band, index)

    def preview(self, band: Band, count: int) -> list[Frame]:
        files = spread(self._files[:_PREVIEWED_FRAMES], count)
        chosen = spread(list(islice(self._pages(files), _PREVIEWED_FRAMES)), count)
        frames = (self._frame(item, band, index) for index, item in enumerate(chosen))
        return [frame for frame in frames if isinstance(frame, Frame)]

    @cached_property
    def _files(self) -> list[Path]:
        return list_images(self.path, self.recursive) if self.path.is_dir() else [self.path]

    def _pages(self, files: Sequence[Path]) -> Iterator[tuple[str, Page] | PitviperError]:
        for file in files:
            name = file.name if file == self.path else file.relative_to(self.path).as_posix()
            try:
                for number, page in enumerate(pages(file), 1):
                    yield name if number == 1 else f"{name}#{number}", page
            except PitviperError as error:
                yield error

    def _frame(
        self, item: tuple[str, Page] | PitviperError, band: Band, index: int
    ) -> Frame | PitviperError:
        if isinstance(item, PitviperError):
            return item
        name, page = item
        try:
            return Frame(page.read(), band, index, name, index / self.rate if self.rate else None)
        except PitviperError as error:
            return error

    def _nothing_to_read(self) -> PitviperError:
        if deeper := list_images(self.path, recursive=True):
            advice = f"Name a folder inside it, such as {deeper[0].parent}."
        else:
            advice = "If it holds videos, name the files themselves."
        return PitviperError(f"{self.path}: there are no images in this folder. {advice}")


def _holds_images(path: Path) -> bool:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    if path.suffix.lower() in (".gif", ".mjpg", ".mjpeg"):  # these only begin like an image
        return False
    try:
        next(pages(path))
    except PitviperError:
        return False
    return True
