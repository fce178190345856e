"""A YOLO-family network, exported to ONNX, as a candidate that scores its own boxes."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np
from pydantic import Field

from pitviper import Candidate, Frame, Regions, boxes, logit
from pitviper.types import Array
from pitviper_plugins.onnx_session import Runtime

if TYPE_CHECKING:
    from pitviper_plugins.candidates._yolo import Yolo

_LETTERBOX_GREY = 114


class Onnx(Candidate):
    """Your own YOLO-family detector, exported to ONNX.

    It reads the output layouts of YOLOv5, of YOLOv8 and YOLO11, of end-to-end exports and of
    Ultralytics' RT-DETR. Of pose and segmentation networks it takes the boxes.
    Plain 8-bit frames go in as they are, as such networks are trained; others are tone-mapped.
    """

    name = "onnx"
    scored = True

    path: Path
    """The .onnx file."""
    person: int | str = "person"
    """The class to keep: a name in the network's metadata, or an index."""
    layout: Literal["auto", "v5", "v8", "end-to-end", "rt-detr"] = "auto"
    """The layout of the output, if its shape and the metadata leave that open."""
    size: int = Field(default=640, ge=32, le=4096)
    """The longer side of the input, for a network that takes any size."""
    floor: float = Field(default=0.001, gt=0, lt=1)
    """Boxes less confident than this are dropped at once."""
    runtime: Runtime = "cpu"
    """The ONNX Runtime execution provider, such as `cuda`, `openvino` or `coreml`."""

    @cached_property
    def _network(self) -> "Yolo":
        from pitviper_plugins.candidates._yolo import Yolo

        return Yolo(self.path, self.person, self.layout, self.runtime)

    def start(self, preview: object) -> None:
        _ = self._network  # a wrong file is reported before any frame is read

    def propose(self, frame: Frame) -> Regions:
        network, image = self._network, _as_trained(frame)
        height, width = network.input_size(frame.height, frame.width, self.size)
        scale = min(height / frame.height, width / frame.width)
        inner = np.maximum(np.rint(np.array(frame.size) * scale), 1).astype(int)
        inner = np.array((width, height)) if network.stretches else inner
        if tuple(inner) != frame.size:
            image = cv2.resize(image, inner.tolist(), interpolation=cv2.INTER_LINEAR)
        left, top = ((width, height) - inner) // 2
        right, below = (width, height) - inner - (left, top)
        grey = (_LETTERBOX_GREY,) * 3
        image = cv2.copyMakeBorder(image, top, below, left, right, cv2.BORDER_CONSTANT, value=grey)
        xyxy, confidence = network.run(image, self.floor)
        xyxy = (xyxy - np.tile((left, top), 2)) * np.tile(frame.size / inner, 2)
        sound = (boxes.sizes(xyxy) > 0).all(axis=1) & np.isfinite(xyxy).all(axis=1)
        return Regions(frame, xyxy[sound], logit(confidence[sound], margin=1e-9))


def _as_trained(frame: Frame) -> Array:
    plain = frame.image.dtype == np.uint8 and frame.image.shape[2:] in ((), (3,))
    return frame.image if plain else frame.pixels
