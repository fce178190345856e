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


def test_identities_and_columns_follow_their_boxes_and_survive_supervision():
    xyxy = [[0, 0, 10, 20], [50, 0, 60, 20], [1, 0, 11, 20]]
    data = {"celsius": np.array([31.0, 33, 35]), "zones": [["gate"], [], ["gate", "yard"]]}
    people = Detections(xyxy, [0.5, 0.7, 0.9], tracker_id=[4, 5, 6], data=data).suppressed(0.5)
    theirs = people.to_supervision()
    for each in (people, theirs, Detections.from_supervision(theirs)):
        assert each.tracker_id.tolist() == [6, 5]
        assert each.data["celsius"].tolist() == [35, 33]
        assert each.data["zones"] == [["gate", "yard"], []]
    with pytest.raises(PitviperError, match="celsius has 3 entries for 1 boxes"):
        Detections(xyxy[:1], [0.5], data=data)
