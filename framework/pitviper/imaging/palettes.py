"""The palettes that thermal cameras and their software paint with, coldest colour first."""

from functools import cache

import cv2
import numpy as np

from pitviper.types import Array

# Makers' palettes differ a little from model to model, so evenly spaced stops are near enough.
_STOPS = {
    "ironbow": "000010 1b0088 52009a 8a009d b3019a cb1285 db304e e85210 f17001 f99500 fdb800 "
    "fee030 fffff6",
    "rainbow": "01034a 002c8c 005cbc 0080cc 14a08c 80c418 d8d800 fcd010 ff901c fc3830 fc2050 "
    "ff8078 ffe8d0",
    "rainbow, high contrast": "000000 d000d0 0000b0 00dcdc 006400 e0e000 c00000 ffffff",
    "spectrum": "000000 00005a 0050fa 009100 80c800 ffff00 ff8000 ff0000 ff8080 ffffff",
    "primaries": "000000 0000ff 00ffff 00ff00 ffff00 ff0000 ffffff",
    "violet to red": "ff00ff 0000ff 00ffff 00ff00 ffff00 ff0000",
    "matplotlib's rainbow": "8000ff 4062fa 00b4ec 40ecd4 80ffb4 c0eb8d ffb360 ff5f30 ff0000",
    "arctic": "101090 0000f0 1880ff 3cf0f5 50a0a0 606060 a86028 f06800 ffa800 ffdc20 fff8e8",
    "gnuplot2": "000000 000080 0000ff 6400ff c82ad6 ff6a96 ffaa56 ffea16 ffffff",
    "blue, white, red": "3b4cc0 8db0fe dddddd f4987a b40426",
    "lava": "000000 14469c 008088 782878 c01838 f03010 ff7800 ffd800 ffffff",
}
_OPENCV = ("JET", "TURBO", "INFERNO", "MAGMA", "PLASMA", "VIRIDIS", "PARULA", "HOT", "OCEAN")
RED_IS_COLD = "RAINBOW"
"""OpenCV's rainbow runs against every camera's."""
NAMES = (*_STOPS, *_OPENCV, "CIVIDIS", RED_IS_COLD)


@cache
def palette(name: str) -> Array:
    """(256, 3) RGB."""
    if name not in _STOPS:
        levels = np.arange(256, dtype=np.uint8)[None]
        bgr = cv2.applyColorMap(levels, getattr(cv2, f"COLORMAP_{name}"))
        return bgr[0, :, ::-1].astype(np.float32)
    stops = np.frombuffer(bytes.fromhex(_STOPS[name]), np.uint8).reshape(-1, 3)
    places = np.linspace(0, len(stops) - 1, 256)
    channels = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.stack(channels, 1).astype(np.float32)
