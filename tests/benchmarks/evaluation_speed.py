"""`pitviper eval` beside pycocotools on the same files, each as a whole process."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import report

PEER = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
scorer = COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
scorer.evaluate(), scorer.accumulate(), scorer.summarize()
print(scorer.stats[0])
"""


def write_files(folder, frames, each):
    """Four people a frame, each found twice, among clutter."""
    random = np.random.default_rng(0)
    found = np.dstack(
        [random.uniform(0, 400, (frames, each, 2)), random.uniform(30, 110, (frames, each, 2))]
    )
    people = found[:, :4].round(2)
    found[:, :8] = np.abs(np.tile(people, (1, 2, 1)) + random.normal(0, 4, (frames, 8, 4)))
    scores = random.random((frames, each)) / 2 + (np.arange(each) < 4) * 0.3
    common = {"category_id": 1}
    labels = {
        "info": {},
        "images": [
            {"id": n, "file_name": f"{n}.png", "width": 640, "height": 512} for n in range(frames)
        ],
        "annotations": [
            common | {"id": n + 1, "image_id": n // 4, "bbox": b, "area": b[2] * b[3], "iscrowd": 0}
            for n, b in enumerate(people.reshape(-1, 4).tolist())
        ],
        "categories": [{"id": 1, "name": "person"}],
    }
    results = [
        common | {"image_id": n // each, "bbox": box, "score": round(scores.item(n), 6)}
        for n, box in enumerate(found.round(2).reshape(-1, 4).tolist())
    ]
    (folder / "labels.json").write_text(json.dumps(labels))
    (folder / "results.json").write_text(json.dumps(results))
    return folder / "labels.json", folder / "results.json"


def run(*words):
    """CPU seconds, and the last line printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    out = subprocess.run(
        [sys.executable, *words], check=True, capture_output=True, text=True
    ).stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, out.splitlines()[-1]


def ours(labels, results):
    return run(
        "-m", "pitviper", "eval", labels, "--detections", results, "--protocol=coco", "--json"
    )


with tempfile.TemporaryDirectory() as scratch:
    for frames, each in ((1000, 100), (5000, 20)):
        files = write_files(Path(scratch), frames, each)
        (seconds, figures), (peer_seconds, ap) = ours(*files), run("-c", PEER, *files)
        print(f"{frames} frames of {each}: {seconds:.2f} s, pycocotools {peer_seconds:.2f} s")
        report("  times as fast", peer_seconds / seconds, 2, at_most=False)
        report("  difference in AP", abs(json.loads(figures)["ap"] - float(ap)), 0.001)
    larger, _ = ours(*write_files(Path(scratch), 50_000, 20))
    report("time for ten times the detections", larger / seconds, 12)
