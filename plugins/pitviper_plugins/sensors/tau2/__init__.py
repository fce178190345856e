"""The FLIR Tau 2."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pitviper import Frame, PitviperError, Sensor, Source
from pitviper.types import Band
from pitviper_plugins.sensors.images import Images
from pitviper_plugins.sensors.tau2.control import (
    KELVIN_PER_COUNT,
    Agc,
    Control,
    FfcMode,
    Gain,
    Output,
    TLinear,
)
from pitviper_plugins.sensors.tau2.freezing import Repeats, StatusPoller
from pitviper_plugins.sensors.video import Side, Video, require_16_bits, v4l2

log = logging.getLogger(__name__)


class Tau2(Sensor):
    """A FLIR Tau 2: video from a grabber, a Y16 device or a recording, and serial control.

    A setting that is left out stays as the camera has it. None is ever saved in the camera.
    """

    name = "tau2"
    bands = ("thermal",)

    video: Source
    """A device such as `/dev/video0`, a stream, a video file or a folder of frames."""
    depth: Literal[8, 16] | None = None
    """16 for a digital board that gives Y16; otherwise a device is an analogue grabber."""
    output: Output | None = None
    """The 14-bit output that the board reads, to switch on. By default, those that are on."""
    size: tuple[Side, Side] | None = None
    """The width and height to ask the device for."""
    deinterlace: bool | None = None
    """Keep one field of each frame. By default, for a grabber and for interlaced recordings."""
    port: str | None = None
    """The serial port, such as `/dev/ttyUSB0`. Without it there is only video."""
    baud: int | None = Field(default=None, ge=9600, le=921_600)
    """By default 57600 is tried, then 921600."""
    gain: Gain | None = None
    """The gain mode. People are best seen in `high`."""
    agc: Agc | None = None
    """How the camera makes its 8-bit picture."""
    ffc: FfcMode | None = None
    """What starts a flat-field correction."""
    ffc_at_start: bool = False
    """Run a flat-field correction on connecting."""
    tlinear: TLinear | None = None
    """Turn TLinear on at this resolution, and give frames in kelvin. It needs 16-bit video."""

    _found_baud: int | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.port is None and (self.gain or self.agc or self.ffc or self.ffc_at_start):
            raise ValueError("gain, agc, ffc and ffc_at_start need the serial `port`")
        if self.output and (self.port is None or self._depth != 16):
            raise ValueError("output needs the serial `port` and 16-bit video")
        if self.tlinear and self.depth == 8:
            raise ValueError("tlinear needs 16-bit video")
        return self

    @property
    def label(self) -> str:
        return self._pictures.label

    @property
    def live(self) -> bool:
        return self._pictures.live

    def count(self) -> int | None:
        return self._pictures.count()

    def frames(self, band: Band) -> Iterator[Frame | PitviperError]:
        repeats = Repeats()
        with ExitStack() as stack:
            poller = stack.enter_context(StatusPoller(self.connect)) if self.port else None
            for item in stack.enter_context(closing(self._pictures.frames(band))):
                while poller and poller.problems:
                    yield poller.problems.popleft()
                if isinstance(item, Frame):
                    frozen = repeats.is_frozen(item.image) or bool(poller and poller.correcting)
                    item = replace(self._in_kelvin(item), frozen=frozen)
                yield item

    def preview(self, band: Band, count: int) -> list[Frame]:
        return [self._in_kelvin(frame) for frame in self._pictures.preview(band, count)]

    def connect(self) -> Control:
        """Open the port and apply the settings. The caller closes it."""
        if self.port is None:
            raise PitviperError("This tau2 sensor has no serial `port`.")
        with ExitStack() as on_failure:
            control = on_failure.enter_context(Control(self.port, self.baud or self._found_baud))
            self._found_baud = control.baud  # searching again would slow each reconnection
            control.wait_for_ffc()
            camera, celsius = control.identity(), control.core_celsius()
            self._configure(control)
            on_failure.pop_all()
        log.info(
            f"{self.port}: Tau {camera.part}, serial number {camera.camera_serial}, "
            f"software {camera.software}, firmware {camera.firmware}, core at {celsius} °C."
        )
        return control

    def _configure(self, control: Control) -> None:
        if self.gain:
            control.set_gain(self.gain)
            control.wait_for_ffc()  # a change of gain may start one
        if self.agc:
            control.set_agc(self.agc)
        if self.ffc:
            control.set_ffc_mode(self.ffc)
        if self._depth == 16:
            control.set_14_bits(self.output)
        if self.tlinear:
            control.set_tlinear(self.tlinear)
        if self.ffc_at_start:
            control.do_ffc()

    @property
    def _depth(self) -> Literal[8, 16] | None:
        return 16 if self.tlinear else self.depth

    @property
    def _pictures(self) -> Images | Video:
        is_grabber = v4l2.is_device(self.video) and self._depth != 16
        deinterlace = True if is_grabber and self.deinterlace is None else self.deinterlace
        return Images.for_source(self.video) or Video(
            source=self.video, depth=self._depth, size=self.size, deinterlace=deinterlace
        )

    def _in_kelvin(self, frame: Frame) -> Frame:
        if self._depth == 16:
            require_16_bits(frame, self.label)
        if self.tlinear is None or frame.image.dtype.kind == "f":
            return frame
        return replace(frame, image=frame.image * np.float32(KELVIN_PER_COUNT[self.tlinear]))
