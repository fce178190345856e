"""Finding and reading image files. A file's content, not its extension, says what it is."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from natsort import natsort_keygen, ns
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from pitviper.errors import PitviperError, is_out_of_memory
from pitviper.imaging.limits import MAX_IMAGE_BYTES, MAX_PIXELS, check_size
from pitviper.types import Array

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm"}
    | {".tif", ".tiff", ".webp"}
    | {".heic"}  # not read, but a folder of them must not pass for empty
)
VIDEO_SUFFIXES = frozenset(
    {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)
_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "JPEG2000", "GIF", "AVIF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TURNED_A_QUARTER = (5, 6, 7, 8)
_THUMBNAIL_OR_MASK = 0b101
_DAMAGE = (
    *(OSError, ValueError, SyntaxError, OverflowError, RuntimeError, LookupError, TypeError),
    *(struct.error, cv2.error),
)
# Whatever a file holds past its metadata and its pixels, in the most wasteful format, is padding.
_METADATA_BYTES, _PIXEL_BYTES = 2**26, 24
_natural = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)


class Page(NamedTuple):
    """One picture of a file. Only a TIFF has more than one."""

    path: Path
    size: tuple[int, int]
    """Width and height, once it is turned upright."""
    directory: int | None = None
    """Where a TIFF describes it."""

    def read(self) -> Array:
        """The picture upright and at its native depth: (H, W), or (H, W, 3) RGB."""
        with _reading(self.path):
            check_size(*self.size, name=str(self.path))
            if self.directory is None:
                most = _METADATA_BYTES + _PIXEL_BYTES * self.size[0] * self.size[1]
                content = np.fromfile(self.path, np.uint8, min(most, self.path.stat().st_size))
            else:
                content = _tiff_starting_at(self.path, self.directory)
            image = cv2.imdecode(content, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
        if image is None:
            raise PitviperError(f"{self.path}: the image is damaged or cut short.")
        return image if image.ndim == 2 else np.ascontiguousarray(_to_rgb(image))


def read_image(path: Path | str) -> Array:
    """The image upright and at its native depth: (H, W), or (H, W, 3) RGB."""
    first, *others = pages(path)
    if others:
        raise PitviperError(
            f"{path}: this TIFF holds {len(others) + 1} frames, where one was expected. "
            "`pitviper detect` and the sensor `images` read them all."
        )
    return first.read()


def image_size(path: Path | str) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the header alone."""
    return next(pages(path)).size


def pages(path: Path | str) -> Iterator[Page]:
    """The pictures in a file, of which there is at least one. No pixel is decoded."""
    path = Path(path)
    with _reading(path), path.open("rb") as file:
        head = file.read(16)
        if not head:
            raise PitviperError(f"{path}: the file is empty.")
        if head.startswith(_TIFF_SIGNATURES):
            yield from _tiff_pages(path, file, head)
            return
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise PitviperError(f"{path}: larger than the limit of {MAX_IMAGE_BYTES:,} bytes.")
        image, exif = Image.open(file, formats=_PILLOW_FORMATS), Image.Exif()
        with suppress(SyntaxError, struct.error):  # damaged metadata spoils no pixel
            exif.load(image.info.get("exif", b""))
        yield Page(path, _upright(*image.size, exif.get(ExifTags.Base.Orientation)))


def is_image(path: Path) -> bool:
    """Whether the name is an image's, and not that of a hidden file such as `._frame.png`."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")


def natural_key(path: Path | str) -> tuple[object, str]:
    """Sorts frame_2 before frame_10, in any letter case."""
    return _natural(path), str(path)


def list_images(folder: Path, recursive: bool = False) -> list[Path]:
    """A folder's image files in natural order, without stray files and hidden folders."""
    found = []
    with _reading(folder):
        for path in folder.iterdir():
            if not path.is_dir():
                found += [path] if is_image(path) else []
            elif recursive and not (path.is_symlink() or path.name.startswith((".", "__", "@"))):
                found += list_images(path, recursive)
    return sorted(found, key=lambda path: natural_key(path.relative_to(folder)))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise PitviperError(f"{path}: past the limit of {MAX_PIXELS:,} pixels.") from error
    except UnidentifiedImageError as error:
        raise PitviperError(f"{path}: not an image in a format that pitviper reads.") from error
    except _DAMAGE as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        cause = getattr(error, "strerror", None) or "the image is damaged or cut short"
        raise PitviperError(f"{path}: {cause}.") from error


def _to_rgb(image: Array) -> Array:
    if image.dtype in (np.uint8, np.uint16, np.float32):
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    return image[..., 2::-1]


def _upright(width: int, height: int, orientation: object) -> tuple[int, int]:
    return (height, width) if orientation in _TURNED_A_QUARTER else (width, height)


def _tiff_pages(path: Path, file: BinaryIO, head: bytes) -> Iterator[Page]:
    """Reads the directories alone, since Pillow opens no image of 64-bit floats."""
    # Pillow knows a BigTIFF only by its little-endian signature, and takes the order separately.
    header = b"II+\0" + head[4:] if b"+" in head[:4] else head[:8]
    tags = TiffImagePlugin.ImageFileDirectory_v2(header, prefix=head[:2])
    seen: set[int] = set()
    while not seen or tags.next:
        if (directory := tags.next) in seen:
            raise ValueError("no further directory")
        seen.add(directory)
        file.seek(directory)
        tags.load(file)
        width, height = tags.get(ExifTags.Base.ImageWidth), tags.get(ExifTags.Base.ImageLength)
        role = tags.get(ExifTags.Base.NewSubfileType, 0)
        if not (isinstance(width, int) and isinstance(height, int) and isinstance(role, int)):
            raise ValueError("a directory without a size")
        if len(seen) == 1 or not role & _THUMBNAIL_OR_MASK:
            yield Page(
                path, _upright(width, height, tags.get(ExifTags.Base.Orientation)), directory
            )


def _tiff_starting_at(path: Path, directory: int) -> Array:
    """A private view of the file with this page first: OpenCV would walk to it from the start."""
    content = np.memmap(path, np.uint8, "c")
    order = "<" if content[0] == ord("I") else ">"
    pointer, offset = ("Q", 8) if ord("+") in content[2:4] else ("I", 4)
    struct.pack_into(order + pointer, content.data, offset, directory)
    return content
