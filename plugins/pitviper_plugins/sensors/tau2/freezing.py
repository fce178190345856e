"""Telling when a flat-field correction has frozen the picture."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Self

import cv2

from pitviper import PitviperError
from pitviper.types import Array
from pitviper_plugins.sensors.tau2.control import Control

_POLL_SECONDS = 0.03
_RECONNECT_SECONDS = 0.5
_REMEMBERED_CHANGES = 15
_STILL = 0.3
_LONGEST_FREEZE, _LONGEST_HABIT, _HABIT_MEMORY = 45, 6, 60  # frames


class Repeats:
    """Goes by the pictures. A frozen one has lost the sensor's noise, though not the grabber's.

    A 9 Hz core in a 30 Hz stream repeats each picture, and so may a codec. Runs no longer than
    recent ones are therefore not freezes.
    """

    def __init__(self) -> None:
        self._last: Array | None = None
        self._changes: deque[float] = deque(maxlen=_REMEMBERED_CHANGES)
        self._runs = deque([0], maxlen=_HABIT_MEMORY)
        self._habit = 0

    def is_frozen(self, image: Array) -> bool:
        run = self._runs[-1] + 1 if self._is_repeat(image) else 0
        if run == 1:
            self._habit = min(max(self._runs), _LONGEST_HABIT)
        self._runs.append(run)
        return run > self._habit

    def _is_repeat(self, image: Array) -> bool:
        last, self._last = self._last, image
        if last is None or (last.shape, last.dtype) != (image.shape, image.dtype):
            self._changes.clear()
            return False
        change = cv2.norm(last, image, cv2.NORM_L1)
        is_still = len(self._changes) >= 3 and change < _STILL * min(self._changes)
        if change == 0 or (is_still and self._runs[-1] < _LONGEST_FREEZE):
            return True
        self._changes.append(change)
        return False


class StatusPoller:
    """Goes by the camera's word. It polls on a thread, so that a bad link holds up no frame."""

    def __init__(self, connect: Callable[[], Control]) -> None:
        self.correcting = False
        self.problems: deque[PitviperError] = deque(maxlen=8)
        self._connect = connect
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self._run, args=[self._connect()], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self, control: Control | None) -> None:
        while True:
            try:
                with control or self._connect() as control:
                    self._poll(control)
                return
            except PitviperError as error:
                if control:  # said once, not at each failure to reconnect
                    self.problems.append(error)
            control, self.correcting = None, False
            if self._stop.wait(_RECONNECT_SECONDS):
                return

    def _poll(self, control: Control) -> None:
        overheated = False
        while not self._stop.is_set():
            status = control.status()
            if status.overheated and not overheated:
                heat = f"{control.port}: the core is overheating, at {control.core_celsius()} °C."
                self.problems.append(PitviperError(heat))
            self.correcting, overheated = status.correcting, status.overheated
            self._stop.wait(_POLL_SECONDS)
