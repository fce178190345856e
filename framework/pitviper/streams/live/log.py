"""JSON Lines that are added to run after run, and survive a kill."""

import json
import mmap
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from pitviper.errors import PitviperError
from pitviper.streams.outputs.records import Record, write_line

_OPENING = b'{"source"'


@contextmanager
def appending(out: Path | None) -> Iterator[Callable[[Record], None]]:
    """A function that writes a record at once: to the end of `out`, or to standard output."""
    if out is None:
        yield partial(write_line, sys.stdout)
        return
    if out.suffix.lower() not in (".jsonl", ".ndjson"):
        raise PitviperError(f"{out}: `watch` writes JSON Lines, so --out ends in .jsonl.")
    if out.is_file() and out.stat().st_size:
        _mend_last_line(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    file = out.open("a", encoding="utf-8", newline="")
    try:
        yield partial(write_line, file)
    finally:
        with suppress(OSError):  # every line was flushed, so a full disk is reported already
            file.close()


def _mend_last_line(path: Path) -> None:
    """End a line that is whole, and drop one that a power cut or a full disk tore."""
    with path.open("r+b") as old:
        if not _OPENING.startswith(old.read(len(_OPENING))):
            raise PitviperError(
                f"{path}: it holds something other than results. Name another file."
            )
        with mmap.mmap(old.fileno(), 0, access=mmap.ACCESS_READ) as content:
            end = content.rfind(b"\n") + 1
            tail = content[end:]
        try:
            json.loads(tail)
        except ValueError:
            old.truncate(end)
        else:
            old.seek(end + len(tail))
            old.write(b"\n")
