"""`thermal`, or the model file given, against a well-trained YOLO on every test set, with times.

The YOLO's int8 time needs `pip install openvino nncf`.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from timing import DATA, report, side_by_side, yolo_frame

import pitviper
from pitviper import boxes, spread

WIDE = DATA / "peers" / "yolov8n-wide.onnx"
WIDE_THRESHOLD = 0.6
BEST_PEER = {
    "msrs": 91.4,
    "llvip": 87.2,
    "flir": 80.3,
    "adas": 63.0,
    "street": 94.0,
    "hit-uav": 66.2,
    "camel": 81.0,
    "poses": 73.3,  # YOLOv8n with COCO's weights; the others are the wide YOLO's
}
SMALLEST = 12
HABITS = {
    "black-hot": np.invert,
    "gain 0.4 and offset 90, in 8 bits": lambda grey: cv2.convertScaleAbs(grey, None, 0.4, 90),
    "14 bits": lambda grey: grey.astype(np.uint16) * 5 + 7000,
}


def scored_frames(name):
    """People under 12 px are ignore regions, and of a video every 20th frame is scored."""
    samples = pitviper.load_dataset(DATA / name / "test")
    if name == "camel":
        samples = [s for clip in pitviper.recordings(samples) for s in clip[::20]]
    tall = [boxes.heights(sample.people) >= SMALLEST for sample in samples]
    return [
        replace(s, people=s.people[kept], ignored=np.vstack([s.ignored, s.people[~kept]]))
        for s, kept in zip(samples, tall, strict=True)
    ]


def through(habit, sample):
    return replace(sample, images={"thermal": lambda: habit(sample.frame("thermal").channel)})


def measure(detector, sets):
    """AP50, the share of people found, and false alarms a frame: a row each, a column a set."""
    columns = []
    for samples in sets:
        f = pitviper.evaluate(detector, samples, protocol="coco").figures
        columns.append(
            (100 * f["ap50"], 100 * f["found"] / f["people"], f["false_alarms"] / f["frames"])
        )
    return np.array(columns).T


def row(title, values, digits=1):
    print(f"| {title} |", " | ".join(f"{v:.{digits}f}" for v in (*values, np.mean(values))), "|")


def wide_as_int8(images):
    """The bare network in OpenVINO, on one thread."""
    os.environ["CI"] = "true"  # which turns OpenVINO's telemetry off
    import nncf
    import openvino

    core = openvino.Core()
    model = core.read_model(WIDE)
    model.reshape([1, 3, 480, 640])
    batches = [
        np.broadcast_to(image / np.float32(255), (1, 3, 480, 640)).copy() for image in images
    ]
    quantised = nncf.quantize(model, nncf.Dataset(batches), subset_size=len(batches))
    request = core.compile_model(
        quantised, "CPU", {"INFERENCE_NUM_THREADS": 1}
    ).create_infer_request()
    return lambda _: request.infer(batches[0])


def accuracy(ours, wide):
    sets = [scored_frames(name) for name in BEST_PEER]
    print("| |", " | ".join(BEST_PEER), "| Mean |\n" + "|---" * (len(sets) + 2) + "|")
    results = {"`thermal`": measure(ours, sets), "The wide YOLO": measure(wide, sets)}
    for position, figure in enumerate(("AP50", "found, %", "false alarms a frame")):
        for name, rows in results.items():
            row(f"{name}: {figure}", rows[position], 2 if position == 2 else 1)
    ap50, found, alarms = results["`thermal`"]
    report("Mean AP50", ap50.mean(), 80, at_most=False)
    for (name, best), own in zip(BEST_PEER.items(), ap50, strict=True):
        report(f"  {name}", own, best - 3, at_most=False)
    report("People found, %", found.mean(), 62, at_most=False)
    report("False alarms a frame", alarms.mean(), 0.1)
    for habit, change in HABITS.items():
        changed = measure(ours, [[through(change, s) for s in samples] for samples in sets])[0]
        report(f"Most AP50 that a set loses to {habit}", (ap50 - changed).max(), 3)


def speed(ours, wide):
    images = [s.frame("thermal").channel for s in spread(scored_frames("msrs"), 100)]
    runs = {"`thermal`": ours.detect, "The wide YOLO in ONNX Runtime": wide.detect}
    runs["Its bare network as int8 in OpenVINO"] = wide_as_int8(images[::10])
    times = side_by_side({"Y": yolo_frame(), **runs}, images)
    for name, ms in times.items():
        print(f"| {name} | {ms:.1f} ms | {ms / times['Y']:.2f} Y |")
    report("thermal / Y", times["`thermal`"] / times["Y"], 0.25)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        recipe = Path(folder, "wide.yaml")
        recipe.write_text(f"candidate: {{use: onnx, path: '{WIDE}'}}\nmin_score: {WIDE_THRESHOLD}")
        detectors = (
            pitviper.load(sys.argv[1] if sys.argv[1:] else "thermal"),
            pitviper.load(recipe, {"nms.overlap": 0.7}),
        )
    accuracy(*detectors)
    speed(*detectors)
