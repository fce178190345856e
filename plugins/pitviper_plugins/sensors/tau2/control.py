"""Commands to a Tau 2 over its serial port. Settings last until it is switched off."""

import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, Literal, NamedTuple, Self

import serial

from pitviper import PitviperError
from pitviper_plugins.sensors.tau2.packets import LinkError, Packet, decode, encode

if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError, ValueError)
else:
    import termios

    _PORT_ERRORS = (OSError, ValueError, termios.error)

Gain = Literal["auto", "low", "high", "manual"]
FfcMode = Literal["manual", "auto", "external"]
Agc = Literal["plateau", "once-bright", "auto-bright", "manual", "linear"]
Output = Literal["cmos", "lvds"]
TLinear = Literal["high", "low"]

KELVIN_PER_COUNT: dict[TLinear, float] = {"high": 0.04, "low": 0.4}
_GAINS = {"auto": 0, "low": 1, "high": 2, "manual": 3}
_FFC_MODES = {"manual": 0, "auto": 1, "external": 2}
_AGCS = {"plateau": 0, "once-bright": 1, "auto-bright": 2, "manual": 3, "linear": 5}
_FIRST_CMOS_MODE = 2  # of the XP bus, after off and BT.656

_BAUDS = (57_600, 921_600)
_ATTEMPTS = 3
_ANSWER_SECONDS = 0.25
_RESYNC_SECONDS = 0.11  # the camera forgets half a packet after 0.1 s of silence
_FFC_SECONDS = 3
_PASSING = {1: "busy", 2: "not ready", 4: "checksum error", 7: "time-out"}
_REFUSALS = {
    3: "the value is out of range",
    5: "the process code is unknown",
    6: "it has no such function",
    9: "the byte count is wrong",
    10: "this core does not have the feature",
}


class Function(IntEnum):
    """Saving the power-on defaults (0x01) is left out on purpose."""

    NO_OP = 0x00
    SERIAL_NUMBER = 0x04
    REVISION = 0x05
    GAIN_MODE = 0x0A
    FFC_MODE = 0x0B
    DO_FFC = 0x0C
    DIGITAL_OUTPUT = 0x12
    AGC_TYPE = 0x13
    READ_SENSOR = 0x20
    PART_NUMBER = 0x66
    TLINEAR = 0x8E


class _Digital(IntEnum):
    """Arguments of DIGITAL_OUTPUT: the setting in the high byte, and its value in the low."""

    ENABLE = 0x0000
    GET_XP_MODE = 0x0200
    XP_CMOS_14_BITS = 0x0302
    GET_LVDS_MODE = 0x0400
    LVDS_ON = 0x0501
    CMOS_14_BITS = 0x0600
    LVDS_14_BITS = 0x0700


class Identity(NamedTuple):
    part: str
    camera_serial: int
    sensor_serial: int
    software: str
    firmware: str


class Status(NamedTuple):
    overheated: bool
    correcting: bool
    """A flat-field correction is under way."""


