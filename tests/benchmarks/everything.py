"""Every built-in, through the Python API and the command line, on footage that it was not tuned to.

    python tests/benchmarks/everything.py [PART...]

The parts are recipes, plugins, commands, video, growth and archive. By default all of them run.
"""

import functools
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from timing import DATA, report, side_by_side, yolo_frame

# isort: split
import av
import cv2
import numpy as np

import pitviper
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import installed
from pitviper.types import BANDS
from pitviper_plugins.sensors.simulated import Simulated
from pitviper_plugins.sensors.video import Video

SIZES = ((160, 120), (640, 512), (1280, 1024), (3840, 2160))
SCENES = {"empty": {"people": 0}, "crowded": {"people": 25}, "16-bit": {"people": 4, "depth": 16}}
SCRATCH = tempfile.TemporaryDirectory()
HERE = Path(SCRATCH.name)
RECIPES = [name for name in installed().recipe_names if not read_recipe(name).sensors]


@functools.cache
def footage(size, scene, count=6):
    sensor = Simulated(seed=41, width=size[0], height=size[1], rate=0.5, **SCENES[scene])
    return [{band: sensor.image(band, index) for band in BANDS} for index in range(count)]


def frame_time(detector, moments):
    detector.start(lambda band, _: [pitviper.Frame(moment[band], band) for moment in moments])

    def detect(moment):
        detector.detect(**{band: moment[band] for band in detector.bands})

    return side_by_side({"": detect}, moments)[""]


def recipes():
    print(f"Y is {side_by_side({'': yolo_frame()}, range(20))['']:.1f} ms")
    print("ms a frame on one thread:", " / ".join(SCENES))
    print("| Recipe |", " | ".join(f"{width}×{height}" for width, height in SIZES), "|")
    for name in RECIPES:
        detector = pitviper.load(name)
        cells = (
            " / ".join(f"{frame_time(detector, footage(size, scene)):.3g}" for scene in SCENES)
            for size in SIZES
        )
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


def plugins():
    """Features and classifiers apart. Candidates and fusers are timed by their recipes."""
    sensor = Simulated(seed=41, people=10, rate=0.5, length=10)
    random = np.random.default_rng(0)
    xyxy = pitviper.boxes.from_centres(
        random.uniform(60, 420, (200, 2)), np.tile((40, 96), (200, 1))
    )
    is_person = np.arange(200) % 2 == 0
    rows = (random.random((200, 64)) * np.where(is_person[:, None], np.arange(64), 30)).astype("f")
    for offer in installed().offers:
        kind = offer.plugin
        if kind.kind == "feature":
            plugin, band = (
                kind(**{"steps": 2} if "steps" in kind.model_fields else {}),
                kind.bands[0],
            )
            plugin.fit(sensor.samples(), band, 0)
            work = functools.partial(
                plugin.describe, pitviper.Regions(sensor.sample(0).frame(band), xyxy)
            )
        elif kind.kind == "classifier":
            (plugin := kind()).fit(rows, is_person, 0)
            work = functools.partial(plugin.score, rows + 1)
        else:
            continue
        milliseconds = side_by_side({"": lambda call: call()}, [work] * 3)[""]
        print(f"{kind.kind} {kind.name}: {1000 * milliseconds / 200:.3g} µs a region")


def command(*words, **environment):
    """Seconds, peak megabytes and CPU seconds. A small parent starts it: peaks are inherited."""
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)"
    )
    line = [sys.executable, "-c", measure, sys.executable, "-m", "pitviper", *map(str, words)]
    done = subprocess.run(
        line, cwd=HERE, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return tuple(map(float, done.stdout.split()))


def commands():
    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    for band, image in footage((640, 512), "crowded")[0].items():
        cv2.imwrite(str(HERE / f"{band}.png"), image[..., ::-1] if image.ndim == 3 else image)
    sources = {"thermal": ["thermal.png"], "visible": ["--visible", "visible.png"]}
    print("| Recipe | One image, first start (s) | Later starts (s) |")
    for name in RECIPES:
        words = [word for band in pitviper.load(name).bands for word in sources[band]]
        cache = {"NUMBA_CACHE_DIR": str(HERE / name)}
        first, *later = (command("detect", *words, "--recipe", name, **cache)[0] for _ in range(3))
        print(f"| `{name}` | {first:.1f} | {min(later):.2f} |", flush=True)
    test = DATA / "msrs" / "test"
    for words in (
        ["detect", test / "infrared"],
        ["detect", test / "infrared", "--render", "drawn"],
        ["detect", test / "infrared", "--render", "drawn.mp4"],
        ["eval", test, "--recipe", "thermal"],
        ["train", "sdh-msrc", DATA / "osu", "--first", "3", "--out", "osu.pitviper"],
        [
            "compare",
            "sdh-msrc",
            "hog-svm",
            "--test",
            DATA / "osu",
            "--protocol",
            "osu",
            "--out",
            "report",
        ],
    ):
        shown = " ".join(map(str, words)).replace(str(DATA), "$PITVIPER_DATA")
        print("{}: {:.1f} s, {:.0f} MB".format(shown, *command(*words)), flush=True)


@functools.cache
def clip(width, height, frames):
    """An H.264 video of any length: 150 frames are encoded, and their packets repeated."""
    sensor, path = Simulated(seed=41, width=width, height=height), HERE / f"{width}-{frames}.mkv"
    with av.open(str(HERE / "loop.mkv"), "w") as loop:
        stream = loop.add_stream("h264", 30, {"preset": "veryfast", "bf": "0"})
        stream.codec_context.width, stream.codec_context.height = width, height
        for frame in sensor.frames("thermal"):
            loop.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "gray")))
        loop.mux(stream.encode())
    with av.open(str(HERE / "loop.mkv")) as loop, av.open(str(path), "w") as long:
        stream = long.add_stream_from_template(loop.streams.video[0])
        packets = [packet for packet in loop.demux() if packet.size]
        for index in range(frames):
            original = packets[index % len(packets)]
            packet = av.Packet(bytes(original))
            packet.pts = packet.dts = round(index / 30 / original.time_base)
            packet.time_base, packet.is_keyframe = original.time_base, original.is_keyframe
            packet.stream = stream
            long.mux(packet)
    return path


