"""One sensor, read on a thread of its own."""

import threading
import time
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pitviper.errors import PitviperError, redact
from pitviper.frame import Frame
from pitviper.interfaces import Sensor
from pitviper.multiband.pairing import Pairing
from pitviper.streams.live.notices import Notices
from pitviper.types import Band

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 0.8
_STALLED_SECONDS = 1
_STILLS_PER_SECOND = 10
_MAX_KEPT = 64


@dataclass(frozen=True, eq=False)
class Arrival:
    frame: Frame
    moment: float
    """When it was taken, in seconds since the start, on the thermal camera's clock."""
    arrived: float
    """By `time.monotonic`."""


class Feed:
    """Keeps a sensor's newest frames, and reconnects a live one. A recording plays at its pace.

    `changed` guards the attributes, and is notified of each frame.
    """

    def __init__(
        self, sensor: Sensor, band: Band, pairing: Pairing, changed: threading.Condition
    ) -> None:
        self.sensor, self.band = sensor, band
        self.recent: deque[Arrival] = deque(maxlen=_MAX_KEPT)
        self.received = self.dropped = self.errors = self.reconnections = 0
        self.ended = False
        self.notices = Notices(f"{band}: ")
        self._live, self._away = sensor.live, False
        # Live frames are timed as they arrive, by one clock, which has no drift from itself.
        self._pairing = pairing.model_copy(update={"drift": 0}) if self._live else pairing
        self._kept_seconds = pairing.tolerance + (abs(pairing.offset) if self._live else 0)
        self._changed, self._stop = changed, threading.Event()
        self._last_used = -1

    def start(self, origin: float) -> None:
        self._origin = origin
        self._thread = threading.Thread(target=self._run, name=self.band, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def join(self, deadline: float) -> None:
        self._thread.join(max(0, deadline - time.monotonic()))

    @property
    def state(self) -> str:
        if self.ended:
            return "ended"
        if self._away or not self.recent:
            return "reconnecting" if self._away else "connecting"
        if time.monotonic() - self.recent[-1].arrived > _STALLED_SECONDS:
            return "stalled"
        return "frozen" if self.recent[-1].frame.frozen else "ok"

    @property
    def failed(self) -> bool:
        """A camera that never gave a frame, or a recording that could not be read whole."""
        return not self.received if self._live else bool(self.errors)

    def unused(self) -> list[Arrival]:
        return [arrival for arrival in self.recent if arrival.frame.index > self._last_used]

    def use(self, arrival: Arrival) -> None:
        """The frames before it that were never used count as dropped."""
        self.dropped += max(0, arrival.frame.index - self._last_used - 1)
        self._last_used = max(self._last_used, arrival.frame.index)

    def _run(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stop.is_set():
            before = self.received
            try:
                self._read()
                break
            except Exception as error:  # whatever a driver raises, the other band carries on
                self._report(error)
                if not self._live:
                    break
            self._away = True
            pause = _FIRST_PAUSE if self.received > before + 1 else min(2 * pause, _LONGEST_PAUSE)
            self._stop.wait(pause)
        with self._changed:
            self.ended = True
            self._changed.notify_all()

    def _read(self) -> None:
        items = self.sensor.frames(self.band)
        try:
            for item in items:
                if self._stop.is_set():
                    return
                if isinstance(item, Frame):
                    self._deliver(item)
                else:
                    self._report(item)
        finally:
            if isinstance(items, Generator):
                items.close()

    def _deliver(self, frame: Frame) -> None:
        if self._live:
            taken = time.monotonic() - self._origin
            frame = replace(frame, captured=frame.captured or datetime.now(UTC))
        else:
            taken = frame.index / _STILLS_PER_SECOND if frame.time is None else frame.time
        frame = self._pairing.on_thermal_clock(replace(frame, index=self.received, time=taken))
        moment = frame.time or 0
        if not self._live and self._stop.wait(self._origin + moment - time.monotonic()):
            return
        with self._changed:
            self.recent.append(Arrival(frame, moment, time.monotonic()))
            while len(self.recent) > 3 and self.recent[1].moment < moment - self._kept_seconds:
                self.recent.popleft()
            self.received += 1
            self._changed.notify_all()
        if self._away:
            self._away = False
            self.reconnections += 1
            self.notices.say("connected.")

    def _report(self, error: Exception) -> None:
        self.errors += 1
        known = isinstance(error, PitviperError)
        self.notices.say(str(error) if known else redact(f"{type(error).__name__}: {error}"))