class Control:
    """An open port with a camera that answers. Without `baud`, both usual rates are tried."""

    def __init__(self, port: str, baud: int | None = None) -> None:
        self.port = port
        with self._port_errors():
            self._serial = serial.Serial(
                port, baud or _BAUDS[0], timeout=0.02, write_timeout=1, exclusive=True
            )
        try:
            self.baud = self._greet((baud,) if baud else _BAUDS)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._serial.close()

    def identity(self) -> Identity:
        (part,) = self._get("32s", Function.PART_NUMBER)
        camera, sensor = self._get("2I", Function.SERIAL_NUMBER)
        versions = self._get("4H", Function.REVISION)
        software, firmware = ("{}.{}".format(*pair) for pair in (versions[:2], versions[2:]))
        text = "".join(filter(str.isprintable, part.decode("ascii", "ignore")))
        return Identity(text.strip(), camera, sensor, software, firmware)

    def core_celsius(self) -> float:
        return self._get("h", Function.READ_SENSOR, 0x0000)[0] / 10

    def status(self) -> Status:
        (flags,) = self._get("H", Function.READ_SENSOR, 0x0011)
        return Status(overheated=bool(flags & 0x01), correcting=bool(flags & 0x40))

    def set_gain(self, gain: Gain) -> None:
        self.ask(Function.GAIN_MODE, _GAINS[gain])

    def set_agc(self, agc: Agc) -> None:
        self.ask(Function.AGC_TYPE, _AGCS[agc])

    def set_ffc_mode(self, mode: FfcMode) -> None:
        self.ask(Function.FFC_MODE, _FFC_MODES[mode])

    def set_14_bits(self, output: Output | None = None) -> None:
        """Give 14 bits on the output named, or else on those that are on, or else on CMOS."""
        self.ask(Function.DIGITAL_OUTPUT, _Digital.ENABLE)
        xp, lvds = (
            self._get("H", Function.DIGITAL_OUTPUT, mode)[0] & 0xFF
            for mode in (_Digital.GET_XP_MODE, _Digital.GET_LVDS_MODE)
        )
        if output == "lvds" or (output is None and lvds):
            self.ask(Function.DIGITAL_OUTPUT, _Digital.LVDS_ON)
            self.ask(Function.DIGITAL_OUTPUT, _Digital.LVDS_14_BITS)
        if output == "cmos" or (output is None and (xp >= _FIRST_CMOS_MODE or not lvds)):
            self.ask(Function.DIGITAL_OUTPUT, _Digital.XP_CMOS_14_BITS)
            self.ask(Function.DIGITAL_OUTPUT, _Digital.CMOS_14_BITS)

    def set_tlinear(self, resolution: TLinear) -> None:
        self.ask(Function.TLINEAR, 0x0040, 1)
        self.ask(Function.TLINEAR, 0x0010, int(resolution == "high"))

    def do_ffc(self) -> None:
        """Run a flat-field correction, and wait for its end."""
        self.ask(Function.DO_FFC)
        self.wait_for_ffc()

    def wait_for_ffc(self) -> None:
        """The camera should get no other command during a flat-field correction."""
        deadline = time.monotonic() + _FFC_SECONDS
        while True:
            time.sleep(0.05)
            if not self.status().correcting:
                return
            if time.monotonic() > deadline:
                raise PitviperError(
                    f"{self.port}: the flat-field correction does not end. Check the shutter."
                )

    def ask(self, function: Function, *words: int) -> bytes:
        """Send a command with 16-bit arguments, again if need be, and give the answer's data."""
        request = Packet(function, struct.pack(f">{len(words)}H", *words))
        for attempt in range(_ATTEMPTS):
            time.sleep(_RESYNC_SECONDS if attempt else 0)
            try:
                answer = self._exchange(request)
            except LinkError as error:
                cause = str(error)
                continue
            if answer.status == 0:
                return answer.data
            if answer.status not in _PASSING:
                cause = _REFUSALS.get(answer.status, f"status {answer.status}")
                raise PitviperError(f"{self.port}: the camera refused {function.name}: {cause}.")
            cause = f"the answer {_PASSING[answer.status]!r}"
        raise LinkError(
            f"{self.port}: {function.name} got {cause} in {_ATTEMPTS} tries. Check the camera's "
            "power, that this is its port, that RX and TX are crossed, and its baud rate."
        )

    def _greet(self, bauds: tuple[int, ...]) -> int:
        for baud in bauds:
            with self._port_errors():
                self._serial.baudrate = baud
            try:
                self.ask(Function.NO_OP)
            except LinkError as error:
                failure = error
            else:
                return baud
        raise LinkError(f"{failure} Tried {' and '.join(map(str, bauds))} baud.")

    def _get(self, layout: str, function: Function, *words: int) -> tuple[Any, ...]:
        data = self.ask(function, *words)
        if len(data) != struct.calcsize(f">{layout}"):
            raise PitviperError(
                f"{self.port}: {function.name} was answered with {len(data)} bytes. "
                "Check that the camera is a Tau 2, and that RX is not wired to TX."
            )
        return struct.unpack(f">{layout}", data)

    def _exchange(self, request: Packet) -> Packet:
        deadline = time.monotonic() + _ANSWER_SECONDS

        def read(count: int) -> bytes:
            data = self._serial.read(count)
            while len(data) < count and time.monotonic() < deadline:
                data += self._serial.read(count - len(data))
            return data

        with self._port_errors():
            self._serial.reset_input_buffer()
            self._serial.write(encode(request))
            answer = decode(read)
            # A late answer to the command before may come first.
            if answer.function != request.function and answer.status == 0:
                answer = decode(read)
        if answer.function != request.function and answer.status == 0:
            raise LinkError("the answer to another command")
        return answer

    @contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except _PORT_ERRORS as error:
            raise PitviperError(
                f"{self.port}: cannot use this port ({error}). Check the cable, that no other "
                "program has it open, and that your user is in the group `dialout`."
            ) from error
