"""What the `onnx` candidate adds to the bare network's time."""

import tempfile
from pathlib import Path

from timing import DATA, PEER, report, side_by_side, yolo_frame

import pitviper

with tempfile.TemporaryDirectory() as folder:
    (recipe := Path(folder) / "yolo.yaml").write_text(f"candidate: {{use: onnx, path: {PEER}}}")
    detector = pitviper.load(recipe)
frames = [pitviper.read_image(path) for path in sorted(DATA.glob("msrs/test/infrared/*"))[::3]]
times = side_by_side({"plugin": detector.detect, "bare": yolo_frame()}, frames)
print(times)
report("added share", times["plugin"] / times["bare"] - 1, 0.1)
