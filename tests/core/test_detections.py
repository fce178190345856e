import numpy as np
import pytest
import supervision

from pitviper import Detections, PitviperError

PEOPLE = Detections([[0, 0, 10, 20], [1, 0, 11, 20], [50, 0, 60, 20]], [0.6, 0.9, 0.3])


def test_slicing_filtering_and_suppression():
    assert PEOPLE[1].xyxy.tolist() == [[1, 0, 11, 20]]
    assert PEOPLE.above(0.6).confidence.tolist() == [0.6, 0.9]
    assert PEOPLE.suppressed(0.5).confidence.tolist() == [0.9, 0.3]
    assert [len(person) for person in PEOPLE] == [1, 1, 1]


def test_wrong_shapes_are_named():
    with pytest.raises(PitviperError, match=r"not \(1, 3\) and \(1,\)"):
        Detections([[0, 0, 1]], [1])


@pytest.mark.parametrize("people", [PEOPLE, Detections()])
def test_round_trip_through_supervision(people):
    theirs = people.to_supervision()
    assert isinstance(theirs, supervision.Detections)
    back = Detections.from_supervision(theirs)
    assert np.array_equal(back.xyxy, people.xyxy)
    assert np.array_equal(back.confidence, people.confidence)


def test_supervision_boxes_without_confidence_are_certain():
    theirs = supervision.Detections(xyxy=np.array([[0, 0, 4, 9]]))
    assert Detections.from_supervision(theirs).confidence.tolist() == [1]
