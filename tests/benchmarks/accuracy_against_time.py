"""Miss rate against time for the recipes and the peers: prints the table, and draws the plot."""

from functools import partial
from pathlib import Path

from timing import DATA, side_by_side, yolo_frame

import pitviper
from pitviper.datasets import paired
from pitviper.evaluation import evaluate
from pitviper.sample import spread

PLOT = Path(__file__).parents[2] / "docs" / "accuracy-against-time.svg"
MSRS, LLVIP = DATA / "msrs" / "test", DATA / "llvip" / "test"
COLUMNS = {
    "msrs/test": (MSRS, False),
    "llvip/test": (LLVIP, False),
    "msrs/test, pairs": (MSRS, True),
}
THERMAL_ONLY = ("thermal", "ir-acf")
NEEDS_VISIBLE = ("visible", "acf", "dual", "late-fusion", "m2d")
# Only YOLO runs here. The others' times, in units of Y, and the last two's miss rates are quoted.
PEER_FILES = {
    "YOLOv5nu": ("yolov5nu", 1),
    "Dollár's ACF": ("toolbox-acf", 0.7),
    "DETR": ("detr", 37),
}
QUOTED = {"FastestDet": (0.15, 60.00, 87.48, None), "OpenCV HOG": (2.0, 65.99, 86.39, None)}
OUR_LOOKS = [f"C{colour}o" for colour in (3, 1, 0, 9, 2, 8, 4)]
PEERS_LOOKS = [f"k{marker}" for marker in "s^x+v"]


def miss_rate(detections, column):
    folder, pairs_only = COLUMNS[column]
    return evaluate(detections, folder, paired=pairs_only).figures["miss_rate"]


def detect(detector, images):
    return detector.detect(**{band: images[band] for band in detector.bands})


def recipes():
    detectors = {name: pitviper.load(name) for name in THERMAL_ONLY + NEEDS_VISIBLE}
    pairs = [
        {band: sample.frame(band).image for band in sample.images}
        for sample in spread(paired(pitviper.load_dataset(MSRS)), 30)
    ]
    runs = {name: partial(detect, detector) for name, detector in detectors.items()}
    times = side_by_side({"Y": yolo_frame(), **runs}, pairs)
    print(f"Y is {times['Y']:.1f} ms\n")
    for name, detector in detectors.items():
        # Most frames of msrs/test have no visible partner.
        rates = [
            None if column == "msrs/test" and name in NEEDS_VISIBLE else miss_rate(detector, column)
            for column in COLUMNS
        ]
        yield name, (times[name] / times["Y"], *rates)


def peers():
    for name, (stem, time) in PEER_FILES.items():
        files = [
            DATA / "peers" / f"{stem}.{path.parent.name}-test.jsonl" for path, _ in COLUMNS.values()
        ]
        yield name, (time, *map(miss_rate, files, COLUMNS))
    yield from QUOTED.items()


def plot(ours, theirs):
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, NullFormatter

    figure = Figure(figsize=(12, 4.2), layout="constrained")
    legend = {}
    for position, (axes, title) in enumerate(zip(figure.subplots(1, 3), COLUMNS, strict=True), 1):
        for rows, looks in ((ours, OUR_LOOKS), (theirs, PEERS_LOOKS)):
            for (name, row), look in zip(rows.items(), looks, strict=True):
                if row[position] is not None:
                    (legend[name],) = axes.plot(row[0], row[position], look, ms=8, clip_on=False)
        axes.set(title=title, xscale="log", xlim=(0.08, 120), ylim=(0, 100))
        axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
    names = [*ours, *theirs]
    figure.legend([legend[name] for name in names], names, loc="outside right center")
    figure.supxlabel("Time for a 640×480 frame, in units of YOLOv5nu's", size="medium")
    figure.supylabel("Log-average miss rate, %", size="medium")
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


ours, theirs = dict(recipes()), dict(peers())
print(f"| Detector | Time / Y | {' | '.join(COLUMNS)} |\n{'|---' * (2 + len(COLUMNS))}|")
for name, (time, *rates) in ({f"`{name}`": row for name, row in ours.items()} | theirs).items():
    cells = ("" if rate is None else f"{rate:.1f}" for rate in rates)
    print(f"| {name} | {time:.2f} | {' | '.join(cells)} |")
plot(ours, theirs)
