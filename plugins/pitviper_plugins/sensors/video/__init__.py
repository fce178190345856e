"""Video files, network streams and V4L2 devices."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from pitviper import VIDEO_SUFFIXES, Frame, PitviperError, Sensor, Source, one_field, redact
from pitviper.types import Band
from pitviper_plugins.sensors.video import v4l2

_SCHEMES = ("rtsp", "rtsps", "rtp", "udp", "tcp", "srt", "rtmp", "http", "https")

Side = Annotated[int, Field(ge=1, le=8192)]


class Video(Sensor):
    """A video file, a network stream such as RTSP, or a V4L2 device."""

    name = "video"

    source: Source
    """A file, a URL such as `rtsp://HOST/path`, or a device such as `/dev/video0`."""
    depth: Literal[8, 16] | None = None
    """16 asks a device for Y16, and refuses any source that gives only 8 bits."""
    size: tuple[Side, Side] | None = None
    """The width and height to ask a device for."""
    deinterlace: bool | None = None
    """Keep one field of each frame. By default, where the video says that it is interlaced."""
    timeout: float | None = Field(default=None, ge=0.1, le=600)
    """Seconds of silence after which a stream is lost: by default 1.5, or 10 over HTTP."""
    certificate: Path | None = None
    """For `rtsps://` and `https://`: a PEM file of the camera's own certificate, to trust."""
    certificate_name: str | None = None
    """The name that the certificate is made out to, if that is not the URL's host."""

    @classmethod
    def for_source(cls, source: str) -> Self | None:
        sensor, path = cls(source=source), Path(source)
        if sensor._scheme in _SCHEMES or v4l2.is_device(source):
            return sensor
        if path.is_file() and (path.suffix.lower() in VIDEO_SUFFIXES or sensor.count() is not None):
            return sensor
        return None

    @property
    def label(self) -> str:
        return redact(self.source)

    @property
    def live(self) -> bool:
        return bool(self._scheme) or v4l2.is_device(self.source)

    def count(self) -> int | None:
        if self.live:
            return None
        from pitviper_plugins.sensors.video.decoding import open_file

        try:
            with open_file(Path(self.source)) as recording:
                return recording.expected_frames
        except PitviperError:
            return None

    def frames(self, band: Band) -> Generator[Frame | PitviperError]:
        with closing(self._read(band)) as items:
            for item in items:
                yield self._finished(item) if isinstance(item, Frame) else item

    def preview(self, band: Band, count: int) -> list[Frame]:
        if self.live or not count:
            return []
        from pitviper_plugins.sensors.video.decoding import open_file

        with open_file(Path(self.source), self.deinterlace is None) as recording:
            return [self._finished(frame) for frame in recording.preview(band, count)]

    @property
    def _scheme(self) -> str:
        return self.source.partition("://")[0].lower() if "://" in self.source else ""

    def _read(self, band: Band) -> Generator[Frame | PitviperError]:
        if v4l2.is_device(self.source):
            yield from v4l2.frames(self.source, band, self.depth == 16, self.size)
            return
        from pitviper_plugins.sensors.video.connecting import open_stream, trusting
        from pitviper_plugins.sensors.video.decoding import open_file

        if not self._scheme:
            recording = open_file(Path(self.source), self.deinterlace is None)
        elif self._scheme in _SCHEMES:
            timeout = self.timeout or (10 if self._scheme.startswith("http") else 1.5)
            tls = trusting(self.certificate, self.certificate_name)
            recording = open_stream(self.source, timeout, tls, self.deinterlace is None)
        else:
            raise PitviperError(f"{self.label}: a stream is one of {', '.join(_SCHEMES)}.")
        with recording:
            yield from recording.frames(band)

    def _finished(self, frame: Frame) -> Frame:
        if self.depth == 16:
            require_16_bits(frame, self.label)
        return replace(frame, image=one_field(frame.image)) if self.deinterlace else frame


def require_16_bits(frame: Frame, source: str) -> None:
    if frame.image.itemsize == 1:
        raise PitviperError(
            f"{source}: 16 bits were asked for, but it delivers 8. Check that the camera's "
            "digital output is 14-bit, and that `v4l2-ctl --list-formats` shows Y16. "
            "An analogue grabber gives 8 bits: leave out `depth` for one."
        )
