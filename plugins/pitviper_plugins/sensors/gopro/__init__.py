"""GoPro cameras."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from pitviper import Frame, PitviperError, Sensor, Source, list_images
from pitviper.types import Band
from pitviper_plugins.sensors.gopro import card
from pitviper_plugins.sensors.video import Side, Video

_PREFIX = "gopro://"
_USUAL_UDP_PORT = 8554
_SILENCE_SECONDS = 1
_RESOLUTIONS = {480: 4, 720: 7, 1080: 12}
_FIELDS_OF_VIEW = {"wide": 0, "narrow": 2, "superview": 3, "linear": 4}


class GoPro(Sensor):
    """A GoPro: the files on its card, its live stream, or a grabber on its video output.

    As a source it is a card's folder, or `gopro://ADDRESS`.
    """

    name = "gopro"
    bands = ("visible",)

    files: Path | None = None
    """A card or a folder of it, for all its recordings; or one chapter, for that recording."""
    address: str | None = Field(default=None, pattern=r"^[A-Za-z0-9.-]+(:[0-9]{1,5})?$")
    """HOST or HOST:PORT of a HERO9 or later, over USB or Wi-Fi."""
    video: Source | None = None
    """An HDMI or analogue grabber, such as `/dev/video2`."""
    stream: Literal["webcam", "preview"] = "webcam"
    """Which live stream. A HERO9, 10 or 11 on Wi-Fi has only `preview`."""
    resolution: Literal[480, 720, 1080] | None = None
    """The webcam stream's height. By default, the camera's choice."""
    fov: Literal["wide", "narrow", "superview", "linear"] | None = None
    """The webcam stream's lens. `linear` needs no undistortion."""
    udp_port: int = Field(default=_USUAL_UDP_PORT, ge=1024, le=65535)
    """The port on this machine that the stream is sent to. Older models cannot change it."""
    size: tuple[Side, Side] | None = None
    """The width and height to ask a grabber for."""
    deinterlace: bool | None = None
    """Keep one field of each frame: for an analogue grabber."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(given is not None for given in (self.files, self.address, self.video)) != 1:
            raise ValueError("give exactly one of files, address and video; null clears one")
        if int((self.address or "").partition(":")[2] or 0) > 65535:
            raise ValueError("the port in the address is at most 65535")
        return self

    @classmethod
    def for_source(cls, source: str) -> Self | None:
        if source.startswith(_PREFIX):
            try:
                return cls(address=source.removeprefix(_PREFIX).rstrip("/"))
            except ValidationError:
                raise PitviperError(
                    f"{source}: write gopro://HOST, with :PORT if need be."
                ) from None
        folder = Path(source)
        if not folder.is_dir() or not card.chapters(folder):
            return None
        # A folder of frames stays one, even with a GoPro's video among them.
        if any(not image.name.upper().startswith("G") for image in list_images(folder)):
            return None
        return cls(files=folder)

    @property
    def label(self) -> str:
        if self.address:
            return _PREFIX + self.address
        return str(self.files) if self.files else self._grabber.label

    @property
    def live(self) -> bool:
        return bool(self.address) or (self.files is None and self._grabber.live)

    def count(self) -> int | None:
        return None if self.live else sum(video.count() or 0 for video in self._videos())

    def frames(self, band: Band) -> Iterator[Frame | PitviperError]:
        if self.address:
            yield from self._stream(self.address, band)
        elif self.files:
            yield from card.frames(self._chapters(self.files), band)
        else:
            yield from self._grabber.frames(band)

    def preview(self, band: Band, count: int) -> list[Frame]:
        for video in () if self.live else self._videos():
            if video.count():
                return video.preview(band, count)
        return []

    @property
    def _grabber(self) -> Video:
        return Video(source=self.video or "", size=self.size, deinterlace=self.deinterlace)

    def _videos(self) -> list[Video]:
        if self.files is None:
            return [self._grabber]
        return [Video(source=str(chapter.path)) for chapter in card.chapters(self.files)]

    def _chapters(self, files: Path) -> list[card.Chapter]:
        if found := card.chapters(files):
            return found
        raise PitviperError(f"{files}: no GoPro videos here, such as GH010001.MP4 or GOPR0001.MP4.")

    def _stream(self, address: str, band: Band) -> Iterator[Frame | PitviperError]:
        from pitviper_plugins.sensors.gopro.camera import Camera

        camera = Camera(address)
        port = {} if self.udp_port == _USUAL_UDP_PORT else {"port": self.udp_port}
        lens = {"res": _RESOLUTIONS[self.resolution]} if self.resolution else {}
        lens |= {"fov": _FIELDS_OF_VIEW[self.fov]} if self.fov else {}
        with camera.webcam(lens | port) if self.stream == "webcam" else camera.preview(port):
            here = camera.local_address
            url = f"udp://{here}:{self.udp_port}?localaddr={here}"
            try:
                yield from Video(source=url, timeout=_SILENCE_SECONDS).frames(band)
            except PitviperError as error:
                raise PitviperError(
                    f"The GoPro at {address} started its stream, but no more video reaches UDP "
                    f"port {self.udp_port}. Check its cable and battery, this machine's firewall, "
                    "and that no other program uses the port or the camera's stream."
                ) from error
