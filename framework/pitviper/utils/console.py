"""Where a command's messages go. A program that imports pitviper sets up its own logging."""

import logging
import sys

from pitviper.errors import printable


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
