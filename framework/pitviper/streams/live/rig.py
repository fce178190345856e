"""Choosing the newest frames of one or two cameras."""

import threading
import time
from typing import Self

from pitviper.interfaces import Sensors
from pitviper.multiband.pairing import Pairing
from pitviper.streams.live.feed import Arrival, Feed
from pitviper.types import BANDS
from pitviper.utils.interrupts import CLOSING_SECONDS, STALLED_SECONDS

_AWAY_SECONDS = 0.25
_OPENING_SECONDS = 1
# Over half a frame at 30 Hz, so that cameras half a frame apart settle on one neighbour.
_IN_STEP_SECONDS = 0.022
_MAX_LAG = 1
_RECHECK_SECONDS = 0.05


class Rig:
    """The thermal camera sets the pace, and the visible one does while that is away."""

    def __init__(self, sensors: Sensors, pairing: Pairing) -> None:
        self._changed, self._pairing = threading.Condition(), pairing
        self.stopped = threading.Event()
        ordered = {band: sensors[band] for band in BANDS if band in sensors}
        # Two recordings are paired as `detect` pairs them, and then played as one.
        is_live = any(sensor.live for sensor in sensors.values())
        groups = [{band: sensor} for band, sensor in ordered.items()] if is_live else [ordered]
        self._feeds = [Feed(group, pairing, self._changed) for group in groups]
        self.feeds = {band: feed for feed in self._feeds for band in feed.sensors}
        self._leader, *others = self._feeds
        self._follower = others[0] if others else None
        late = self._follower is not None and self._follower.live
        lag = min(max(-pairing.offset, 0), _MAX_LAG) if late else 0
        self._patience = lag + _IN_STEP_SECONDS

    def __enter__(self) -> Self:
        self._origin = time.monotonic()
        for feed in self._feeds:
            feed.start(self._origin)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        now = time.monotonic()
        for feed in self._feeds:
            feed.join(now + (STALLED_SECONDS if feed.state == "stalled" else CLOSING_SECONDS))

    def stop(self) -> None:
        with self._changed:
            self.stopped.set()
            self._changed.notify_all()
        for feed in self._feeds:
            feed.stop()

    def newest(self) -> list[Arrival] | None:
        """Wait for frames that have not been given yet. None once there will be no more."""
        with self._changed:
            while not self.stopped.is_set():
                now = time.monotonic()
                if chosen := self._pair(now) or self._follower_alone(now):
                    for arrival in chosen:
                        self.feeds[arrival.frame.band].use(arrival)
                    return chosen
                if all(feed.ended for feed in self._feeds):
                    break
                waits = [a.arrived + self._patience - now for a in self._leader.unused()]
                self._changed.wait(min([_RECHECK_SECONDS, *waits]))
        return None

    def _pair(self, now: float) -> list[Arrival]:
        """The leader's newest frame whose partner has come, or has had its chance to."""
        follower = self._follower
        fresh = follower.unused() if follower else []
        for arrival in reversed(self._leader.unused()):
            if follower is None:
                return [arrival]
            has_come = fresh and fresh[-1].taken >= arrival.taken - _IN_STEP_SECONDS
            if has_come or follower.ended or now >= arrival.arrived + self._patience:
                others = {other.frame: other for other in (fresh if has_come else follower.recent)}
                partner = self._pairing.partner(arrival.frame, others)
                return [arrival, others[partner]] if partner else [arrival]
        return []

    def _follower_alone(self, now: float) -> list[Arrival]:
        leader, follower = self._leader, self._follower
        if follower is None or leader.unused() or not (waiting := follower.unused()):
            return []
        last = leader.recent[-1].arrived if leader.recent else self._origin + _OPENING_SECONDS
        if leader.ended or now - last > _AWAY_SECONDS:
            return [waiting[-1]]
        return []
