"""Reading image files."""

from pathlib import Path

import cv2
import numpy as np

from pitviper.errors import PitviperError
from pitviper.types import Array


def read_image(path: Path | str) -> Array:
    """The image at its native depth: (H, W), or (H, W, 3) RGB."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise PitviperError(f"{path}: not an image.")
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
