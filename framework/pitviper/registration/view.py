"""A visible frame that has been brought into the thermal one's pixels."""

from dataclasses import dataclass

import numpy as np

from pitviper import boxes
from pitviper.frame import Frame
from pitviper.types import Array, Boxes


@dataclass(eq=False)
class Registered(Frame):
    """Where its camera saw nothing, the image only repeats the nearest edge."""

    covered: Array | None = None
    """(H, W): the pixels that its camera saw, if that is not all of them."""


def is_partial(frame: Frame) -> bool:
    """Whether there are pixels that the frame's camera did not see."""
    return isinstance(frame, Registered) and frame.covered is not None


def sees(frame: Frame, xyxy: Boxes) -> Array:
    """For each box, whether the frame's camera saw its centre."""
    if not isinstance(frame, Registered) or frame.covered is None:
        return np.ones(len(xyxy), bool)
    x, y = boxes.centres(xyxy).clip(0, (frame.width - 1, frame.height - 1)).astype(np.intp).T
    return frame.covered[y, x]
