"""Where a command's messages go. A program that imports pitviper sets up its own logging."""

import logging
import os
import select
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pitviper.errors import printable
from pitviper.utils.interrupts import STALLED_SECONDS, handling

log = logging.getLogger(__name__)


class _Console(logging.Handler):
    """Writes to the standard error of the moment, which a progress bar may have taken over."""

    def emit(self, record: logging.LogRecord) -> None:
        # Other libraries' news is not the user's. Plugin packages are called pitviper_something.
        if record.levelno >= logging.WARNING or record.name.startswith("pitviper"):
            prefix = "Error: " if record.levelno >= logging.ERROR else ""
            try:
                print(prefix + printable(record.getMessage()), file=sys.stderr, flush=True)
            except OSError:  # a terminal that has gone must not stop the cameras
                self.handleError(record)


_CONSOLE = _Console()


def log_to_console() -> None:
    logging.getLogger().addHandler(_CONSOLE)
    logging.getLogger().setLevel(logging.INFO)


def discard(descriptor: int) -> None:
    """Send all further output nowhere, including what the exit would flush."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), descriptor)


@contextmanager
def leaving_stalled_readers(stopped: threading.Event) -> Iterator[None]:
    """Once `stopped` is set, a pipe that nobody reads no longer holds up the main thread."""
    if sys.platform == "win32":  # it can neither poll a pipe nor interrupt a write
        yield
        return
    done, main = threading.Event(), threading.get_ident()

    def release() -> None:
        while not done.wait(STALLED_SECONDS / 2):
            for descriptor in (2, 1) if stopped.is_set() else ():
                if not select.select([], [descriptor], [], STALLED_SECONDS)[1]:
                    discard(descriptor)
                    signal.pthread_kill(main, signal.SIGURG)  # the blocked write starts again
                    log.warning("Nothing is reading the output, so its last lines are dropped.")

    with handling(lambda *_: None, signal.SIGURG):
        threading.Thread(target=release, daemon=True).start()
        try:
            yield
            sys.stdout.flush()
        finally:
            done.set()
