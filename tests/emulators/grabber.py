"""Stands in for OpenCV's V4L2 capture, since no device can be made without a kernel module."""

import os
import time
from contextlib import contextmanager
from unittest import mock

import cv2
import numpy as np


class Grabber:
    """As OpenCV does, it gives 8-bit BGR unless Y16 is on offer and conversion is then off."""

    def __init__(self, picture, offers_y16, period):
        self._picture, self._offers_y16, self._period = picture, offers_y16, period
        self.properties, self.released, self._index = {}, False, -1

    def isOpened(self):
        return True

    def set(self, key, value):
        self.properties[key] = value

    def read(self):
        time.sleep(self._period)
        self._index += 1
        if (image := self._picture(self._index)) is None:
            return False, None
        y16 = self.properties.get(cv2.CAP_PROP_FOURCC) == int.from_bytes(b"Y16 ", "little")
        if y16 and self._offers_y16 and self.properties.get(cv2.CAP_PROP_CONVERT_RGB) == 0:
            return True, image
        image = (image >> 8).astype(np.uint8) if image.dtype == np.uint16 else image
        return True, np.dstack([image] * 3) if image.ndim == 2 else image[..., ::-1].copy()

    def release(self):
        self.released = True


@contextmanager
def grabbing(picture, offers_y16=False, period=0):
    """Gives a character device of our own, and the grabber behind it."""
    grabber, ends = Grabber(picture, offers_y16, period), os.openpty()
    try:
        with mock.patch("cv2.VideoCapture", return_value=grabber):
            yield os.ttyname(ends[1]), grabber
    finally:
        for end in ends:
            os.close(end)
