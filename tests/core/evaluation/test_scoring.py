"""Figures against hand-worked cases, a plain loop, pycocotools and published results."""

import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import Detections, PitviperError, Sample, boxes
from pitviper.evaluation import evaluate, matching, score

PERSON, FAR = (100, 100, 141, 200), (300, 100, 341, 200)


def frame(people=(), ignored=(), name="a", **more):
    return Sample(
        name, {}, boxes.as_boxes(people), boxes.as_boxes(ignored), size=(640, 512), **more
    )


def counts(sample, found, protocol):
    before = [frame(name=str(n)) for n in range(3)] if protocol == "osu" else []
    figures = score(
        [*before, sample], {sample: Detections(found, [1] * len(found))}, protocol
    ).figures
    return tuple(figures[key] for key in ("people", "ignored", "found", "false_alarms"))


def crowded(seed, frames=30):
    """Near misses, duplicates, crowds and tied scores."""
    random = np.random.default_rng(seed)

    def anywhere(count):
        return boxes.from_xywh(
            np.c_[random.uniform(0, 200, (count, 2)), random.uniform(30, 120, (count, 2))]
        )

    found = {}
    for number in random.permutation(frames).tolist():
        people = anywhere(random.integers(5))
        sample = frame(
            people, anywhere(random.integers(2)), str(number), id=number, sequence=str(number % 3)
        )
        near = np.repeat(people, random.integers(3, size=len(people)), axis=0)
        clutter = anywhere(130 if number == 1 else random.integers(3))
        xyxy = np.vstack([near + random.normal(0, 4, near.shape), clutter])
        found[sample] = Detections(xyxy, random.integers(1, 20, len(xyxy)) / 20)
    return list(found), found


@pytest.mark.parametrize(
    ("protocol", "sample", "found", "expected"),
    [
        ("caltech", frame([PERSON]), [PERSON, PERSON], (1, 0, 1, 1)),
        ("caltech", frame([(60, 100, 181, 200)]), [(119, 100, 122, 200)], (1, 0, 1, 0)),
        ("caltech", frame([(0, 0, 20, 49)]), [(0, 0, 20, 49)] * 2, (0, 1, 0, 0)),
        ("caltech", frame([(0, 14.1, 20, 64.1)]), [(90, 0, 99, 39), (90, 0, 99, 40)], (1, 0, 0, 1)),
        ("caltech", frame([(0, 412, 41, 712)]), [(0, 412, 41, 512)], (1, 0, 1, 0)),
        ("caltech", frame([PERSON], [(0, 0, 320.5, 512)]), [PERSON, FAR], (1, 1, 1, 0)),
        ("caltech", frame([], [(0, 0, 320, 512)]), [FAR], (0, 1, 0, 1)),
        ("kaist", frame([(5, 5, 30, 60), (4, 5, 30, 60), (9, 9, 30, 63)]), [], (1, 2, 0, 0)),
        ("kaist", frame([PERSON, FAR], occlusion=np.array([1, 2])), [FAR], (1, 1, 0, 0)),
        ("osu", frame([(0, 9, 20, 30)]), [(0, 9, 20, 30), (620, 9, 640, 30), FAR], (1, 0, 1, 1)),
    ],
)
def test_the_rules(protocol, sample, found, expected):
    assert counts(sample, found, protocol) == expected


def test_the_log_average_by_hand():
    samples = [frame([PERSON], name=str(n)) for n in range(10)]
    found = {sample: Detections([PERSON], [0.9]) for sample in samples[:5]}
    found |= {sample: Detections([PERSON], [0.5]) for sample in samples[5:8]}
    found[samples[8]] = Detections([FAR], [0.7])
    # Half are missed below one false alarm in ten frames, and a fifth from there on.
    evaluation = score(samples, found, min_score=0.6)
    assert evaluation.figures["miss_rate"] == pytest.approx(100 * (0.5**4 * 0.2**5) ** (1 / 9))
    operating = [evaluation.figures[key] for key in ("sensitivity", "ppv", "precision", "errors")]
    assert operating == pytest.approx([0.5, 0.9, 5 / 6, 6])


def test_no_detections_miss_everyone_and_no_people_give_no_rate():
    assert score([frame([PERSON])], {}).figures["miss_rate"] == 100
    assert score([frame()], {}).summary()["miss_rate"] is None


def test_detections_for_another_frame_are_refused():
    with pytest.raises(PitviperError, match="detections for b"):
        score([frame()], {frame(name="b"): Detections()})


