"""The progress of long work: a bar on a terminal, and else a line in the log now and then."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from pitviper.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger(__name__)

Item = TypeVar("Item")

_LOGGED_SECONDS = 30


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and report how far they have come. Calls may nest."""
    total = len(items) if isinstance(items, Sized) else total
    return (_shown if sys.stderr.isatty() else _logged)(items, description, total)


def _logged(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    started = logged = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - logged >= _LOGGED_SECONDS:
            logged, rest = now, ""
            if total and done <= total:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                rest = f" of {total}, {left} left"
            log.info(f"{description}: {done}{rest}.")


def _shown(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    bars = _bars()
    task = bars.add_task(printable(description), total=total)
    bars.start()
    try:
        for item in items:
            yield item
            bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    )
