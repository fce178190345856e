import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pitviper
from pitviper import boxes
from pitviper_plugins.network import scanning
from pitviper_plugins.network.architecture import built_in
from pitviper_plugins.sensors.simulated import Simulated

RULES = built_in("candidate-format-1").voting


def test_predictions_that_agree_become_one_box_between_them():
    predictions = boxes.from_xywh([[0, 0, 20, 50], [2, 0, 20, 50], [1, 0, 20, 50], [90, 0, 20, 50]])
    xyxy, scores = scanning.vote(predictions, np.ones(4), RULES)
    np.testing.assert_allclose(xyxy, [[1, 0, 21, 50], [90, 0, 110, 50]])
    assert scores[0] > 0 > scores[1]


@given(st.integers(0, 2**32 - 1), st.integers(1, 300))
def test_distant_predictions_have_no_say(seed, count):
    random = np.random.default_rng(seed)
    xyxy = boxes.from_centres(
        random.uniform(0, 300, (count, 2)), random.uniform(20, 60, (count, 2))
    )
    scores = random.normal(size=count)
    alone = scanning.vote(xyxy, scores, RULES)
    together = scanning.vote(np.vstack([xyxy - (0, 999, 0, 999), xyxy]), np.tile(scores, 2), RULES)
    mine = together[0][:, 1] > -500
    np.testing.assert_allclose(together[0][mine], alone[0])
    np.testing.assert_allclose(together[1][mine], alone[1])


@given(st.integers(1, 700))
def test_tiles_share_out_a_side_with_margins(sixteenths):
    length = 16 * sixteenths
    spans = list(scanning._spans(length, 128))
    assert [span[2] for span in spans] + [np.inf] == [-np.inf] + [span[3] for span in spans]
    for start, end, first, last in spans:
        assert start == 0 or first - start >= 128
        assert end >= length or end - last >= 128
        assert end - start <= 1536


def test_tiles_leave_no_seams(monkeypatch):
    image = Simulated(people=8, person_height=70).image("thermal", 0)
    detector = pitviper.load("thermal")
    whole = detector.detect(image)
    monkeypatch.setattr(scanning, "_TILE", 160)
    tiled = detector.detect(image)
    assert len(tiled) == len(whole) >= 4
    assert boxes.best_overlap(whole.xyxy, tiled.xyxy) == pytest.approx(1, abs=0.03)
