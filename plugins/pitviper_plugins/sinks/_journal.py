"""JSON Lines that survive a kill: flushed as they come, and mended when they are added to."""

import json
import mmap
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from pitviper import PitviperError

Record: TypeAlias = dict[str, Any]

_OPENING = b'{"source"'
_HEAD_BYTES = 2**16
_RESULT = re.compile(rb'{"source": .*, "frame": \d+, "name": .*, "time": .*, "detections": ')


def is_journal(path: Path) -> bool:
    """Whether it begins with a result, or holds only what a kill left of one."""
    with path.open("rb") as file:
        line = file.readline(_HEAD_BYTES)
    if line.endswith((b"\n", b"}")) or len(line) == _HEAD_BYTES:
        return bool(_RESULT.match(line))
    return _OPENING.startswith(line[: len(_OPENING)])


class Journal:
    """A file, or else standard output. The file is left alone until there is a line to write."""

    def __init__(self, path: Path | None, keep: bool) -> None:
        """With `keep`, lines are added to those of earlier runs."""
        self.path = path
        self._file: TextIO | None = None if path else sys.stdout
        self._kept = (
            _whole_length(path) if keep and path and path.is_file() and is_journal(path) else 0
        )

    def earlier(self) -> Iterator[bytes]:
        """The lines that are kept."""
        if self.path and self._kept:
            with self.path.open("rb") as lines:
                while lines.tell() < self._kept:
                    yield lines.readline()

    def write(self, record: Record) -> None:
        file = self._file or self._open()
        try:
            file.write(json.dumps(record) + "\n")
            file.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise PitviperError(f"{file.name}: cannot write it: {error.strerror}.") from error

    def close(self, complete: bool) -> bool:
        """Whether there is a file of results."""
        if self.path is None or not (self._file or (self._kept and complete)):
            return False
        with suppress(OSError):  # every line was flushed, so a full disk is reported already
            (self._file or self._open()).close()
        return True

    def _open(self) -> TextIO:
        assert self.path is not None
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.is_file():
            with self.path.open("r+b") as old:
                old.truncate(self._kept)
                old.seek(max(self._kept - 1, 0))
                if old.read() not in (b"", b"\n"):
                    old.write(b"\n")
        self._file = self.path.open("a", encoding="utf-8", newline="")
        return self._file


def _whole_length(path: Path) -> int:
    """The file's bytes, less a last line that a kill, a power cut or a full disk tore."""
    if not path.stat().st_size:
        return 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = content.rfind(b"\n") + 1
        with suppress(ValueError):
            json.loads(content[end:])
            return len(content)
    return end
