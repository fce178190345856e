"""The work of `pitviper demo`, all of it on the scene of the recipe `demo`."""

from pathlib import Path

import numpy as np

from pitviper import boxes
from pitviper.detection.loading import fingerprint, load
from pitviper.drawing import draw, write_image
from pitviper.errors import PitviperError
from pitviper.interfaces import Run
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import installed
from pitviper.result import Result
from pitviper.sample import Sample
from pitviper.streams.loop import raising
from pitviper.streams.outputs import Outputs
from pitviper.streams.recordings import detect_recording
from pitviper.utils.ownership import begins_with, check_output, is_our_picture, sidecar
from pitviper.utils.progress import progress

_RECIPE = "demo"
_PRACTICE_SCENE = {"width": 360, "height": 240, "person_height": 66, "rate": 1, "length": 24}
_PRACTICE_SEEDS = {"train": 1, "test": 2}


def run(folder: Path, overwrite: bool = False) -> str:
    """Write the results, and give what to tell the user."""
    detector = load(_RECIPE)
    sensors = detector.recipe.sensors
    targets = {"out": folder / "detections.jsonl", "render": folder / "demo.mp4"}
    sinks = [installed().sink_for(option, path) for option, path in targets.items()]
    still = folder / "demo.png"
    # 0.1.0 signed no picture, so its demo is known by the lines that it wrote beside them.
    overwrite = overwrite or (
        targets["out"].is_file()
        and bool(begins_with(rb'{"source": "simulated[^"]*", "frame": 0,')(targets["out"]))
        and not sidecar(targets["out"], "run").exists()
    )
    check_output(still, is_our_picture, overwrite)
    whole = Run([sensors], overwrite=overwrite, fingerprint=fingerprint(detector.recipe))
    for sink in sinks:
        sink.check(whole)
    busiest: Result | None = None
    counts = []
    with Outputs(sinks, whole) as outputs:
        results = raising(outputs.write(detect_recording(detector, sensors)))
        for result in progress(results, "Detecting", sensors["thermal"].count()):
            counts.append(len(result.detections))
            if busiest is None or counts[-1] > len(busiest.detections):
                busiest = result
    assert busiest is not None
    write_image(still, draw(busiest.frame, busiest.detections), overwrite)
    return (
        f"Found {np.mean(counts):.1f} people a frame in {len(counts)} simulated thermal frames.\n"
        f"Look at {still} and {targets['render']}.\n"
        "Next: pitviper detect YOUR_FOLDER_OR_VIDEO --render annotated"
    )


def write_dataset(folder: Path) -> None:
    """Two recordings in the YOLO layout."""
    if folder.exists() and any(folder.iterdir()):
        raise PitviperError(f"{folder}: this exists already. Choose another folder.")
    for split, seed in _PRACTICE_SEEDS.items():
        scene = {"sensors.thermal": _PRACTICE_SCENE | {"seed": seed}}
        samples = read_recipe(_RECIPE, scene).sensors["thermal"].samples()
        (folder / split / "labels").mkdir(parents=True)
        (folder / split / "classes.txt").write_text("person\n")
        for number, sample in enumerate(progress(samples, split)):
            _write_sample(folder / split, f"{number:03d}", sample)


def _write_sample(folder: Path, stem: str, sample: Sample) -> None:
    for band, frame in sample.frames(sample.images).items():
        write_image(folder / band / f"{stem}.png", frame.image)
    rows = np.hstack([boxes.centres(sample.people), boxes.sizes(sample.people)])
    rows /= frame.size * 2
    np.savetxt(folder / "labels" / f"{stem}.txt", rows, "0" + " %.6f" * 4)
