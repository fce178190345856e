import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import Frame, PitviperError, Sensor
from pitviper.multiband.pairing import Pairing
from pitviper_plugins.sensors.images import Images
from tests import rigs

PIXELS = np.zeros((4, 4), np.uint8)


class Clock(Sensor):
    name = "clock"
    times: list[float | None]
    breaks: bool = False

    def frames(self, band):
        for index, time in enumerate(self.times):
            yield Frame(PIXELS, band, index, time=time)
        if self.breaks:
            raise PitviperError("cut short")


def paired(thermal, visible, key="index", **settings):
    return [
        "error"
        if isinstance(moment, PitviperError)
        else tuple(getattr(moment.get(band), key, None) for band in ("thermal", "visible"))
        for moment in Pairing(**settings).frame_sets({"thermal": thermal, "visible": visible})
    ]


def clock(rate, seconds, **options):
    return Clock(times=(np.arange(round(rate * seconds)) / rate).tolist(), **options)


def folder(path, *names):
    return Images(path=rigs.write(path, dict.fromkeys(names, PIXELS)))


times = st.lists(st.integers(0, 150), unique=True, max_size=25).map(sorted)


@given(times, times, st.booleans())
def test_each_frame_gets_the_nearest_partner_or_none(first, second, every_frame):
    thermal, visible = np.array(first) / 50, np.array(second) / 50 + 0.003
    moments = paired(
        Clock(times=list(thermal)), Clock(times=list(visible)), every_frame=every_frame
    )
    if not first or not second:
        assert len(moments) == len(first + second)
        return
    apart = np.abs(thermal[:, None] - visible)
    expected = {(t, row.argmin() if row.min() <= 0.07 else None) for t, row in enumerate(apart)}
    taken = {v for _, v in expected}
    for v, column in enumerate(apart.T):
        if column.min() > 0.07:
            expected.add((None, v))
        elif every_frame and v not in taken:
            expected.add((column.argmin(), v))
    assert set(moments) == expected
    assert len(moments) == len(expected)


def test_offset_and_drift_keep_long_recordings_together():
    thermal = clock(30, 100)
    visible = Clock(times=[(time - 2) / 1.01 for time in thermal.times[60:]])
    expected = [(t, None) for t in range(60)] + [(t, t - 60) for t in range(60, 3000)]
    assert paired(thermal, visible, offset=2, drift=0.01, tolerance=0.01) == expected


def test_a_lone_visible_frame_has_thermal_time():
    assert paired(Clock(times=[0]), Clock(times=[1]), "time", offset=5) == [(0, None), (None, 6)]


def test_memory_does_not_grow_when_one_camera_is_far_faster():
    alive, most = weakref.WeakSet(), 0

    class Counted(Clock):
        def frames(self, band):
            nonlocal most
            for frame in super().frames(band):
                alive.add(frame)
                most = max(most, len(alive))
                yield frame

    assert len(paired(clock(1, 3), Counted(times=clock(1000, 2).times), tolerance=5)) == 3
    assert most < 8


def test_one_damaged_video_leaves_the_other_band_running():
    moments = paired(clock(5, 1), clock(5, 0.4, breaks=True))
    assert moments == [(0, 0), (1, 1), "error", (2, None), (3, None), (4, None)]
    with pytest.raises(PitviperError, match="cut short"):
        paired(clock(5, 1), clock(5, 0, breaks=True))


def test_folders_pair_by_name_around_gaps_and_damage(tmp_path):
    thermal = folder(tmp_path / "t", "1_ir.png", "3_ir.png", "4_ir.png", "10_ir.png")
    visible = folder(tmp_path / "v", "1_rgb.jpg", "2_rgb.jpg", "4_rgb.jpg", "10_rgb.jpg")
    (tmp_path / "t/4_ir.png").write_bytes(b"damaged")
    assert paired(thermal, visible, "name") == [
        ("1_ir.png", "1_rgb.jpg"),
        ("3_ir.png", None),
        (None, "2_rgb.jpg"),
        "error",
        (None, "4_rgb.jpg"),
        ("10_ir.png", "10_rgb.jpg"),
    ]


def test_folders_need_not_sort_alike(tmp_path):
    thermal = folder(tmp_path / "t", "a.png", "a_b.png")
    visible = folder(tmp_path / "v", "a_rgb.png", "a_b_rgb.png")
    expected = {("a.png", "a_rgb.png"), ("a_b.png", "a_b_rgb.png")}
    assert set(paired(thermal, visible, "name")) == expected


def test_unrelated_names_are_paired_only_on_request_or_if_there_are_just_two(tmp_path):
    thermal, visible = folder(tmp_path / "t", "a.png", "b.png"), folder(tmp_path / "v", "x.png")
    with pytest.raises(PitviperError, match="no names match"):
        paired(thermal, visible)
    assert paired(thermal, visible, by="order") == [(0, 0), (1, None)]
    assert paired(Images(path=tmp_path / "t/b.png"), Images(path=tmp_path / "v/x.png")) == [(0, 0)]


def test_a_folder_and_a_video_are_not_paired_by_guessing(tmp_path):
    stills = folder(tmp_path / "t", "a.png", "b.png")
    with pytest.raises(PitviperError, match=r"pairing\.by=order"):
        paired(stills, clock(30, 1))
    with pytest.raises(PitviperError, match="timestamps"):
        paired(stills, stills, offset=1)
