"""IR-ACF against its targets for speed, memory, start-up and training.

python tests/benchmarks/acf.py          a frame's time, two threads, memory, start-up
python tests/benchmarks/acf.py train    training's time, memory and repeatability
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import DATA, report, side_by_side, yolo_frame

import pitviper
from pitviper.recipes import model_file

FRAMES = DATA / "msrs" / "test" / "infrared"
_COPIES = 6


def run(*arguments):
    """The command's seconds, its peak megabytes, and when each line of its output came."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "pitviper", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        moments = [time.perf_counter() for _ in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, moments


def detection(folder):
    paths = sorted(FRAMES.iterdir())
    run("detect", paths[0], "--recipe", "ir-acf")
    first = min(run("detect", paths[0], "--recipe", "ir-acf")[0] for _ in range(3))
    report("seconds from starting to one image's result", first, 1.5)
    for copy in range(_COPIES):
        for path in paths:
            (folder / f"{copy}-{path.name}").symlink_to(path)
    rates = {}
    for threads in (1, 2):
        _, megabytes, moments = run("detect", folder, "--recipe", "ir-acf", "--threads", threads)
        rates[threads] = (len(moments) - 1) / (moments[-1] - moments[0])
    print(f"frames a second on a folder: {rates[1]:.0f} on one thread, {rates[2]:.0f} on two")
    report("two threads over one", rates[2] / rates[1], 1.7, at_most=False)
    report(f"MB over {len(moments)} frames", megabytes, 400)

    functions = {"ir-acf": pitviper.load("ir-acf").detect, "Y": yolo_frame()}
    ms = side_by_side(functions, [pitviper.read_image(path) for path in paths[::3]])
    print(f"ir-acf {ms['ir-acf']:.2f} ms, Y {ms['Y']:.1f} ms")
    report("a frame, in Y", ms["ir-acf"] / ms["Y"], 1 / 6)


def training(folder):
    models = {threads: folder / f"{threads}.pitviper" for threads in (1, 2)}
    for threads, path in models.items():
        seconds, megabytes, _ = run(
            "train", "ir-acf", DATA / "msrs" / "train", "--out", path, "--threads", threads
        )
        print(f"{seconds:.1f} s on {threads}")
    y = side_by_side({"Y": yolo_frame()}, range(30))["Y"] / 1000
    report("training on two threads, in Y", seconds / y, 2000)
    report("MB", megabytes, 2000)
    one, two = map(model_file.read_arrays, models.values())
    differing = sum(one[key].tobytes() != two[key].tobytes() for key in one)
    report("arrays that differ between the two models", differing, 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as bytecode:
        # The commands keep their bytecode, as an installed package does.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=bytecode)
        (training if sys.argv[1:] == ["train"] else detection)(Path(scratch))
