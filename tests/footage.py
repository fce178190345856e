"""Small scenes and video files for the tests of the input side."""

import time
from contextlib import closing
from fractions import Fraction
from itertools import islice

import av
import numpy as np

from pitviper import Frame, PitviperError
from pitviper_plugins.sensors.simulated import Simulated

SCENE = Simulated(width=160, height=120, people=2, person_height=48, length=40)
_LAYOUTS = {(2, "uint8"): "gray", (2, "uint16"): "gray16le", (3, "uint8"): "rgb24"}


def thermal(index=0):
    return SCENE.image("thermal", index)


def visible(index=0):
    return SCENE.image("visible", index)


def write_video(
    path,
    images,
    codec="h264",
    layout="yuv420p",
    *,
    times=None,
    rotation=0,
    mirrored=False,
    audio=False,
    **options,
):
    """At 25 frames a second, unless `times` gives each frame's in milliseconds."""
    images = list(images)
    with av.open(str(path), "w", options=options) as container:
        quick = {"preset": "veryfast", "g": "10"} if codec in ("h264", "hevc") else {}
        quiet = {"x265-params": "log-level=none:pools=none"} if codec == "hevc" else {}
        stream = container.add_stream(codec, 25, quick | quiet)
        encoder = stream.codec_context
        encoder.height, encoder.width = images[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = layout, 1
        tick = encoder.time_base = Fraction(1, 1000 if times else 25)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        sound = audio and container.add_stream("aac", 8000, layout="mono")
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, _LAYOUTS[image.ndim, image.dtype.name])
            frame.pts, frame.time_base = times[index] if times else index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:  # twice as long as the pictures
            samples = np.zeros((1, 640 * len(images)), np.float32)
            hum = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            hum.sample_rate, hum.pts = 8000, 0
            container.mux(sound.encode(hum) + sound.encode())
    return path


def read_all(sensor, band="thermal"):
    """The frames, and the errors as text, whether yielded or raised."""
    items = []
    try:
        for item in sensor.frames(band):
            items.append(item)
    except PitviperError as error:
        items.append(error)
    frames = [item for item in items if isinstance(item, Frame)]
    return frames, [str(item) for item in items if not isinstance(item, Frame)]


def first(sensor, count, band="thermal"):
    with closing(sensor.frames(band)) as items:
        return list(islice((item for item in items if isinstance(item, Frame)), count))


def likeness(one, other):
    return np.corrcoef(np.ravel(one), np.ravel(other))[0, 1]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
