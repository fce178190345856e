"""One picture from one band."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from pitviper import tone
from pitviper.errors import PitviperError
from pitviper.types import Array, Band

MOST_PIXELS = 2**26


def check_size(width: int, height: int, name: str = "The image") -> None:
    """Refuse a frame past the limit. Readers call this before they decode."""
    if width * height > MOST_PIXELS:
        raise PitviperError(
            f"{name}: {width}×{height} is past the limit of {MOST_PIXELS:,} pixels."
        )


@dataclass(eq=False)
class Frame:
    """An image at its native depth, with where and when it came from."""

    image: Array
    """(H, W) or (H, W, 3) RGB, of any depth. Never written to."""
    band: Band = "thermal"
    index: int = 0
    """The frame's position in its source."""
    name: str | None = None
    """The file that it was read from, relative to the source."""
    time: float | None = None
    """Seconds from the start of the source."""
    frozen: bool = False
    """The camera is repeating an old picture, as during a flat-field correction."""

    def __post_init__(self) -> None:
        if self.image.ndim not in (2, 3) or self.image.size == 0:
            raise PitviperError(f"An image is (H, W) or (H, W, 3), not {self.image.shape}.")

    @property
    def height(self) -> int:
        return self.image.shape[0]

    @property
    def width(self) -> int:
        return self.image.shape[1]

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """The tone-mapped frame: (H, W) for the thermal band, (H, W, 3) RGB for the visible."""
        image = np.ascontiguousarray(self.image)
        if self.band == "thermal":
            return tone.stretch(image if image.ndim == 2 else np.ascontiguousarray(image[..., 0]))
        colour = tone.to_eight_bits(image)
        return colour if colour.ndim == 3 else np.dstack([colour] * 3)

    @cached_property
    def grey(self) -> NDArray[np.uint8]:
        """The tone-mapped frame as one channel, for either band."""
        if self.pixels.ndim == 2:
            return self.pixels
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), np.uint8)


Frames: TypeAlias = Mapping[Band, Frame]
"""What the bands saw at one moment. A band that saw nothing is absent."""