@given(st.integers(0, 10**6), st.sampled_from([0.3, 0.5, 0.7]), st.sampled_from([3, 2**17]))
def test_matching_equals_a_plain_loop(monkeypatch, seed, iou, pairs_at_once):
    monkeypatch.setattr(matching, "_PAIRS_AT_ONCE", pairs_at_once)
    samples, found = crowded(seed, 4)
    expected, offset = [], 0
    for sample in samples:
        free = list(range(len(sample.people)))
        for overlaps in boxes.overlaps(found[sample].xyxy, sample.people):
            best = max(free, key=overlaps.__getitem__, default=None)
            hit = best is not None and overlaps[best] >= iou
            expected.append(offset + free.pop(free.index(best)) if hit else -1)
        offset += len(sample.people)
    detections = matching.Placed.of([found[sample].xyxy for sample in samples])
    people = matching.Placed.of([sample.people for sample in samples])
    assert matching.match(detections, people, [iou])[0].tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_ap_equals_pycocotools(seed):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def entry(sample, box, **more):
        bbox = [*box[:2], *(box[2:] - box[:2])]
        return {"image_id": sample.id, "category_id": 1, "bbox": bbox, "area": 1, **more}

    samples, found = crowded(seed)
    labels = [
        entry(s, b, iscrowd=c)
        for s in samples
        for c, bs in enumerate([s.people, s.ignored])
        for b in bs
    ]
    results = [
        entry(s, b, score=c)
        for s, d in found.items()
        for b, c in zip(d.xyxy, d.confidence, strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": sample.id} for sample in samples],
            "annotations": [label | {"id": number} for number, label in enumerate(labels, 1)],
            "categories": [{"id": 1}],
        }
        truth.createIndex()
        oracle = COCOeval(truth, truth.loadRes(results), "bbox")
        oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    figures = score(samples, found, "coco").figures
    assert [figures["ap"], figures["ap50"]] == pytest.approx(oracle.stats[:2], abs=1e-9)


def test_the_order_of_frames_changes_nothing_despite_ties():
    samples, found = crowded(0)
    assert score(samples, found).figures == score(samples[::-1], found).figures


@pytest.mark.parametrize("protocol", ["caltech", "osu", "coco"])
def test_a_sequence_scores_as_it_would_alone(protocol):
    samples, found = crowded(1)
    alone = {sample: found[sample] for sample in samples if sample.sequence == "2"}
    whole = score(samples, found, protocol, 0.4).summary()
    assert whole["sequences"]["2"] == score(list(alone), alone, protocol, 0.4).figures


def test_intervals_cover_the_true_rate_and_narrow_with_more_frames():
    random = np.random.default_rng(0)

    def interval(samples):
        found = {s: Detections([PERSON], [1]) for s in samples if random.random() < 0.7}
        return score(samples, found).intervals["miss_rate"]

    samples = [frame([PERSON], name=str(n)) for n in range(2000)]
    intervals = np.array([interval(samples[:200]) for _ in range(60)])
    assert 0.85 <= np.mean((intervals[:, 0] <= 30) & (intervals[:, 1] >= 30)) < 1
    binomial = 2 * 1.96 * 100 * np.sqrt(0.3 * 0.7 / 2000)
    assert np.ptp(interval(samples)) == pytest.approx(binomial, rel=0.25)


@pytest.mark.parametrize(
    ("method", "published"),
    [
        ("MLPD", (7.58, 7.95, 6.95)),
        ("IATDNN-IAMSS", (14.95, 14.67, 15.72)),
        ("GAFF", (6.48, 8.35, 3.46)),
    ],
)
def test_kaist_results(data, method, published):
    results = data / "kaist" / "results" / f"{method}_result.txt"
    whole = evaluate(results, data / "kaist" / "KAIST_annotation.json", protocol="kaist").summary()
    rates = [part["miss_rate"] for part in (whole, whole["day"], whole["night"])]
    assert (whole["people"], rates) == (1455, pytest.approx(published, abs=0.02))


@pytest.mark.parametrize(
    ("peer", "rates"),
    [("yolov5nu", (7.27, 62.46)), ("toolbox-acf", (22.40, 75.73)), ("detr", (22.51, 38.78))],
)
def test_the_peers(data, peer, rates):
    for name, people, rate in zip(("msrs", "llvip"), (398, 151), rates, strict=True):
        figures = evaluate(
            data / "peers" / f"{peer}.{name}-test.jsonl", data / name / "test"
        ).figures
        assert (figures["people"], figures["miss_rate"]) == (people, pytest.approx(rate, abs=0.1))
