import numpy as np
import pytest

from pitviper import PitviperError
from pitviper.multiband.health import Monitor
from pitviper.testing import parametrize_with_checks, scene
from pitviper_plugins.fusers.cooperative import Cooperative
from tests import rigs
from tests.rigs import Scripted

PERSON, OTHER_PERSON = (74, 10, 26, 62), (126, 84, 28, 68)  # as in `rigs.frames`
SHIFTED = ("thermal", 0), ("visible", 8)


@parametrize_with_checks([Cooperative()])
def test_conformance(check):
    check()


def fuse(thermal, visible, frames=None, **parameters):
    detectors = {"thermal": thermal, "visible": visible}
    return Cooperative(**parameters).fuse(
        detectors, Monitor().update_health(frames or rigs.frames())
    )


def odds(chance):
    return chance / (1 - chance)


@pytest.mark.parametrize("shift", [0, 8])
def test_a_box_gains_if_the_other_band_agrees_and_loses_if_it_sees_nobody(shift):
    thermal = Scripted("thermal", (*PERSON, 0.5), (*OTHER_PERSON, 0.6))
    visible = Scripted("visible", (74 + shift, 10 - shift, 26, 62, 0.8))
    people = fuse(thermal, visible, visible_weight=0.5, neutral=0.2, veto=1)
    assert odds(people.confidence) == pytest.approx([16**0.5, odds(0.6) / np.e])
    assert people.xyxy[0] == pytest.approx([74, 10, 100, 72], abs=shift / 3)
    assert (thermal.scans, visible.scans) == (1, 0)


def test_darkness_in_a_box_is_no_evidence():
    frames = rigs.frames()
    frames["visible"].image[:80] = 0
    people = fuse(Scripted("thermal", (*PERSON, 0.6)), Scripted("visible"), frames)
    assert people.confidence == pytest.approx([0.6])


def test_a_second_box_on_one_person_gains_nothing():
    thermal = Scripted("thermal", (*PERSON, 0.99), (80, 10, 26, 62, 0.5))
    assert fuse(thermal, Scripted("visible", (*PERSON, 0.9))).confidence[1] == pytest.approx(0.5)


def test_the_visible_box_counts_for_a_tall_person_and_hardly_for_a_small_one():
    def moved(height):
        thermal, visible = (Scripted(b, (x, 0, 0.4 * height, height, 0.6)) for b, x in SHIFTED)
        return fuse(thermal, visible).xyxy[0, 0]

    assert 0 < moved(30) < 1 < 3.5 < moved(400) < 4


def test_only_the_most_uncertain_boxes_are_checked():
    scores = (0.99, 0.9, 0.7, 0.6, 0.5, 0.2, 0.01)
    thermal = Scripted("thermal", *((30 * n, 0, 20, 50, s) for n, s in enumerate(scores)))
    visible = Scripted("visible")
    fuse(thermal, visible, checks=0)
    assert sorted(box[0] for box in visible.asked) == [60, 90, 120]


@pytest.mark.parametrize(
    ("clipped", "scans", "best"),
    [(0, (1, 0), 74), (0.1, (1, 1), 74), (0.5, (1, 1), 126), (0.9, (0, 1), 126)],
)
def test_the_visible_band_takes_over_as_the_thermal_one_saturates(clipped, scans, best):
    thermal, visible = (
        Scripted("thermal", (*PERSON, 0.95)),
        Scripted("visible", (*OTHER_PERSON, 0.9)),
    )
    frames = rigs.frames()
    frames["thermal"].image[:, : round(clipped * frames["thermal"].width)] = 255
    people = fuse(thermal, visible, frames)
    assert (thermal.scans, visible.scans) == scans
    assert (len(people), people.xyxy[0, 0]) == (sum(scans), best)


def test_a_detector_that_remembers_frames_sees_every_one():
    visible = Scripted("visible")
    visible.sequential = True
    fuse(Scripted("thermal"), visible)
    assert visible.scans == 1


def without_later_stages(band):
    detector = scene.detectors()[band]
    detector.classify = lambda regions, *_: regions.take([])
    return detector


def test_a_quick_check_leaves_out_the_later_stages():
    thermal, visible = Scripted("thermal", (*PERSON, 0.5)), without_later_stages("visible")
    assert fuse(thermal, visible).confidence < 0.5 < fuse(thermal, visible, quick=True).confidence


def test_a_quick_scan_leaves_them_out_only_while_the_other_band_can_stand_in():
    thermal, visible = without_later_stages("thermal"), Scripted("visible")
    alone = {"thermal": rigs.frames()["thermal"]}
    assert len(fuse(thermal, visible, quick=True)) == 2
    assert not len(fuse(thermal, visible))
    assert not len(fuse(thermal, visible, alone, quick=True))


def test_a_faint_trace_that_the_other_band_is_sure_of_becomes_a_person():
    thermal, visible = Scripted("thermal", (*PERSON, 0.1)), Scripted("visible", (*PERSON, 0.95))
    assert fuse(thermal, visible).confidence > 0.5


def test_it_takes_one_detector_for_each_band(tmp_path):
    with pytest.raises(PitviperError, match="one thermal and one visible"):
        rigs.load(tmp_path, detectors={name: {"candidate": "glow"} for name in "ab"})
