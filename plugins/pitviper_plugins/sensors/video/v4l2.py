"""Video4Linux devices: grabbers, webcams and USB thermal cameras."""

import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from pitviper import Frame, PitviperError
from pitviper.types import Band


def is_device(source: str) -> bool:
    """An unplugged device has no file, so its name has to do."""
    return source.startswith(("/dev/video", "/dev/v4l/")) or Path(source).is_char_device()


def frames(device: str, band: Band, y16: bool, size: tuple[int, int] | None) -> Iterator[Frame]:
    if not Path(device).exists():
        raise PitviperError(
            f"{device}: there is no such device. Check the cable and `v4l2-ctl --list-devices`."
        )
    if not os.access(device, os.R_OK | os.W_OK):
        raise PitviperError(f"{device}: permission denied. Add your user to the group `video`.")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise PitviperError(
                f"{device}: cannot capture from it. Check that no other program is using it, and "
                "that it is the camera's first node: the second carries only metadata."
            )
        if size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if y16:
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"Y16 "))
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        start = None
        for index in itertools.count():
            delivered, image = capture.read()
            if not delivered:
                raise PitviperError(
                    f"{device}: it delivers no frames. Check the camera's power and cable, and a "
                    "grabber's input and standard (NTSC or PAL)."
                )
            now = time.monotonic()
            start = now if start is None else start
            if image.ndim == 3 and image.shape[2] == 3:
                image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
            yield Frame(image, band, index, time=now - start)
    finally:
        capture.release()
