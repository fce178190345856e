"""What each recipe is known to find. After changing a built-in recipe on purpose, record it anew:

PITVIPER_DATA=... python -m tests.golden thermal dual
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import pitviper
from pitviper import boxes

FOLDER = Path(__file__).parent / "fixtures/golden"
SCENES = [
    "simulated:seed=11,width=360,height=240,person_height=66,rate=1,length=4",
    "simulated:seed=12,depth=16,people=5,rate=2,length=2",
]
# Recipes for a fixed camera are measured on OSU, the others on streets seen from a vehicle.
FIXED_CAMERA = "osu", "osu", {"found": 1, "false_alarms": 1}
MOVING_CAMERA = "msrs/test", "caltech", {"miss_rate": 0.5, "found": 2, "false_alarms": 2}
_RECORDED, _COMPARED = 0.05, 0.07  # apart, as another CPU may round a score across one threshold


def in_floats(name):
    """Int8 turns the last bit in which two CPUs or OpenCVs differ into a hundredth of a score."""
    recipe = pitviper.load(name).recipe
    members = {f"detectors.{key}.": r for key, r in getattr(recipe, "detectors", {}).items()}
    overrides = [
        f"{prefix}{role}.int8=false"
        for prefix, member in (members or {"": recipe}).items()
        for role, plugin in member.plugins.items()
        if hasattr(plugin, "int8")
    ]
    return pitviper.load(name, overrides)


def detections(detector):
    """For each seeded frame, rows of x1, y1, x2, y2 and score."""
    return [
        np.column_stack([result.detections.xyxy.round(2), result.detections.confidence.round(4)])
        for scene in SCENES
        for result in pitviper.stream(
            detector, **dict.fromkeys(detector.bands, scene), min_score=_RECORDED
        )
    ]


def known_detections(name, folder=FOLDER):
    # OpenCV's warps became more exact in 5.0 and in 5.1, which moves these scores by up to 0.04.
    if name.startswith(("hog-svm", "lbp-msrc")):
        pytest.importorskip("cv2", "5.1")
    return read(name, folder)["detections"]


def assert_same(found, golden):
    assert sum(map(len, golden)) >= len(golden), "too few people to tell a change by"
    for number, (ours, theirs) in enumerate(zip(found, golden, strict=True)):
        theirs = np.reshape(theirs, (-1, 5))
        for first, second in ((ours, theirs), (theirs, ours)):
            first = first[first[:, 4] >= _COMPARED]
            alike = boxes.overlaps(first[:, :4], second[:, :4]) > 0.97
            alike &= np.abs(first[:, 4:] - second[:, 4]) < 0.005
            assert alike.any(axis=1).all(), f"frame {number}:\n{ours}\nis not\n{theirs}"


def accuracy(detector, data):
    """Figures on real data, and how far each may stray."""
    dataset, protocol, slack = FIXED_CAMERA if detector.sequential else MOVING_CAMERA
    paired = "visible" in detector.bands
    figures = pitviper.evaluate(detector, data / dataset, protocol=protocol, paired=paired).figures
    return {key: round(figures[key], 4) for key in slack}, slack


def read(name, folder=FOLDER):
    return json.loads((folder / f"{name}.json").read_text())


def record(name):
    detector = pitviper.load(name)
    frames = ",\n  ".join(json.dumps(rows.tolist()) for rows in detections(in_floats(name)))
    figures = json.dumps(accuracy(detector, Path(os.environ["PITVIPER_DATA"]))[0])
    text = f'{{\n "accuracy": {figures},\n "detections": [\n  {frames}\n ]\n}}\n'
    (FOLDER / f"{name}.json").write_text(text)


if __name__ == "__main__":
    for recipe in sys.argv[1:]:
        record(recipe)
