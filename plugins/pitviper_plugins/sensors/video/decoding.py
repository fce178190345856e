"""Reading files and streams with PyAV, and noticing what could not be read."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.container import InputContainer

from pitviper import Frame, PitviperError, VideoPictures, open_video
from pitviper.types import Array, Band

_STREAM_ADVICE = "Check the address, the network and the camera's power."
_PREVIEWED_SECONDS = 120
_PREVIEW_STRIDE = 10
_CONTAINER_OVERHEAD = 128
_STATE_THEIR_LENGTH = ("mov", "matroska", "avi", "flv", "mxf")
_AUDIO_PADDING_SECONDS = 0.25


def open_file(path: Path, deinterlace: bool = True) -> "Recording":
    return Recording(*open_video(path), str(path), deinterlace, live=False)


class Recording:
    """The main video track of an open file or stream."""

    def __init__(
        self,
        container: InputContainer,
        track: av.VideoStream,
        name: str,
        deinterlace: bool,
        live: bool,
    ) -> None:
        self._container, self._name, self._deinterlace = container, name, deinterlace
        self._live = live and not container.duration
        self._stream = track
        self._tick = float(self._stream.time_base or 0)
        self._period = 1 / float(self._stream.average_rate or self._stream.guessed_rate or 25)
        self._format = container.format.name.partition(",")[0]
        self._reached, self._packets_read = 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def duration(self) -> float:
        """In seconds, as the header has it; 0 if it does not say."""
        if self._stream.duration:
            return self._stream.duration * self._tick
        return (self._container.duration or 0) / av.time_base

    @property
    def expected_frames(self) -> int:
        return self._stream.frames or round(self.duration / self._period)

    def frames(self, band: Band) -> Iterator[Frame | PitviperError]:
        """Times count from the first frame. A stretch of damage gives one error."""
        convert = VideoPictures(band, self._deinterlace)
        index, time, origin, damaged = 0, -self._period, None, False
        for frame in self._decoded():
            # A stream is joined between key frames, which is no damage.
            if frame is None or frame.is_corrupt:
                if not damaged and (index or not self._live):
                    yield PitviperError(
                        f"{self._name}: damaged at frame {index}, {time + self._period:.2f} s in."
                    )
                damaged = True
            else:
                damaged = False
            if frame is None:
                continue
            # AVI stores only the order of decoding, which each frame leaves in its `dts`.
            stamp = frame.dts if self._format == "avi" else frame.pts
            if stamp is None:
                time += self._period
            else:
                # Joined recordings start their clocks again.
                if origin is None or (stamp - origin) * self._tick < time - 1:
                    origin = stamp - round((time + self._period) / self._tick)
                time = max(time, (stamp - origin) * self._tick)
            yield Frame(convert(frame), band, index, time=time)
            index += 1
        self._check_end(index, time + self._period)

    def preview(self, band: Band, count: int) -> list[Frame]:
        """Key frames from the first minutes, and a few frames after each if they are rare."""
        convert = VideoPictures(band, self._deinterlace)
        images: list[Array] = []
        span = min(self.duration, _PREVIEWED_SECONDS)
        stride = int(np.clip(span / self._period / count if span else np.inf, 1, _PREVIEW_STRIDE))
        with suppress(av.FFmpegError):  # reading the frames will report it
            for start, wanted in self._key_frames(span, count).items():
                if start is not None:
                    self._container.seek(start, stream=self._stream)
                frames = filter(None, self._decoded())
                images += map(convert, islice(frames, 0, (wanted - 1) * stride + 1, stride))
        return [Frame(image, band, index) for index, image in enumerate(images)]

    def _key_frames(self, span: float, count: int) -> Counter[int | None]:
        """Where to seek, and how many of `count` evenly spaced moments each place stands for."""
        if not span:
            return Counter({None: count})
        targets: dict[int | None, int] = {}
        wanted: Counter[int | None] = Counter()
        for seconds in np.linspace(0, span, min(count, self.expected_frames), endpoint=False):
            target = (self._stream.start_time or 0) + round(seconds / self._tick)
            self._container.seek(target, stream=self._stream)
            packets = self._container.demux(self._stream)
            if key := next((p for p in packets if p.is_keyframe), None):
                wanted[targets.setdefault(key.pts, target)] += 1
        return wanted

    def _decoded(self) -> Iterator[av.VideoFrame | None]:
        """The frames in order, with None wherever data was lost."""
        for packet in self._packets():
            if packet is None or packet.is_corrupt:
                yield None
            if packet is not None:
                yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame | None]:
        try:
            return list(self._stream.codec_context.decode(packet))
        except av.FFmpegError:
            return [None]

    def _packets(self) -> "Iterator[av.Packet[av.VideoStream] | None]":
        # Matroska's reader skips damage in silence: it shows as a jump in both place and time.
        place = None
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                start = (packet.pts or packet.dts or 0) * float(packet.time_base)
                if self._format == "matroska" and packet.pos is not None:
                    jumped = place is not None and packet.pos - place > _CONTAINER_OVERHEAD
                    if jumped and start > self._reached + self._period / 2:
                        yield None
                    place = max(packet.pos, place or 0) + packet.size
                own = packet.stream_index == self._stream.index
                if own or not self._stream.duration:
                    length = (packet.duration or 0) * float(packet.time_base) or self._period
                    self._reached = max(self._reached, start + length)
                if own:
                    self._packets_read += 1
                    yield packet  # type: ignore[misc]
        except IndexError:  # PyAV, at the end of a file in which damage made a new track appear
            return
        except av.FFmpegError as error:
            if self._live:
                raise lost(self._name, error) from None
            yield None

    def _check_end(self, frames: int, seconds: float) -> None:
        if self._live:
            raise PitviperError(f"{self._name}: the stream ended. {_STREAM_ADVICE}")
        if not frames:
            raise PitviperError(f"{self._name}: no frame of it can be decoded.")
        if self._format not in _STATE_THEIR_LENGTH or self._packets_read == self._stream.frames:
            return
        start = (self._stream.start_time or 0) * self._tick if self._stream.duration else 0
        promised = self.duration
        if self._format == "avi":  # its duration is cut to fit the file's size
            promised = self._stream.frames * self._tick
        includes_sound = self._container.streams.audio and not self._stream.duration
        slack = 1.5 * self._period + (_AUDIO_PADDING_SECONDS if includes_sound else 0)
        if start + promised - self._reached > slack:
            raise PitviperError(
                f"{self._name}: cut short. Its {frames} frames end at {seconds:.2f} s "
                f"of {promised:.2f} s."
            )


def lost(name: str, error: av.FFmpegError, advice: str = _STREAM_ADVICE) -> PitviperError:
    """Raise it from None, since the cause holds the URL with its password."""
    cause = "no video arrived in time" if isinstance(error, av.ExitError) else error.strerror
    return PitviperError(f"{name}: {cause}. {advice}")
