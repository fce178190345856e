"""Pictures of frames and boxes."""

from pathlib import Path

import cv2
import numpy as np

from pitviper.detections import Detections
from pitviper.frame import Frame
from pitviper.imaging import tone
from pitviper.regions import Regions
from pitviper.sample import spread
from pitviper.types import Array
from pitviper.utils.ownership import write_picture

_MAX_REGIONS = 300


def draw(frame: Frame, people: Detections, scores: bool = True) -> Array:
    """The tone-mapped frame in RGB, with each person boxed."""
    import supervision as sv

    picture = as_rgb(frame.pixels)
    found, size = people.to_supervision(), frame.size
    # Green is the same in RGB and in the BGR that supervision assumes.
    colour = sv.Color(0, 255, 0)
    picture = sv.BoxAnnotator(colour, max(1, min(size) // 360)).annotate(picture, found)
    if scores:
        labeller = sv.LabelAnnotator(
            colour, text_color=sv.Color.BLACK, text_scale=max(0.3, min(size) / 1400), text_padding=2
        )
        picture = labeller.annotate(picture, found, [f"{c:.2f}" for c in people.confidence])
    return picture


def draw_regions(regions: Regions) -> Array:
    """The frame with its regions, or an even sample of them if they are very many."""
    xyxy = regions.boxes(np.array(spread(range(len(regions)), _MAX_REGIONS), np.intp))
    return draw(regions.frame, Detections(xyxy, np.ones(len(xyxy))), scores=False)


def as_rgb(image: Array) -> Array:
    """A new 8-bit RGB picture of an image. One channel of another depth is stretched."""
    if image.ndim == 3:
        return tone.to_eight_bits(image).copy()
    if image.dtype != np.uint8:
        values = np.nan_to_num(image.astype(np.float32), posinf=0, neginf=0)
        image = np.rint(255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def write_image(path: Path, image: Array, overwrite: bool = False) -> None:
    """Without `overwrite`, it replaces only a picture that it wrote."""
    encoded = cv2.imencode(path.suffix, cv2.cvtColor(as_rgb(image), cv2.COLOR_RGB2BGR))[1]
    write_picture(path, encoded.tobytes(), overwrite)
