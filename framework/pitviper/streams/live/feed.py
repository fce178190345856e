"""A camera, or a recording of either or both bands, read on a thread of its own."""

import threading
import time
from collections import deque
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pitviper.errors import PitviperError, redact
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Sensors
from pitviper.multiband.pairing import Pairing
from pitviper.result import Result
from pitviper.streams.recordings import read
from pitviper.utils.notices import Notices

_FIRST_PAUSE, _MAX_PAUSE = 0.1, 0.8
_STALLED_SECONDS = 1
_STILLS_PER_SECOND = 10
_MAX_KEPT = 64


@dataclass(frozen=True, eq=False)
class Arrival:
    frames: Frames
    frame: Frame
    """The first of them, whose index counts the feed's arrivals."""
    taken: float
    """In seconds since the start, on the thermal camera's clock."""
    arrived: float
    """By `time.monotonic`."""


class Feed:
    """Keeps the newest frames, and reconnects a live sensor. A recording plays at its pace.

    `changed` guards the attributes, and is notified of each frame.
    """

    def __init__(self, sensors: Sensors, pairing: Pairing, changed: threading.Condition) -> None:
        self.sensors, self.name = sensors, " and ".join(sensors)
        self.recent: deque[Arrival] = deque(maxlen=_MAX_KEPT)
        self.received = self.dropped = self.errors = self.reconnections = 0
        self.ended = False
        self.notices = Notices(f"{self.name}: ")
        self.live, self._away = any(sensor.live for sensor in sensors.values()), False
        # Live frames are timed as they arrive, by one clock, which has no drift from itself.
        self._pairing = pairing.model_copy(update={"drift": 0}) if self.live else pairing
        self._kept_seconds = pairing.tolerance + (abs(pairing.offset) if self.live else 0)
        self._changed, self._stop = changed, threading.Event()
        self._last_used = -1

    def start(self, origin: float) -> None:
        self._origin = origin
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)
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
        return not self.received if self.live else bool(self.errors)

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
                if not self.live:
                    break
            self._away = True
            pause = _FIRST_PAUSE if self.received > before + 1 else min(2 * pause, _MAX_PAUSE)
            self._stop.wait(pause)
        with self._changed:
            self.ended = True
            self._changed.notify_all()

    def _read(self) -> None:
        with closing(read(self.sensors, self._pairing)) as entries:
            for entry in entries:
                if self._stop.is_set():
                    return
                if isinstance(entry, Result):
                    self._deliver(entry)
                else:
                    self._report(entry)

    def _deliver(self, entry: Result) -> None:
        frames = {}
        for band, frame in entry.frames.items():
            if self.live:
                since = time.monotonic() - self._origin
                frame = replace(frame, time=since, captured=frame.captured or datetime.now(UTC))
            elif frame.time is None:
                frame = replace(frame, time=entry.number / _STILLS_PER_SECOND)
            frame = replace(frame, index=self.received)
            # A pair is on one clock already.
            frames[band] = frame if len(self.sensors) > 1 else self._pairing.on_thermal_clock(frame)
        first = next(iter(frames.values()))
        taken = first.time or 0
        if not self.live and self._stop.wait(self._origin + taken - time.monotonic()):
            return
        with self._changed:
            self.recent.append(Arrival(frames, first, taken, time.monotonic()))
            while len(self.recent) > 3 and self.recent[1].taken < taken - self._kept_seconds:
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
