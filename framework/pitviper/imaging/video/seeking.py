"""A video's frames by number: exact in any order, and cheap in order or nearly so."""

import os
import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av

from pitviper.errors import PitviperError
from pitviper.imaging.video.opening import open_video
from pitviper.imaging.video.pictures import VideoPictures
from pitviper.types import Array, Band

_OPEN_FILES = 8
_INDEXED_FILES = 256
# The frames last decoded are kept, since the threads of a pool ask a little out of turn.
_KEPT_PIXELS, _FEWEST_KEPT, _MOST_KEPT = 2**24, 8, 256
_NOT_WORTH_A_SEEK = 8
_opening = threading.Lock()


@dataclass(frozen=True)
class VideoFrame:
    """Call it for the picture that the sensor `video` gives under this number, from 0."""

    path: Path
    number: int
    band: Band = field(compare=False)

    def __call__(self) -> Array:
        with _opening:
            reader = _reader(self.path, _version(self.path), os.getpid())
        return reader.picture(self.number, self.band)


class Index(NamedTuple):
    length: int
    size: tuple[int, int]
    """Width and height, upright."""
    stamps: dict[int, int]
    """Each frame's number by its time stamp. Empty where stamps do not tell frames apart."""
    keys: list[tuple[int, int, int]]
    """Each key frame's number, and its times of showing and of decoding."""


def index_of(path: Path) -> Index:
    return _index(path, _version(path))


def _version(path: Path) -> tuple[int, int]:
    with _reading(path):
        status = path.stat()
    return status.st_mtime_ns, status.st_size


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise PitviperError(f"{path}: cannot read it: {error.strerror}.") from error


@lru_cache(_INDEXED_FILES)
def _index(path: Path, version: tuple[int, int]) -> Index:
    container, track = open_video(path)
    with container, _reading(path):
        first, packets = None, []
        for packet in container.demux(track):
            if packet.size and not packet.is_discard:
                packets.append((packet.pts, packet.dts, packet.is_keyframe))
            first = first or next(iter(packet.decode()), None)
        if first is None:
            raise PitviperError(f"{path}: no frame of it can be decoded.")
        height, width = VideoPictures("thermal")(first).shape[:2]
        # AVI stores only the order of decoding, and joined recordings start their clocks again.
        reordered = container.format.name == "avi" and track.codec_context.has_b_frames
    shown = {pts for pts, _, _ in packets if pts is not None}
    keys = [(pts, dts) for pts, dts, key in packets if key and pts in shown]
    times = [pts for pts, _ in keys]
    if reordered or len(shown) < len(packets) or first.pts is None or times != sorted(times):
        return Index(len(packets), (width, height), {}, [])
    stamps = {pts: at for at, pts in enumerate(sorted(pts for pts in shown if pts >= first.pts))}
    starts = [(stamps[pts], pts, pts if dts is None else dts) for pts, dts in keys if pts in stamps]
    return Index(len(stamps), (width, height), stamps, starts)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._pictures: dict[Band, VideoPictures] = {}
        self._kept: dict[int, av.VideoFrame] = {}
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._close: weakref.finalize[[], _Reader] | None = None
        self._next: int | None = None

    def picture(self, number: int, band: Band) -> Array:
        with self._lock, _reading(self._path):
            if number not in self._kept:
                self._decode(number, index_of(self._path))
            if band not in self._pictures:
                self._pictures[band] = VideoPictures(band)
            return self._pictures[band](self._kept[number])

    def _decode(self, number: int, index: Index) -> None:
        before = bisect_right(index.keys, number, key=lambda key: key[0])
        key, *times = index.keys[before - 1] if before else (0,)
        on_the_way = self._next is not None and key - _NOT_WORTH_A_SEEK <= self._next <= number
        if on_the_way and self._reach(number, index):
            return
        # Formats seek by the time of showing or of decoding, and those with no index may miss.
        for time in (*(times if key else ()), None):
            self._start(index, time)
            if self._reach(number, index):
                return
        raise PitviperError(f"{self._path}: frame {number} is damaged or missing.")

    def _start(self, index: Index, time: int | None) -> None:
        """Seeking cannot reach the very start of every format, so that opens the file again."""
        if self._close is None or time is None:
            if self._close:
                self._close()
            self._container, self._track = open_video(self._path)
            self._close = weakref.finalize(self, self._container.close)
        if time is not None:
            self._container.seek(time, stream=self._track)
        self._frames = _numbered(self._container.demux(self._track), index.stamps)

    def _reach(self, number: int, index: Index) -> bool:
        room = min(max(_KEPT_PIXELS // (index.size[0] * index.size[1]), _FEWEST_KEPT), _MOST_KEPT)
        self._next = None
        for at, frame in self._frames:
            self._kept.pop(at, None)
            self._kept[at] = frame
            if len(self._kept) > room:
                del self._kept[next(iter(self._kept))]
            if at >= number:
                self._next = at + 1
                return at == number
        return False


def _numbered(
    packets: "Iterator[av.Packet[av.VideoStream]]", stamps: dict[int, int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    if not stamps:
        yield from enumerate(chain.from_iterable(packet.decode() for packet in packets))
        return
    # What is shown before the first key frame leans on frames that were not decoded.
    start = None
    for packet in packets:
        if start is None and packet.is_keyframe:
            start = packet.pts
        if start is not None:
            frames = ((frame.pts, frame) for frame in packet.decode())
            yield from ((stamps[pts], f) for pts, f in frames if pts in stamps and pts >= start)


@lru_cache(_OPEN_FILES)
def _reader(path: Path, version: tuple[int, int], process: int) -> _Reader:
    """One for each process, since a fork shares its parent's place in an open file."""
    return _Reader(path)
