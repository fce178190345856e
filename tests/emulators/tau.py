"""A Tau 2 on a pseudo-terminal. It shares no code with the driver."""

import os
import select
import struct
import termios
import threading
import time
import tty
from collections import deque


def crc(content):
    """CRC-16 with polynomial 0x1021 and seed 0, bit by bit."""
    value = 0
    for byte in content:
        value ^= byte << 8
        for _ in range(8):
            value = ((value << 1) ^ (0x1021 if value & 0x8000 else 0)) & 0xFFFF
    return struct.pack(">H", value)


def packet(function, data=b"", status=0):
    head = struct.pack(">BBBBH", 0x6E, status, 0, function, len(data))
    body = head + crc(head) + data
    return body + crc(body)


class Tau:
    """`port` is a link, which survives unplugging. Each of `faults` spoils one answer."""

    def __init__(self, port, baud=57600, tlinear=True):
        self.port, self.baud, self.has_tlinear = port, baud, tlinear
        self.received, self.faults = deque(maxlen=1000), deque()
        self.silent, self.overheated, self.decicelsius = False, False, 315
        self.ffc_until, self.ffcs = 0, 0
        self.plug()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug(self):
        self.settings = {0x0A: 0, 0x0B: 1, 0x13: 0}
        # By the high byte that sets each: the port, XP mode, LVDS mode, CMOS and LVDS depth.
        self.digital = {0: 2, 3: 1, 5: 0, 6: 1, 7: 1}
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port.symlink_to(os.ttyname(self._slave))
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            self.port.unlink()
            os.close(self._master)
            os.close(self._slave)

    def start_ffc(self, seconds=0.4):
        self.ffcs += 1
        self.ffc_until = time.monotonic() + seconds

    @property
    def correcting(self):
        return time.monotonic() < self.ffc_until

    def _serve(self):
        buffer = b""
        while self._plugged:
            if not select.select([self._master], [], [], 0.1)[0]:
                buffer = b""
                continue
            buffer += os.read(self._master, 1024)
            while len(buffer) >= (size := 10 + int.from_bytes(buffer[4:6], "big")):
                request, buffer = buffer[:size], buffer[size:]
                self.received.append(request)
                at_our_rate = termios.tcgetattr(self._slave)[4] == getattr(termios, f"B{self.baud}")
                if at_our_rate and not self.silent:
                    answer = self._answer(request)
                    os.write(self._master, self.faults.popleft()(answer) if self.faults else answer)

    def _answer(self, request):
        function, data = request[3], request[8:-2]
        if request != packet(function, data):
            return packet(function, status=4)
        words = struct.unpack(f">{len(data) // 2}H", data)
        if (function, words) == (0x20, (0x11,)):
            return packet(function, struct.pack(">H", 0x40 * self.correcting + self.overheated))
        if self.correcting and function:
            return packet(function, status=1)
        match function, words:
            case 0x00, ():
                reply = b""
            case 0x04, ():
                reply = struct.pack(">II", 123456, 654321)
            case 0x05, ():
                reply = struct.pack(">4H", 15, 1, 24, 7)
            case 0x66, ():
                reply = b"46640019H-FPNLX".ljust(32, b"\0")
            case 0x20, (0,):
                reply = struct.pack(">h", self.decicelsius)
            case 0x0C, ():
                reply = b""
                self.start_ffc()
            case 0x12, (0x0200 | 0x0400,):
                reply = struct.pack(">H", self.digital[data[0] + 1])
            case 0x12, (_,) if data[0] in self.digital:
                self.digital[data[0]], reply = data[1], data
            case 0x0A | 0x0B | 0x13, (value,):
                self.settings[function], reply = value, data
            case 0x0A | 0x0B | 0x13, ():
                reply = struct.pack(">H", self.settings[function])
            case 0x8E, (selector, value) if self.has_tlinear:
                self.settings[function, selector], reply = value, b""
            case 0x8E, _:
                return packet(function, status=10)
            case _:
                return packet(function, status=6)
        return packet(function, reply)


def flipped(answer):
    return answer[:-3] + bytes([answer[-3] ^ 4]) + answer[-2:]


def halved(answer):
    return answer[: len(answer) // 2]


def after_noise(answer):
    return b"\x6e\x00\xff\x6e" + answer


def with_status(status):
    return lambda answer: packet(answer[3], status=status)
