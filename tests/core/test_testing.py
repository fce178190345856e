"""The conformance suite passes sound plugins, and says what is wrong with the others."""

from contextlib import suppress

import numpy as np
import pytest

from pitviper import Detections, Filter, Frame, Fuser, Regions, Sensor, Sink
from pitviper.testing import ConformanceError, check_plugin
from tests import toys


def feature(describe):
    return type("Wrong", (toys.Pixels,), {"__doc__": "Wrong.", "describe": describe})()


def sound(regions):
    return toys.Pixels().describe(regions)


def scribble(self, regions):
    regions.frame.grey[0, 0] = 0
    return sound(regions)


def slices(self, regions):
    grey = regions.frame.grey
    maxima = [grey[y1:y2, x1:x2].max() for x1, y1, x2, y2 in regions.xyxy.astype(int)]
    return np.array(maxima, float).reshape(-1, 1)


class Forgetful(toys.Means):
    """Saves nothing."""

    def state(self):
        return {}

    def restore(self, state):
        pass


class Trusting(toys.Means):
    """Takes any array."""

    def restore(self, state):
        self._means = state["means"]


class Backwards(toys.Means):
    """Scores background higher."""

    def score(self, features):
        return -super().score(features)


class Widths(toys.Blobs):
    """Gives widths for corners."""

    def propose(self, frame):
        return Regions(frame, [[50, 50, 10, 20]])


class OneBuffer(Sensor):
    """Reads every frame into one array."""

    name = "one-buffer"

    def frames(self, band):
        buffer = np.zeros((8, 8), np.uint8)
        yield from (Frame(buffer, band, index) for index in range(9))


class NeedsBoth(Fuser):
    """Fails when a camera is away."""

    name = "needs-both"

    def fuse(self, detectors, frames):
        return Detections()[: len([frames["thermal"], frames["visible"]])]


class Mirror(Filter):
    """Moves the pixels without saying so."""

    name = "mirror"

    def apply(self, frame):
        return frame.image[::-1]


class Blanking(Filter):
    """Writes into the frame."""

    name = "blanking"

    def apply(self, frame):
        frame.image[:4] = 0
        return frame.image


class Swallowing(Sink):
    """Hides whatever ends the run."""

    name = "swallowing"

    def open(self, run):
        return suppress(BaseException)

    def write(self, result):
        pass


class Undescribed(toys.Pixels):
    """Has a bare parameter."""

    bins: int = 3


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (feature(lambda _, r: sound(r).tolist()), "gave list, not an array"),
        (feature(lambda _, r: sound(r).T), "not one row each"),
        (
            feature(lambda _, r: np.vstack(list(sound(r)))),
            r"empty_batch: No regions give .*\(0, length\)",
        ),
        (feature(slices), "at_the_border: Regions may reach past the frame"),
        (feature(scribble), "may be read-only"),
        (
            feature(lambda _, r: np.random.default_rng().random((len(r), 2))),
            "A second call differs",
        ),
        (feature(lambda _, r: sound(r) - sound(r).sum(axis=0)), "one at a time"),
        (
            feature(lambda _, r: np.full((len(r), 1), r.frame.image.mean())),
            "16-bit frame gave other",
        ),
        (feature(lambda _, r: np.where(sound(r) > 0, 1, np.nan)), "blank_frame.*NaN"),
        (Undescribed(), "have none: bins"),
        (Forgetful(), "saves_and_loads"),
        (Trusting(), "took 'means' with an extra dimension"),
        (Backwards(), "a person won only 0%"),
        (Mirror(), "unlike the frame moved by `matrix`"),
        (Blanking(), "read-only"),
        (Swallowing(), "hid Ctrl-C"),
        (toys.calling(lambda result: result.detections.xyxy[0]), "or have nobody.*IndexError"),
        (Widths(), "x1 < x2"),
        (OneBuffer(), "buffer is used again"),
        (NeedsBoth(), "Either camera may be away.*KeyError"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_plugin_fails_with_a_useful_message(plugin, message):
    with pytest.raises(ConformanceError, match=message):
        check_plugin(plugin)
