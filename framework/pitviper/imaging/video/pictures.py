"""From a decoded frame to an upright array at its native depth."""

import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from pitviper.imaging.video.fields import one_field
from pitviper.types import Array, Band

_CHROMA_STEP = 8
_COLOURLESS = 6  # the furthest that compression takes grey's chroma, in 8-bit levels


class VideoPictures:
    """Turns PyAV's frames into images. It keeps its scaler, which is dearer to make than to use."""

    def __init__(self, band: Band, deinterlace: bool = True) -> None:
        self._band, self._deinterlace = band, deinterlace
        self._scaler = VideoReformatter()

    def __call__(self, frame: VideoFrame) -> Array:
        image = self._thermal(frame) if self._band == "thermal" else self._as(frame, "rgb24")
        if self._deinterlace and frame.interlaced_frame:
            image = one_field(image)
        return np.ascontiguousarray(_upright(image, frame))

    def _thermal(self, frame: VideoFrame) -> Array:
        layout = frame.format
        deep = layout.components[0].bits > 8
        if layout.name.startswith("grayf"):
            return self._as(frame, "grayf32le")
        if layout.name.startswith("gray"):
            return _plane(frame, 0)
        if layout.name.startswith("yuv") and layout.is_planar and _is_colourless(frame):
            return _plane(frame, 0)
        return self._as(frame, "rgb48le" if deep else "rgb24")

    def _as(self, frame: VideoFrame, layout: str) -> Array:
        return self._scaler.reformat(frame, format=layout, threads=1).to_ndarray()


def _upright(image: Array, frame: VideoFrame) -> Array:
    """Turned and mirrored by the display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
    # `frame.side_data` would tie the frame into a cycle, and keep it until a collection.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return image
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        image, a, d = image.swapaxes(0, 1), c, b
    return image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


def _plane(frame: VideoFrame, number: int) -> Array:
    plane, deep = frame.planes[number], frame.format.components[0].bits > 8
    stored = np.dtype((">u2" if frame.format.is_big_endian else "<u2") if deep else "u1")
    rows = np.frombuffer(memoryview(plane), stored).reshape(plane.height, -1)
    upright = rows[::-1] if plane.line_size < 0 else rows
    return upright[:, : plane.width].astype(stored.newbyteorder("="), copy=False)


def _is_colourless(frame: VideoFrame) -> bool:
    level = 2 ** (frame.format.components[0].bits - 8)
    low, high = (128 - _COLOURLESS) * level, (128 + _COLOURLESS) * level
    samples = (_plane(frame, number)[::_CHROMA_STEP, ::_CHROMA_STEP] for number in (1, 2))
    return all(low <= sample.min() and sample.max() <= high for sample in samples)
