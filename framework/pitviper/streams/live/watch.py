"""The work of `pitviper watch`."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np

from pitviper.detection.detector import Detector
from pitviper.detection.fused import FusedDetector
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Sensor
from pitviper.multiband.pairing import Pairing
from pitviper.streams.live.feed import Arrival
from pitviper.streams.live.notices import Notices
from pitviper.streams.live.rig import Rig
from pitviper.streams.loop import Result, label_of, start_on
from pitviper.streams.outputs.records import Record, record
from pitviper.types import Band
from pitviper.utils.parallel import thread_count

_RECENT_SECONDS = 2
_MAX_THREADS = 8


class Watch:
    """Gives `write` a record for each result, in order. A free thread takes the newest frames."""

    def __init__(
        self,
        detector: Detector,
        sensors: Mapping[Band, Sensor],
        write: Callable[[Record], None],
        min_score: float | None = None,
    ) -> None:
        detector.check_bands(list(sensors))
        self._detector, self._sensors, self._write = detector, sensors, write
        self._source, self._min_score = label_of(sensors), min_score
        self.rig = Rig(
            sensors, detector.recipe.pairing if isinstance(detector, FusedDetector) else Pairing()
        )
        self.latest: Result | None = None
        self.results = self._refusals = 0
        self._notices = Notices()
        self._delays: deque[tuple[float, float]] = deque(maxlen=256)
        self._taking = threading.Lock()
        self._last_written = threading.Event()
        self._last_written.set()

    def run(self, seconds: float | None = None) -> None:
        """Watch until the time is up, the sources end, `rig.stop` is called, or Ctrl-C."""
        self._warm_up()
        start_on(self._detector, self._sensors)
        threads = 1 if self._detector.sequential else min(thread_count(), _MAX_THREADS)
        with self.rig, ThreadPoolExecutor(threads, "pitviper") as pool:
            try:
                workers = [pool.submit(self._work) for _ in range(threads)]
                wait(workers, seconds, FIRST_EXCEPTION)
            finally:
                self.rig.stop()
        for worker in workers:
            worker.result()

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
                    "label": feed.sensor.label,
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
                detector.start()
                detector.detect_frames(frames, 0)

    def _work(self) -> None:
        while True:
            with self._taking:
                if (arrivals := self.rig.newest()) is None:
                    return
                frames: Frames = {band: arrival.frame for band, arrival in arrivals.items()}
                with suppress(PitviperError):  # detecting will meet it again, and say so
                    frames = self._detector.update_health(frames)
                my_turn, written = self._last_written, threading.Event()
                self._last_written = written
            try:
                found = self._detect(frames)
                my_turn.wait()
                if found:
                    self._publish(*found, arrivals)
            finally:
                written.set()

    def _detect(self, frames: Frames) -> tuple[Frames, Detections] | None:
        """With both bands or, if one's frames are refused, with the other."""
        alone = [{band: frame} for band, frame in frames.items()] if len(frames) > 1 else []
        for given in (frames, *alone):
            try:
                aligned = self._detector.align(given)
                return aligned, self._detector.detect_frames(aligned, self._min_score)
            except PitviperError as error:
                self._refusals += 1
                if given is frames:
                    self._notices.say(str(error))
        return None

    def _publish(
        self, frames: Frames, people: Detections, arrivals: Mapping[Band, Arrival]
    ) -> None:
        result = Result(self._source, self.results, frames, people)
        now = time.monotonic()
        delay = now - next(iter(arrivals.values())).arrived
        self._write(
            record(result)
            | {
                "utc": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "delay_ms": round(1000 * delay, 1),
                "frozen": result.frame.frozen,
                "dropped": {band: feed.dropped for band, feed in self.rig.feeds.items()},
            }
        )
        self.latest, self.results = result, self.results + 1
        self._delays.append((now, delay))
