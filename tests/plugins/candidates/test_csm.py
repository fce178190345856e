import numpy as np
import pytest

from pitviper import PitviperError, Sample, boxes
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.candidates._background import Picture, Scene
from pitviper_plugins.candidates._outlines import fuse
from pitviper_plugins.candidates._projection import head_peaks
from pitviper_plugins.candidates.csm import Csm
from tests.plugins.candidates.footage import are_at, ground, paint, shoot

YARD = ground()


@parametrize_with_checks([Csm(), Csm(background="training")])
def test_conforms(check):
    check()


def walkers():
    """Labels of 16×26 in the upper half and 20×34 in the lower."""
    for step in range(8):
        x = 20 + 14 * step
        image = shoot(paint(paint(YARD, x, 36, 24), 140 - x, 90, 30), step).image
        people = boxes.from_centres([(x, 36), (140 - x, 90)], [(16, 26), (20, 34)])
        yield Sample(str(step), {"thermal": lambda image=image: image}, people)


def trained(**parameters):
    csm = Csm(**parameters)
    csm.fit(list(walkers()), "thermal", 0)
    csm.start([shoot(YARD, seed) for seed in range(5)])
    return csm


def test_saliency_is_the_lesser_of_the_two_gradients():
    background, picture = (Picture(shoot(s, 0).grey) for s in (YARD, paint(YARD, 60, 70)))
    (seen,) = Scene(background.smooth).comparisons([picture], 3.5)
    expected = np.minimum(*(np.hypot(*np.gradient(p)) for p in (picture.smooth, seen.difference)))
    assert seen.saliency[1:-1, 1:-1] == pytest.approx(expected[1:-1, 1:-1], abs=1e-3)


def test_each_strip_learns_its_own_template():
    found = trained().propose(shoot(paint(paint(YARD, 50, 36, 24), 90, 90, 30), 9))
    sizes = boxes.sizes(found.xyxy)[np.argsort(found.xyxy[:, 1])]
    assert sizes == pytest.approx(np.array([[16, 26], [20, 34]]), rel=0.08)


def test_given_templates_are_used_as_they_are():
    found = trained(templates=[(13, 29)]).propose(shoot(paint(YARD, 50, 36), 9))
    assert boxes.sizes(found.xyxy)[:, 0] == pytest.approx([13])


@pytest.mark.parametrize("other", [(70, 86), (61, 58)], ids=["beside", "behind"])
def test_people_who_touch_are_split(other):
    frame = shoot(paint(paint(YARD, *other, 30), 60, 86, 30), 9)
    assert are_at(trained().propose(frame), (60, 86), other)


def test_a_person_in_two_pieces_is_fused():
    scene = paint(YARD, 60, 86, 30)
    scene[84:91] = YARD[84:91]
    assert are_at(trained().propose(shoot(scene, 9)), (60, 86))


def test_fusing_joins_chains_and_leaves_the_rest():
    parts = np.array([[0, 0, 4, 4], [50, 50, 54, 54], [0, 8, 4, 12], [2, 11, 30, 14]])
    assert sorted(fuse(parts, np.full(4, 8.0)).tolist()) == [[0, 0, 30, 14], [50, 50, 54, 54]]


def test_of_close_peaks_the_highest_is_the_head():
    projection = np.array([0, 12, 9, 15, 9, 2, 1, 2, 14, 14, 3, 0, 0, 0, 8, 0], float)
    assert head_peaks(projection, 10.0, 4).tolist() == [3, 8]


def test_the_papers_background_needs_no_preview_and_never_learns():
    csm = trained(background="training", patience=5)
    assert csm.preview_frames == 0
    for step in range(4):
        found = csm.propose(shoot(paint(YARD, 70, 62), step, time=9.0 * step))
        assert np.abs(boxes.centres(found.xyxy) - (70, 62)).max(axis=1).min() < 3


def test_training_needs_a_person():
    with pytest.raises(PitviperError, match="at least 1 labelled person"):
        Csm().fit([Sample("empty", {"thermal": lambda: YARD})], "thermal", 0)
