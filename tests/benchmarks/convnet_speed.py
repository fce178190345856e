"""`thermal` and `visible` against the YOLO peer, on 640x480 frames and one thread."""

from timing import DATA, report, side_by_side, yolo_frame

import pitviper
from pitviper.datasets import load_dataset, paired
from pitviper.sample import spread

samples = spread(paired(load_dataset(DATA / "msrs" / "test")), 60)
pairs = [(s.frame("thermal").image, s.frame("visible").image) for s in samples]
thermal, visible = pitviper.load("thermal"), pitviper.load("visible")
distant = pitviper.load("thermal", ["candidate.min_height=20"])
times = side_by_side(
    {
        "Y": yolo_frame(),
        "thermal": lambda pair: thermal.detect(pair[0]),
        "visible": lambda pair: visible.detect(visible=pair[1]),
        "distant": lambda pair: distant.detect(pair[0]),
    },
    pairs,
)
print(", ".join(f"{name} {ms:.2f} ms" for name, ms in times.items()))
report("thermal / Y", times["thermal"] / times["Y"], 1 / 3)
report("visible / Y", times["visible"] / times["Y"], 1 / 3)
print(f"--min-height 20 takes {times['distant'] / times['thermal']:.2f} times as long")
