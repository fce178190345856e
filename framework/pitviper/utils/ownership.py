"""Which files a run may replace: those that pitviper wrote, and that no other run is writing."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from pitviper.errors import PitviperError
from pitviper.utils.files import atomic

IsOurs: TypeAlias = Callable[[Path], object]
"""Tells from its content whether a file is one that the caller writes."""

_HEAD_BYTES = 2**16
# Decoders stop at a picture's end, and an editor that saves the picture drops what follows it.
_SIGNATURE = b"\nDrawn by pitviper\n"


def begins_with(pattern: bytes) -> IsOurs:
    """Knows a file by a regular expression for its start."""

    def is_ours(path: Path) -> object:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_HEAD_BYTES))

    return is_ours


def is_our_picture(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_SIGNATURE)))
        return file.read() == _SIGNATURE


def write_picture(path: Path, encoded: bytes, overwrite: bool) -> None:
    """Sign it, so that a later run knows it. An unsigned copy of it may be replaced too."""
    check_output(path, lambda old: is_our_picture(old) or old.read_bytes() == encoded, overwrite)
    with atomic(path) as partial:
        partial.write_bytes(encoded + _SIGNATURE)


def check_output(path: Path, is_ours: IsOurs, overwrite: bool = False) -> None:
    """Fail now, and not after long work, if the file cannot or must not be written."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise PitviperError(f"{path}: cannot write a file here.")
    if not overwrite and path.is_file() and path.stat().st_size and not is_ours(path):
        raise PitviperError(
            f"{path}: it exists, and is not such an output of pitviper's. "
            "Choose another place, or replace it with --overwrite."
        )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Refuse any other run on this output. The system frees the lock of a run that is killed."""
    from filelock import FileLock, Timeout

    if path.exists() and not path.is_file():  # a pipe or a device
        yield
        return
    file = sidecar(path, "lock")
    try:
        lock = FileLock(file, thread_local=False).acquire(blocking=False)
    except Timeout as error:
        raise PitviperError(f"{path}: another run, or another sink, is writing it.") from error
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot remove an open file
                file.unlink()


def sidecar(path: Path, suffix: str) -> Path:
    """A hidden file beside an output, by whichever link that is named."""
    target = path.resolve()
    return target.with_name(f".{target.name}.pitviper-{suffix}")