def rate(path, *words):
    """Frames a second once `detect` is under way. A pipe's reader would take CPU time from it."""
    line, log = [sys.executable, "-m", "pitviper", "detect", str(path), *words], HERE / "log"
    sizes = {}
    with log.open("wb") as out, subprocess.Popen(line, stdout=out) as process:
        while process.poll() is None:
            sizes[time.perf_counter()] = log.stat().st_size
            time.sleep(0.1)
    text = log.read_bytes()
    first, *_, last = (moment for moment, size in sizes.items() if 0 < size < len(text))
    return text.count(b"\n", sizes[first], sizes[last]) / (last - first)


def video_round(name, path):
    """The rates on one thread and on two, their ratio, and the second's share of the limit."""
    start = time.process_time()
    frames = sum(1 for _ in Video(source=str(path)).frames("thermal"))
    decoding = 1000 * (time.process_time() - start) / frames
    first = islice(Video(source=str(path)).frames("thermal"), 150)
    detector = pitviper.load(name)
    detecting = frame_time(detector, [{"thermal": frame.image} for frame in first])
    # Both jobs share two cores; decoding, and a detector with a memory, can each use only one.
    allowed = 1000 / max((decoding + detecting) / 2, decoding, detecting * detector.sequential)
    two, one = (rate(path, "--recipe", name, "--threads", threads) for threads in "21")
    return one, two, two / one, two / allowed


def video():
    for name, frames in (("thermal", 300), ("ir-acf", 900), ("fixed-camera", 900)):
        rounds = [video_round(name, clip(640, 512, frames)) for _ in range(5)]
        one, two, gain, share = np.median(rounds, axis=0)
        print(f"{name}: {one:.0f} frames a second on one thread, {two:.0f} on two ({gain:.2f})")
        report("  share of the rate that decoding and detecting allow", share, 0.85, False)


def growth():
    """Time for ten times the work, start-up left out. `evaluation_speed.py` does detections."""
    for name in ("thermal", "ir-acf", "sdh-msrc", "fixed-camera"):
        small, large = (footage(size, "16-bit") for size in ((640, 512), (2024, 1619)))
        detector = pitviper.load(name)
        report(f"{name}, pixels", frame_time(detector, large) / frame_time(detector, small), 12)
    start, tenth, hour = (
        command("detect", clip(160, 120, n), "--recipe", "ir-acf") for n in (1, 10_800, 108_000)
    )
    report("frames, up to an hour of video", (hour[2] - start[2]) / (tenth[2] - start[2]), 12)
    print(f"  the hour: {hour[2]:.0f} CPU seconds, {hour[1]:.0f} MB; a tenth: {tenth[1]:.0f} MB")


def archive():
    """Training on 1,000 and on 10,000 frames: links to the frames of msrs/train."""
    images = sorted((DATA / "msrs/train/infrared").iterdir())
    for count in (1000, 10_000):
        for folder in ("infrared", "labels"):
            (HERE / f"set{count}" / folder).mkdir(parents=True)
        (HERE / f"set{count}/classes.txt").symlink_to(DATA / "msrs/train/classes.txt")
        for index in range(count):
            image = images[index % len(images)]
            (HERE / f"set{count}/infrared/{index}.jpg").symlink_to(image)
            label = image.parents[1] / "labels" / f"{image.stem}.txt"
            (HERE / f"set{count}/labels/{index}.txt").symlink_to(label)
    for words in (
        ["ir-acf"],
        ["thermal", "--set", "candidate.steps=300", "--set", "feature.steps=300"],
    ):
        few, many = (
            command("train", *words, f"set{n}", "--out", "m.pitviper") for n in (1000, 10_000)
        )
        report(f"{words[0]}, training images", many[2] / few[2], 12)
        report("  megabytes for 10,000", many[1], 4000)


PARTS = {part.__name__: part for part in (recipes, plugins, commands, video, growth, archive)}
for wanted in sys.argv[1:] or PARTS:
    print(f"\n## {wanted}", flush=True)
    PARTS[wanted]()
