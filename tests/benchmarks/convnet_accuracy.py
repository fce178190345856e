"""`thermal`, or the model file given, on every test set and through other cameras' habits."""

import sys
from dataclasses import replace

import cv2
import numpy as np
from timing import DATA, report

import pitviper
from pitviper import boxes
from pitviper.evaluation import evaluate

SOURCE = sys.argv[1] if len(sys.argv) > 1 else "thermal"
SETS = {name: pitviper.load_dataset(DATA / name / "test") for name in ("msrs", "llvip", "flir")}
HABITS = {
    "black-hot": np.invert,
    "0.4 gain, +90 offset, 8 bits": lambda image: cv2.convertScaleAbs(image, alpha=0.4, beta=90),
    "14 bits": lambda image: image.astype(np.uint16) * 5 + 7000,
}
detector = pitviper.load(SOURCE)


def through(habit, sample):
    return replace(sample, images={"thermal": lambda: habit(sample.frame("thermal").image)})


def share_found_when_small(detector):
    """Each scene is reduced until its tallest person is 20 px, within a 640x480 frame."""
    found = []
    for sample in SETS["msrs"]:
        heights = boxes.heights(sample.people)
        if heights.max(initial=0) >= 50:
            zoom = 20 / heights.max()
            image = sample.frame("thermal").image
            small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            small = cv2.copyMakeBorder(
                small, 0, 480 - small.shape[0], 0, 640 - small.shape[1], cv2.BORDER_REPLICATE
            )
            person = sample.people[[heights.argmax()]] * zoom
            found.append(boxes.best_overlap(person, detector.detect(small).xyxy)[0] >= 0.5)
    return np.mean(found)


for name, samples in SETS.items():
    figures = evaluate(detector, samples).figures
    print(f"{name}/test: miss rate {figures['miss_rate']:.2f}%")
    print(f"  found {figures['found']} of {figures['people']} at the default threshold")
    report("  false alarms a frame", figures["false_alarms"] / figures["frames"], 0.1)
    for habit, change in HABITS.items():
        changed = evaluate(detector, [through(change, sample) for sample in samples]).figures
        report(f"  points lost to {habit}", changed["miss_rate"] - figures["miss_rate"], 3)
for option in ([], ["candidate.min_height=20"]):
    share = share_found_when_small(pitviper.load(SOURCE, option))
    print(f"People of 20 px found with {option or 'the default'}: {share:.0%}")
for path in sorted((DATA / "devices" / "raw-thermal").iterdir()):
    print(path.name, detector.detect(path).confidence.round(2))
