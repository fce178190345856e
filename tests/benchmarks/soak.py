"""`pitviper watch dual` on emulated cameras, with a fault every few seconds. Argument: minutes.

Both cameras send 320×240 H.264 over loopback at 10 Hz, and the live page is polled throughout.
"""

import itertools
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from timing import report

# isort: split
import psutil
import yaml

from pitviper_plugins.sensors.simulated import Simulated

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.emulators import tau as serial
from tests.emulators.gopro import GoProEmulator
from tests.emulators.streams import LOOPBACK, UdpBroadcast, free_udp_port

RATE, SIZES, PATIENCE = 10, [(320, 240), (384, 288)], 15
rng = random.Random(0)


class Cameras(ExitStack):
    """Each fault strikes one band, and is over when its method returns."""

    def __init__(self, folder):
        super().__init__()
        self.start, self.sizes = time.monotonic(), {"thermal": 0, "visible": 0}
        self.scenes = [
            Simulated(width=w, height=h, person_height=h / 3, rate=RATE) for w, h in SIZES
        ]
        self.tau = self.enter_context(serial.Tau(folder / "tty"))
        self.gopro = self.enter_context(GoProEmulator(lambda _: self.picture("visible"), RATE))
        self.port, self.last = free_udp_port(), None
        self.video = UdpBroadcast(self.thermal, self.port, RATE)
        self.callback(lambda: self.video.stop())

    def picture(self, band):
        index = round((time.monotonic() - self.start) * RATE)
        return self.scenes[self.sizes[band]].image(band, index)

    def thermal(self, _):
        if not self.tau.correcting:
            self.last = self.picture("thermal") // 2 + 20 * (self.tau.ffcs % 3)
        return self.last

    def recipe(self):
        video = f"udp://{LOOPBACK}:{self.port}?localaddr={LOOPBACK}"
        thermal = {"use": "tau2", "video": video, "port": str(self.tau.port), "gain": "high"}
        visible = {"use": "gopro", "address": self.gopro.address, "udp_port": free_udp_port()}
        same_view = {"homography": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}
        return {
            "extends": "dual",
            "sensors": {"thermal": thermal, "visible": visible},
            "registration": same_view | {f"{band}_size": list(SIZES[0]) for band in self.sizes},
        }

    def stream(self, band):
        return self.video if band == "thermal" else self.gopro.broadcast

    def unplug(self, band, seconds):
        camera = self.tau if band == "thermal" else self.gopro
        camera.unplug()
        if band == "thermal":
            self.video.stop()
        time.sleep(seconds)
        camera.plug()
        if band == "thermal":
            self.video = UdpBroadcast(self.thermal, self.port, RATE)

    def stall(self, band, seconds):
        stream = self.stream(band)
        stream.stalled, self.tau.silent = True, band == "thermal"
        time.sleep(seconds)
        stream.stalled = self.tau.silent = False

    def corrupt(self, band, seconds):
        def spoil(data):
            place = rng.randrange(len(data))
            return rng.choice([data, data[:place], data[:place] + rng.randbytes(len(data) - place)])

        stream = self.stream(band)
        sound, stream.spoil = stream.spoil, spoil
        self.tau.faults.extend(
            rng.choices([serial.flipped, serial.halved, serial.after_noise], k=4)
        )
        time.sleep(seconds)
        stream.spoil = sound

    def resize(self, band, seconds):
        self.sizes[band] = 1
        time.sleep(seconds)
        self.sizes[band] = 0

    def ffc(self, band, seconds):
        self.tau.start_ffc()
        time.sleep(0.4)


class Results:
    def __init__(self, lines):
        self.count, self.frozen, self.last_good = 0, 0, defaultdict(float)
        threading.Thread(target=self._read, args=[lines], daemon=True).start()

    def _read(self, lines):
        for entry in map(json.loads, lines):
            self.count, self.frozen = self.count + 1, self.frozen + entry["frozen"]
            for band, state in entry["bands"].items():
                if state == "ok" and entry["detections"]:
                    self.last_good[band] = time.monotonic() - entry["delay_ms"] / 1000

    def seconds_until_good(self, band, patience=PATIENCE):
        """Frames that were already on their way do not count."""
        start = time.monotonic()
        while self.last_good[band] < start + 1 / RATE:
            assert time.monotonic() < start + patience, f"the {band} band did not come back"
            time.sleep(0.02)
        return time.monotonic() - start


def soak(cameras, watch, minutes):
    page = watch.stderr.readline().split("//")[1].rstrip("/\n")
    messages = []
    threading.Thread(target=messages.extend, args=[watch.stderr], daemon=True).start()
    results, process = Results(watch.stdout), psutil.Process(watch.pid)
    for band in cameras.sizes:
        results.seconds_until_good(band, 120)
    kinds = (cameras.unplug, cameras.stall, cameras.corrupt, cameras.resize)
    faults = [*itertools.product(kinds, cameras.sizes), (cameras.ffc, "thermal")]
    recoveries, usage, deadline = defaultdict(list), [], time.monotonic() + 60 * minutes
    for fault, band in itertools.cycle(faults):
        if time.monotonic() > deadline:
            break
        fault(band, rng.uniform(0.2, 3))
        recoveries[f"{fault.__name__} {band}"].append(results.seconds_until_good(band))
        time.sleep(1.5)
        usage.append((process.memory_info().rss / 1e6, process.num_fds(), process.num_threads()))
        with closing(HTTPConnection(page, timeout=PATIENCE)) as connection:
            connection.request("GET", "/state")
            json.load(connection.getresponse())
    watch.terminate()
    print(f"{len(usage)} faults, {results.count} results, {results.frozen} of them marked frozen")
    report("exit code", abs(watch.wait(PATIENCE)), 0)
    report("tracebacks", sum("Traceback" in message for message in messages), 0)
    for name, seconds in recoveries.items():
        report(f"{name}: longest of {len(seconds)} recoveries, s", max(seconds), 2)
    quarter = len(usage) // 4
    for name, values in zip(("MB", "open files", "threads"), zip(*usage, strict=True), strict=True):
        quarters = [median(values[n * quarter : (n + 1) * quarter]) for n in range(4)]
        print(f"{name}, the median of each quarter: {', '.join(f'{q:.0f}' for q in quarters)}")


with tempfile.TemporaryDirectory() as folder, Cameras(Path(folder)) as cameras:
    recipe = Path(folder, "rig.yaml")
    recipe.write_text(yaml.safe_dump(cameras.recipe()))
    words = [sys.executable, "-m", "pitviper", "watch", recipe, "--view", "--port", "0"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watch:
        try:
            soak(cameras, watch, float(sys.argv[1]) if sys.argv[1:] else 0.7)
        finally:
            watch.kill()
