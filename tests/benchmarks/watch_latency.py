"""Two simulated 30 Hz cameras through `pitviper watch dual`, on two threads, for 20 seconds."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report

# isort: split
import numpy as np
import yaml

FRAMES = 600
SCALE = 512 / 720
CAMERA = {"use": "simulated", "realtime": True, "length": FRAMES}
RIG = {
    "extends": "dual",
    "sensors": {
        "thermal": CAMERA | {"width": 640, "height": 512, "depth": 16},
        "visible": CAMERA | {"width": 1280, "height": 720},
    },
    "registration": {
        "homography": [[SCALE, 0, 320 - 640 * SCALE], [0, SCALE, 0], [0, 0, 1]],
        "thermal_size": [640, 512],
        "visible_size": [1280, 720],
    },
}

with tempfile.TemporaryDirectory() as folder:
    recipe, out = Path(folder, "rig.yaml"), Path(folder, "out.jsonl")
    recipe.write_text(yaml.safe_dump(RIG))
    watch = [sys.executable, "-m", "pitviper", "watch", recipe, "--threads", "2", "--out", out]
    subprocess.run(watch, check=True)
    records = [json.loads(line) for line in out.read_text().splitlines()]

delays = [record["delay_ms"] for record in records]
both = sum(set(record["bands"].values()) == {"ok"} for record in records)
people = np.mean([len(record["detections"]) for record in records])
print(f"{len(records)} results, {both} from both bands; {people:.2f} detections of 4 people")
print(f"median delay {np.median(delays):.1f} ms, longest {max(delays):.1f} ms")
for band, dropped in records[-1]["dropped"].items():
    report(f"dropped {band} frames", dropped, 0)
report("delay at the 99th percentile, ms", np.percentile(delays, 99), 50)
