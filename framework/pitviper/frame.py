"""One picture from one band."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from pitviper import boxes
from pitviper.errors import PitviperError
from pitviper.imaging import tone
from pitviper.imaging.false_colour import to_one_channel
from pitviper.imaging.limits import check_size
from pitviper.types import Array, Band, Boxes


class Health(NamedTuple):
    """What a frame's pixels say of its camera."""

    state: str = "ok"
    """Or dark, saturated, blank, noise or frozen."""
    trust: float = 1
    """From 0 for a failed band to 1 for a clear picture."""
    clarity: float = 0
    """Contrast over noise, which ranks bands that have all failed."""


@dataclass(eq=False)
class Frame:
    """An image at its native depth, with where and when it came from."""

    image: Array
    """(H, W) or (H, W, 3) RGB, of any depth; an alpha channel is dropped. Never written to."""
    band: Band = "thermal"
    index: int = 0
    """The frame's position in its source."""
    name: str | None = None
    """The file that it was read from, relative to the source."""
    time: float | None = None
    """Seconds from the start of the source."""
    frozen: bool = False
    """The camera is repeating an old picture, as during a flat-field correction."""
    captured: datetime | None = None
    """When it was taken, with a time zone. By default a live frame gets the time of its arrival."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else its sensor knows. It stays with the frame all the way to the sinks."""
    health: Health = field(default_factory=Health)
    """Judged for fusers only."""
    covered: Array | None = None
    """(H, W): the pixels that the camera saw, if registration has made up the others."""

    def __post_init__(self) -> None:
        shape = self.image.shape
        if not self.image.size or len(shape) < 2 or shape[2:] not in ((), (1,), (2,), (3,), (4,)):
            raise PitviperError(f"An image is (H, W) or (H, W, 3), not {shape}.")
        if self.image.dtype.kind not in "buif":
            raise PitviperError(f"An image holds real numbers, not {self.image.dtype}.")
        check_size(self.width, self.height, self.name or "The image")
        if shape[2:] not in ((), (3,)):
            self.image = self.image[..., :3] if shape[2] == 4 else self.image[..., 0]
        # Not `cached_property`: in Python 3.11 its lock is shared by all frames.
        self._channel: Array | None = None
        self._pixels: NDArray[np.uint8] | None = None
        self._grey: NDArray[np.uint8] | None = None

    @property
    def height(self) -> int:
        return self.image.shape[0]

    @property
    def width(self) -> int:
        return self.image.shape[1]

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.image.shape[1], self.image.shape[0]

    @property
    def channel(self) -> Array:
        """A thermal frame as (H, W) before tone mapping: false colour undone, depth kept."""
        if self._channel is None:
            image, name = np.ascontiguousarray(self.image), self.name or "The thermal frame"
            self._channel = image if image.ndim == 2 else to_one_channel(image, name)
        return self._channel

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """The tone-mapped frame: (H, W) for the thermal band, (H, W, 3) RGB for the visible."""
        if self._pixels is None:
            if self.band == "thermal":
                self._pixels = tone.stretch(self.channel)
            else:
                colour = tone.to_eight_bits(np.ascontiguousarray(self.image))
                self._pixels = colour if colour.ndim == 3 else np.dstack([colour] * 3)
        return self._pixels

    @property
    def grey(self) -> NDArray[np.uint8]:
        """The tone-mapped frame as one channel, for either band."""
        if self.pixels.ndim == 2:
            return self.pixels
        if self._grey is None:
            self._grey = np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        return self._grey

    def sees(self, xyxy: Boxes) -> Array:
        """For each box, whether the camera saw its centre."""
        if self.covered is None:
            return np.ones(len(xyxy), bool)
        x, y = boxes.centres(xyxy).clip(0, (self.width - 1, self.height - 1)).astype(np.intp).T
        return self.covered[y, x]


Frames: TypeAlias = Mapping[Band, Frame]
"""A frame set: what the bands saw at one time. A band that saw nothing is absent."""
