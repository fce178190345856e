"""Annotated images and videos, and the pictures of `--explain`."""

import re
from collections.abc import Collection
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any

import cv2

from pitviper.drawing import as_rgb, draw
from pitviper.errors import PitviperError
from pitviper.streams.loop import Result
from pitviper.types import Array
from pitviper.utils.files import atomic, protect_inputs

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov", ".avi", ".m4v")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")
_OTHER_VIDEOS = (".gif", ".webm", ".mpg", ".mpeg", ".ts", ".wmv")
_STILLS_PER_SECOND = 10
_TICKS = 1000


def write_image(path: Path, image: Array) -> None:
    encoded = cv2.imencode(path.suffix, cv2.cvtColor(as_rgb(image), cv2.COLOR_RGB2BGR))[1]
    with atomic(path) as partial:
        partial.write_bytes(encoded.tobytes())


def frame_stem(result: Result) -> str:
    """A relative path for a frame's pictures, which stays inside the folder that it is put in."""
    if result.frame.name is None:
        return f"{result.number:06d}"
    return "/".join(map(plain, PurePosixPath(result.frame.name).parts))


def plain(text: str) -> str:
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.+$', "_", text)


def write_explanation(folder: Path, result: Result) -> None:
    pictures = {**(result.pictures or {}), "detections": draw(result.frame, result.detections)}
    for name, picture in pictures.items():
        write_image(folder / frame_stem(result) / f"{plain(name)}.png", picture)


class Renderer(ExitStack):
    """Writes annotated frames to a video, to one image, or into a folder, by the extension."""

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        """`inputs` are resolved paths of files that must not be overwritten."""
        super().__init__()
        if path.suffix.lower() in _OTHER_VIDEOS:
            raise PitviperError(f"{path}: a rendered video ends in {', '.join(VIDEO_SUFFIXES)}.")
        self._path, self._inputs = path, inputs
        self._written = 0
        self._stream: Any = None
        self._tick = -1

    def write(self, result: Result) -> None:
        picture, suffix = draw(result.frame, result.detections), self._path.suffix.lower()
        if suffix in VIDEO_SUFFIXES:
            self._encode(picture, result.frame.time)
        elif suffix in IMAGE_SUFFIXES:
            if self._written:
                raise PitviperError(f"{self._path} holds one frame. Render to a folder or a video.")
            write_image(self._path, picture)
        else:
            stem = frame_stem(result)
            target = self._path / (stem if stem.lower().endswith(".jpg") else f"{stem}.jpg")
            if target.resolve() in self._inputs:
                protect_inputs(target, [target])
            write_image(target, picture)
        self._written += 1

    def _encode(self, picture: Array, time: float | None) -> None:
        import av

        if self._stream is None:
            self._open(*picture.shape[:2])
        width, height = self._stream.codec_context.width, self._stream.codec_context.height
        scale = min(width / picture.shape[1], height / picture.shape[0])
        if scale < 1 or scale > 1.01:  # a folder's frames may differ in size
            size = [max(1, int(side * scale)) for side in picture.shape[1::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        below, right = height - picture.shape[0], width - picture.shape[1]
        picture = cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT)
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        seconds = self._written / _STILLS_PER_SECOND if time is None else time
        frame.pts = self._tick = max(self._tick + 1, round(seconds * _TICKS))
        frame.time_base = Fraction(1, _TICKS)
        self._stream.container.mux(self._stream.encode(frame))

    def _open(self, height: int, width: int) -> None:
        import av

        partial = self.enter_context(atomic(self._path))
        container = self.enter_context(av.open(str(partial), "w"))
        options = {"preset": "ultrafast", "crf": "21"}
        stream = self._stream = container.add_stream("h264", options=options)
        codec = stream.codec_context
        # Players want 4:2:0, which needs even sides.
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        codec.time_base, codec.thread_count = Fraction(1, _TICKS), 1
        self.callback(lambda: container.mux(stream.encode()))
