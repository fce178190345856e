import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pitviper
from pitviper import Frame, PitviperError, boxes
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.candidates.sliding_window import SlidingWindow
from pitviper_plugins.features.acf import IrAcf

FRAME = Frame(np.zeros((240, 320), np.uint8))
EVERY_BOX = SlidingWindow().propose(FRAME).xyxy


@parametrize_with_checks([SlidingWindow()])
def test_conforms(check):
    check()


@given(st.floats(50, 240), st.floats(0, 1), st.floats(0, 1))
def test_everyone_in_the_frame_has_a_close_window_and_near_finds_it(height, across, down):
    width = 0.41 * height
    person = boxes.from_xywh([across * (320 - width), down * (240 - height), width, height])
    best = boxes.best_overlap(person, EVERY_BOX)[0]
    assert best > 0.7
    near = SlidingWindow().near(FRAME, person).xyxy
    assert len(near) < 200
    assert boxes.best_overlap(person, near)[0] == pytest.approx(best)
    assert boxes.best_overlap(near[::20], EVERY_BOX) == pytest.approx(1)


def test_heights_and_overhang_are_kept_to():
    xyxy = SlidingWindow(min_height=30, max_height=60, overhang=0).propose(FRAME).xyxy
    assert np.unique(boxes.heights(xyxy).round(6)) == pytest.approx(30 * 2 ** (np.arange(9) / 8))
    assert np.allclose(xyxy, boxes.clip(xyxy, 320, 240))


@pytest.mark.parametrize("shape", [(1, 1), (30, 500), (500, 5)])
def test_a_frame_smaller_than_a_person_has_no_windows(shape):
    frame = Frame(np.zeros(shape, np.uint8))
    assert not len(SlidingWindow().propose(frame))
    assert not len(SlidingWindow().near(frame, boxes.as_boxes([0, 0, 20, 50])))
    assert not len(pitviper.load("ir-acf").detect(frame.image))


def test_too_large_a_pyramid_is_refused_and_8k_is_not():
    frame = Frame(np.broadcast_to(np.uint8(0), (4320, 7680)))
    assert len(SlidingWindow(span=16).propose(frame))
    with pytest.raises(PitviperError, match="--min-height"):
        SlidingWindow(min_height=20).propose(frame)


def test_the_span_follows_the_feature_unless_it_is_given():
    assert SlidingWindow(min_height=30).suited_to(IrAcf(span=20)).span == 20
    assert SlidingWindow(min_height=30).suited_to(IrAcf(span=20)).min_height == 30
    assert SlidingWindow(span=8).suited_to(IrAcf(span=20)).span == 8
