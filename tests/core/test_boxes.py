import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask

from pitviper import boxes

seeds, counts = st.integers(0, 10**6), st.integers(1, 200)


def random_boxes(seed, count):
    random = np.random.default_rng(seed)
    return boxes.from_xywh(
        np.hstack([random.uniform(-20, 100, (count, 2)), random.uniform(1, 60, (count, 2))])
    )


def xywh(xyxy):
    return np.hstack([xyxy[:, :2], boxes.sizes(xyxy)])


@given(seeds, counts, st.booleans())
def test_overlaps_agree_with_pycocotools(seed, count, crowd):
    first, second = random_boxes(seed, count), random_boxes(seed + 1, 7)
    expected = mask.iou(xywh(first), xywh(second), [crowd] * 7)
    assert np.allclose(boxes.overlaps(first, second, "first" if crowd else "union"), expected)


@given(seeds, counts, st.floats(0.05, 0.95), st.sampled_from(["union", "smaller", "first"]))
def test_suppression_equals_the_plain_greedy_rule(seed, count, limit, measure):
    xyxy = random_boxes(seed, count)
    scores = np.random.default_rng(seed).integers(0, 30, count)
    overlap, kept = boxes.overlaps(xyxy, xyxy, measure), []
    for index in sorted(range(count), key=lambda i: -scores[i]):
        if all(overlap[better, index] <= limit for better in kept):
            kept.append(index)
    assert boxes.suppress(xyxy, scores, limit, measure).tolist() == kept


@given(seeds, counts)
def test_mirroring_and_reshaping_keep_what_they_should(seed, count):
    xyxy = random_boxes(seed, count)
    mirrored, narrow = boxes.mirror(xyxy, 100), boxes.with_aspect(xyxy, 0.41)
    assert np.allclose(boxes.sizes(mirrored), boxes.sizes(xyxy))
    assert np.allclose(boxes.centres(mirrored)[:, 0], 100 - boxes.centres(xyxy)[:, 0])
    assert np.allclose(boxes.centres(narrow), boxes.centres(xyxy))
    assert np.allclose(boxes.sizes(narrow), boxes.heights(xyxy)[:, None] * (0.41, 1))


def test_empty_boxes_overlap_nothing():
    point = boxes.as_boxes([5, 5, 5, 5])
    assert boxes.overlaps(point, point, "smaller").tolist() == [[0]]
    assert boxes.best_overlap(point, boxes.as_boxes()).tolist() == [0]
    assert len(boxes.suppress(boxes.as_boxes(), np.empty(0), 0.5)) == 0
