"""Messages from a run that may last for months."""

import logging
import re
import time

log = logging.getLogger(__name__)


_QUIET_SECONDS = 60


class Notices:
    """Says each message with the time of day. One that keeps coming is said once a minute."""

    def __init__(self, prefix: str = "") -> None:
        self.latest = ""
        self._prefix = prefix
        self._kind, self._said = "", 0.0

    def say(self, message: str) -> None:
        self.latest = f"{time.strftime('%H:%M:%S')} {self._prefix}{message}"
        kind, now = re.sub(r"\d+", "", message), time.monotonic()
        if kind != self._kind or now - self._said > _QUIET_SECONDS:
            self._kind, self._said = kind, now
            log.warning(self.latest)
