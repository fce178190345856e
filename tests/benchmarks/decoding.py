"""What reading and tone-mapping a frame costs, in milliseconds on one thread."""

import time

from timing import DATA, side_by_side, yolo_frame

# isort: split
import cv2
import numpy as np

from pitviper import Frame
from pitviper_plugins.sensors.images import Images
from pitviper_plugins.sensors.video import Video

folder = Images(path=DATA / "msrs" / "test" / "infrared")
greys = [frame.channel for frame in folder.preview("thermal", 30)]
forms = {
    "8-bit grey": greys,
    "grey stored as RGB": [np.dstack([grey] * 3) for grey in greys],
    "14 bits in 16": [grey * np.uint16(4) + np.uint16(7000) for grey in greys],
    "float": [grey / np.float32(10) for grey in greys],
    "false colour": [cv2.applyColorMap(g, cv2.COLORMAP_JET)[..., ::-1].copy() for g in greys],
}
work = {name: lambda n, images=images: Frame(images[n]).pixels for name, images in forms.items()}
times = side_by_side(work | {"Y": yolo_frame()}, range(30))
y = times.pop("Y")
for name, milliseconds in times.items():
    print(f"tone mapping 640×480, {name}: {milliseconds:.2f} ms, {milliseconds / y:.3f} Y")

for name, sensor, band in (
    ("640×480 JPEG", folder, "thermal"),
    ("800×600 H.264, grey", Video(source=str(DATA / "clips/handheld-playground.mp4")), "thermal"),
    ("854×480 H.264, colour", Video(source=str(DATA / "devices/gopro-hero5.mp4")), "visible"),
):
    start = time.process_time()
    count = sum(1 for _ in sensor.frames(band))
    milliseconds = 1000 * (time.process_time() - start) / count
    print(f"decoding {name}: {milliseconds:.2f} ms, {milliseconds / y:.3f} Y")
