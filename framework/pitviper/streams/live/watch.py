"""The work of `pitviper watch`."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from pitviper.detection.detector import Detector
from pitviper.detection.fused import FusedDetector
from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.interfaces import Run, Sensors, Sink, label_of
from pitviper.result import Result
from pitviper.streams.live.rig import Rig
from pitviper.streams.loop import Entry, detect_stream
from pitviper.streams.outputs import Outputs
from pitviper.streams.recordings import pairing_of, session_on
from pitviper.utils.notices import Notices

_RECENT_SECONDS = 2


class Watch:
    """Runs the loop on the newest frames of a rig, and tells how that is going."""

    def __init__(
        self,
        detector: Detector,
        sensors: Sensors,
        sinks: Sequence[Sink],
        min_score: float | None = None,
        overwrite: bool = False,
    ) -> None:
        detector.check_bands(list(sensors))
        self._detector, self._sensors, self._min_score = detector, sensors, min_score
        self._sinks = [*sinks, *detector.recipe.sinks]
        self._run = Run([sensors], live=True, overwrite=overwrite)
        for sink in self._sinks:
            sink.check(self._run)
        self.rig = Rig(sensors, pairing_of(detector))
        self.latest: Result | None = None
        self.results = self._refusals = 0
        self._notices = Notices()
        self._delays: deque[tuple[float, float]] = deque(maxlen=256)

    def run(self, seconds: float | None = None) -> None:
        """Watch until the time is up, the sources end, `rig.stop` is called, or Ctrl-C."""
        self._warm_up()
        session = session_on(self._detector, self._sensors)
        timer = threading.Timer(
            threading.TIMEOUT_MAX if seconds is None else seconds, self.rig.stop
        )
        with Outputs(self._sinks, self._run) as outputs, suppress(KeyboardInterrupt), self.rig:
            outputs.callback(timer.cancel)
            timer.start()
            entries = detect_stream(
                session,
                self._newest(),
                self._min_score,
                explain=outputs.explain,
                stop=self.rig.stop,
            )
            for result in outputs.write(self._stamped(entries)):
                assert isinstance(result, Result)
                self.latest = result

    @property
    def failed(self) -> bool:
        nothing_worked = self._refusals > 0 and not self.results
        return nothing_worked or any(feed.failed for feed in self.rig.feeds.values())

    def status(self) -> dict[str, Any]:
        """How it is going, as plain data."""
        now = time.monotonic()
        recent = [(end, delay) for end, delay in list(self._delays) if now - end < _RECENT_SECONDS]
        return {
            "recipe": self._detector.recipe.name,
            "results": self.results,
            "rate": (len(recent) - 1) / (now - recent[0][0]) if recent[1:] else 0,
            "delay_ms": 1000 * float(np.median([delay for _, delay in recent])) if recent else None,
            "message": self._notices.latest,
            "sensors": {
                band: {
                    "label": feed.sensors[band].label,
                    "state": feed.state,
                    "message": feed.notices.latest,
                    "received": feed.received,
                    "dropped": feed.dropped,
                    "reconnections": feed.reconnections,
                }
                for band, feed in self.rig.feeds.items()
            },
        }

    def _warm_up(self) -> None:
        """Compile and load now, and not while the first frames wait."""
        for band, sensor in self._sensors.items():
            sensor.preview(band, 1)
        rows, columns = np.indices((480, 640))
        board = ((rows // 96 + columns // 32) % 3 * 100).astype(np.uint8)
        frames = {band: Frame(board, band) for band in self._sensors}
        members = (
            self._detector.detectors.values() if isinstance(self._detector, FusedDetector) else ()
        )
        for detector in (*members, self._detector):
            with suppress(PitviperError):  # a calibration may insist on another size
                detector.session().detect(frames, 0)

    def _newest(self) -> Iterator[Result]:
        source = label_of(self._sensors)
        for arrivals in iter(self.rig.newest, None):
            frames = {band: f for arrival in arrivals for band, f in arrival.frames.items()}
            yield Result(source, 0, frames, details={"arrived": arrivals[0].arrived})

    def _stamped(self, entries: Generator[Entry]) -> Generator[Entry]:
        """The results, numbered and timed."""
        with closing(entries):
            for entry in entries:
                if isinstance(entry, PitviperError):
                    self._refusals += 1
                    self._notices.say(str(entry))
                    continue
                now = time.monotonic()
                delay = now - entry.details["arrived"]
                self._delays.append((now, delay))
                details = {
                    "utc": datetime.now(UTC).isoformat(timespec="milliseconds"),
                    "delay_ms": round(1000 * delay, 1),
                    "frozen": entry.frame.frozen,
                    "dropped": {band: feed.dropped for band, feed in self.rig.feeds.items()},
                }
                self.results += 1
                yield replace(entry, number=self.results - 1, details=details)
