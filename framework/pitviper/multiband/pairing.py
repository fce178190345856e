"""Matching two cameras' frames in time."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Literal, TypeAlias

from pydantic import Field

from pitviper.errors import PitviperError
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Sensor
from pitviper.multiband.file_names import pair_by_name
from pitviper.plugin import Strict
from pitviper.types import Band

Stream: TypeAlias = Iterator[Frame | PitviperError]
FrameSets: TypeAlias = Iterator[Frames | PitviperError]


class Pairing(Strict):
    """How the two cameras' frames are matched in time."""

    by: Literal["auto", "name", "time", "order"] = "auto"
    """`auto` pairs by time if both sources have timestamps, and else two folders by name."""
    offset: float = Field(default=0, ge=-1e6, le=1e6)
    """The thermal time, in seconds, of visible time 0. Positive: the visible one starts later."""
    drift: float = Field(default=0, ge=-0.5, le=0.5)
    """Seconds that the thermal clock gains in each second of the visible one."""
    tolerance: float = Field(default=0.07, ge=0, le=60)
    """Frames further apart than this many seconds are not partners."""
    every_frame: bool = False
    """Also give a result for the spare frames of a visible camera that is the faster one."""

    def frame_sets(self, sensors: Mapping[Band, Sensor]) -> FrameSets:
        """The frame sets in order, with the errors that the sensors yield."""
        thermal, visible = sensors["thermal"], sensors["visible"]
        with _Reader(thermal, "thermal") as first, _Reader(visible, "visible") as second:
            timed = all(r.ahead is None or r.ahead.time is not None for r in (first, second))
            method = self._method(thermal, visible, timed)
            if method == "name":
                yield from _by_name(thermal, visible)
            elif method == "order":
                yield from _in_step(first.rest(), second.rest())
            else:
                yield from self._by_time(first, second)

    def on_thermal_clock(self, frame: Frame) -> Frame:
        """A frame of either band, with its time as the thermal camera would give it."""
        if frame.band == "thermal" or frame.time is None or not (self.offset or self.drift):
            return frame
        return replace(frame, time=frame.time * (1 + self.drift) + self.offset)

    def partner(self, frame: Frame, others: Iterable[Frame]) -> Frame | None:
        """The nearest of `others` in time, if it is near enough. All are on one clock."""
        near = [other for other in others if abs(_time(other) - _time(frame)) <= self.tolerance]
        return min(near, key=lambda other: abs(_time(other) - _time(frame)), default=None)

    def _method(self, thermal: Sensor, visible: Sensor, timed: bool) -> str:
        both = f"{thermal.label} and {visible.label}"
        if timed and self.by in ("auto", "time"):
            return "time"
        if self.by == "time" or self.offset or self.drift:
            raise PitviperError(
                f"{both}: an offset, a drift or `by: time` needs pairing by time, with timestamps "
                "in both sources. A folder gets them from the `rate` of its `images` sensor."
            )
        files = len(thermal.by_file("thermal")), len(visible.by_file("visible"))
        if self.by == "order" or (self.by == "auto" and files == (1, 1)):
            return "order"
        if all(files):
            return "name"
        if self.by == "auto" and thermal.count() == visible.count() is not None:
            return "order"
        raise PitviperError(
            f"{both}: they do not both have names or both have timestamps, so their frames cannot "
            "be paired. If the nth frames belong together, add `--set pairing.by=order`."
        )

    def _by_time(self, thermal: "_Reader", visible: "_Reader") -> FrameSets:
        """Merge the streams, holding only each one's last and next frame."""
        last_thermal: list[Frame] = []
        last_visible: list[Frame] = []
        taken: Frame | None = None
        while True:
            yield from chain(thermal.errors(), visible.errors())
            next_thermal = [thermal.ahead] if thermal.ahead else []
            next_visible = [self.on_thermal_clock(visible.ahead)] if visible.ahead else []
            if not next_thermal + next_visible:
                return
            frame = min(next_thermal + next_visible, key=_time)
            if frame.band == "thermal":
                partner = self.partner(frame, last_visible + next_visible)
                yield _frame_set(frame, partner)
                last_thermal, taken = next_thermal, partner or taken
                thermal.advance()
                continue
            partner = self.partner(frame, last_thermal + next_thermal)
            last_visible = next_visible
            visible.advance()
            if partner is None:
                yield _frame_set(frame)
            elif self.every_frame and not (taken and taken.time == frame.time):
                following = [self.on_thermal_clock(visible.ahead)] if visible.ahead else []
                if all(self.partner(t, [frame, *following]) is not frame for t in next_thermal):
                    yield _frame_set(replace(partner, time=frame.time), frame)


class _Reader:
    """Reads a sensor one frame ahead. Damage after its first frame ends only its own band."""

    def __init__(self, sensor: Sensor, band: Band) -> None:
        self._stream = _whole(sensor, band)
        self._errors: deque[PitviperError] = deque()
        self.ahead: Frame | None = None

    def __enter__(self) -> "_Reader":
        self.advance()
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def advance(self) -> None:
        for item in self._stream:
            if isinstance(item, Frame):
                self.ahead = item
                return
            self._errors.append(item)
        self.ahead = None

    def errors(self) -> Iterator[PitviperError]:
        while self._errors:
            yield self._errors.popleft()

    def rest(self) -> Stream:
        return chain(self.errors(), [self.ahead] if self.ahead else [], self._stream)


def _whole(sensor: Sensor, band: Band) -> Generator[Frame | PitviperError]:
    started = False
    try:
        for item in sensor.frames(band):
            started = True
            yield item
    except PitviperError as error:
        if not started:
            raise
        yield error


def _by_name(thermal: Sensor, visible: Sensor) -> FrameSets:
    ours, theirs = thermal.by_file("thermal"), visible.by_file("visible")
    our_names, their_names = list(ours), list(theirs)
    pairs = pair_by_name(our_names, their_names)
    if len(pairs) == len(ours) + len(theirs):
        raise PitviperError(
            f"{thermal.label} and {visible.label}: no names match, such as {our_names[0]} and "
            f"{their_names[0]}. If the nth files belong together, add `--set pairing.by=order`."
        )
    alone = deque(second for first, second in pairs if first is None and second is not None)
    for first, second in pairs[: len(ours)]:
        while alone and second is not None and alone[0] < second:
            yield from _in_step((), theirs[their_names[alone.popleft()]])
        yield from _in_step(
            () if first is None else ours[our_names[first]],
            () if second is None else theirs[their_names[second]],
        )
    for second in alone:
        yield from _in_step((), theirs[their_names[second]])


def _in_step(*streams: Iterable[Frame | PitviperError]) -> FrameSets:
    for items in zip_longest(*streams):
        yield from (item for item in items if isinstance(item, PitviperError))
        if frames := _frame_set(*(item for item in items if isinstance(item, Frame))):
            yield frames


def _frame_set(*frames: Frame | None) -> Frames:
    return {frame.band: frame for frame in frames if frame}


def _time(frame: Frame) -> float:
    if frame.time is None:
        raise PitviperError(f"The {frame.band} frame {frame.index} has no timestamp to pair it by.")
    return frame.time
