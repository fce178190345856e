"""Annotated images and videos, and the pictures of `--explain`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any, Self

import cv2

from pitviper import (
    PitviperError,
    Result,
    Run,
    Sink,
    atomic,
    check_output,
    draw,
    is_image,
    locked,
    protect_inputs,
    safe_name,
    write_image,
)
from pitviper.types import Array

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov", ".avi", ".m4v")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")
_OTHER_VIDEOS = (".gif", ".webm", ".mpg", ".mpeg", ".ts", ".wmv")
_STILLS_PER_SECOND = 10
_TICKS = 1000
_COMMENT = "Drawn by pitviper"


class _Pictures(Sink):
    slow = True

    path: Path

    _place: Path
    """Where this recording's pictures go."""
    _overwrite: bool

    @classmethod
    def for_option(cls, option: str, path: Path | None) -> Self | None:
        return cls.model_validate({"path": path}) if option == cls.name and path else None

    def check(self, run: Run) -> None:
        protect_inputs(self.path, [p for p in run.inputs() if not p.is_dir() or self.path.is_dir()])
        if self.path.is_file():
            protect_inputs(self.path, run.files())

    @contextmanager
    def open(self, run: Run) -> Iterator[None]:
        self._place = self.path if run.stills else self.path / run.part
        self._overwrite = run.overwrite
        yield


class Explain(_Pictures):
    """What each stage saw, in a folder for each frame."""

    name = "explain"
    needs = "explanations"

    path: Path
    """The folder."""

    def write(self, result: Result) -> None:
        pictures = {**result.pictures, "detections": draw(result.frame, result.detections)}
        for name, picture in pictures.items():
            target = self._place / _stem(result) / f"{safe_name(name)}.png"
            write_image(target, picture, self._overwrite)


class Render(_Pictures):
    """The frames with their boxes drawn. Each of several sources gets its own."""

    name = "render"
    needs = "pixels"

    path: Path
    """A video or one image, by its extension; or else a folder."""

    _inputs: set[Path]
    _video: "_Video | None" = None
    _written: bool = False

    @property
    def _is_folder(self) -> bool:
        return self.path.suffix.lower() not in (*VIDEO_SUFFIXES, *IMAGE_SUFFIXES)

    @property
    def _is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES

    def check(self, run: Run) -> None:
        if self.path.suffix.lower() in _OTHER_VIDEOS:
            raise PitviperError(
                f"{self.path}: a rendered video ends in {', '.join(VIDEO_SUFFIXES)}."
            )
        if run.resume and self._is_video:
            raise PitviperError("--resume cannot add to a video. Render to a folder instead.")
        if self._is_folder and len(run.recordings) > 1:
            # One source's pictures could replace another source.
            protect_inputs(self.path, {file.parent for file in run.files() if is_image(file)})
        super().check(run)
        if not (self._is_folder or self._is_video):
            lengths = (s.count() or 0 for sensors in run.recordings for s in sensors.values())
            if max(lengths, default=0) > 1:
                raise self._too_many_frames()
        for part in run.parts if self._is_video else ():
            check_output(self._file(part), _is_our_video, run.overwrite)

    def _too_many_frames(self) -> PitviperError:
        return PitviperError(f"{self.path} holds one frame. Render to a folder or a video.")

    def _file(self, part: str) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{part}") if part else self.path

    @contextmanager
    def open(self, run: Run) -> Iterator[None]:
        self._inputs = set(run.files())
        with super().open(run), ExitStack() as stack:
            if not self._is_folder:
                self._place = self._file(run.part)
                stack.enter_context(locked(self._place))
            if self._is_video:
                self._video = stack.enter_context(_Video(self._place))
            yield

    def write(self, result: Result) -> None:
        picture, target = draw(result.frame, result.detections), self._place
        if self._video:
            self._video.encode(picture, result.frame.time)
            return
        if self._is_folder:
            target /= _as_jpeg(_stem(result))
        elif self._written:
            raise self._too_many_frames()
        if target.resolve() in self._inputs:
            protect_inputs(target, [target])
        write_image(target, picture, self._overwrite)
        self._written = True


def _stem(result: Result) -> str:
    """A relative path for a frame's pictures, which stays inside the folder that it is put in."""
    if result.frame.name is None:
        return f"{result.number:06d}"
    return "/".join(map(safe_name, PurePosixPath(result.frame.name).parts))


def _as_jpeg(name: str) -> str:
    """`a.jpg` keeps its name and `a.png` becomes `a.png.jpg`, so an `a.png.jpg` moves on too."""
    is_taken = name.lower().endswith(".jpg") and is_image(Path(name[: -len(".jpg")]))
    return name if name.lower().endswith(".jpg") and not is_taken else f"{name}.jpg"


def _is_our_video(path: Path) -> bool:
    import av

    with suppress(av.FFmpegError), path.open("rb") as file:
        options = {"format_whitelist": "mov,matroska,avi"}
        with av.open(file, "r", options=options) as video:
            return _COMMENT in video.metadata.values()
    return False


class _Video(ExitStack):
    """H.264 at the size of its first picture. It replaces its file once it is whole."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._written, self._tick = path, 0, -1
        self._stream: Any = None

    def encode(self, picture: Array, time: float | None) -> None:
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
        self._written += 1

    def _open(self, height: int, width: int) -> None:
        import av

        partial = self.enter_context(atomic(self._path))
        container = self.enter_context(av.open(str(partial), "w"))
        container.metadata["comment"] = _COMMENT
        options = {"preset": "ultrafast", "crf": "21"}
        stream = self._stream = container.add_stream("h264", options=options)
        codec = stream.codec_context
        # Players want 4:2:0, which needs even sides.
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        codec.time_base, codec.thread_count = Fraction(1, _TICKS), 1
        self.callback(lambda: container.mux(stream.encode()))
