"""The Tau's serial packet: 6E, status, 00, function, count, CRC, data, CRC; all big-endian."""

import struct
from binascii import crc_hqx
from collections.abc import Callable
from typing import NamedTuple

from pitviper import PitviperError

_START = 0x6E
_HEADER = struct.Struct(">BBBBH")
_CRC_BYTES = 2
_MAX_DATA = 500
_MAX_NOISE = 2048


class Packet(NamedTuple):
    function: int
    data: bytes = b""
    status: int = 0


class LinkError(PitviperError):
    """No sound packet came. Asking again may help."""


def encode(packet: Packet) -> bytes:
    header = _HEADER.pack(_START, packet.status, 0, packet.function, len(packet.data))
    return _with_crc(_with_crc(header) + packet.data)


def decode(read: Callable[[int], bytes]) -> Packet:
    """The next packet, after any noise. `read` gives fewer bytes than asked when time is up."""
    head = read(_HEADER.size + _CRC_BYTES)
    if not head:
        raise LinkError("no answer")
    for _ in range(_MAX_NOISE):
        if len(head) < _HEADER.size + _CRC_BYTES:
            break
        start, status, _, function, count = _HEADER.unpack_from(head)
        if start == _START and head == _with_crc(head[:-_CRC_BYTES]) and count <= _MAX_DATA:
            rest = read(count + _CRC_BYTES)
            if len(rest) < count + _CRC_BYTES:
                raise LinkError("an answer that was cut short")
            if head + rest != _with_crc(head + rest[:count]):
                raise LinkError("an answer with a wrong checksum")
            return Packet(function, rest[:count], status)
        head = head[1:] + read(1)
    raise LinkError("a garbled answer")


def _with_crc(content: bytes) -> bytes:
    return content + crc_hqx(content, 0).to_bytes(_CRC_BYTES, "big")
