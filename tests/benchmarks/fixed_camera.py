"""`sdh-msrc` and `fixed-camera` on the OSU frames, against the YOLO peer."""

from timing import DATA, report, side_by_side, yolo_frame

import pitviper
from pitviper.sample import recordings
from pitviper.streams.samples import preview

TARGETS = {"sdh-msrc": 1 / 20, "fixed-camera": 1 / 10}

detectors = {name: pitviper.load(name) for name in TARGETS}
peer = yolo_frame()
for samples in recordings(pitviper.load_dataset(DATA / "osu")):
    for detector in detectors.values():
        detector.start(lambda band, count, samples=samples: preview(samples, band, count))
    images = [sample.frame("thermal").image for sample in samples]
    functions = {name: detector.detect for name, detector in detectors.items()}
    times = side_by_side(functions | {"Y": peer}, images * 2, turn=len(images))
    for name, target in TARGETS.items():
        what = f"{name} on {samples[0].sequence}, {times[name]:.2f} ms, in Y of {times['Y']:.1f} ms"
        report(what, times[name] / times["Y"], target)
