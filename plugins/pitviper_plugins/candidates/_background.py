"""What a fixed camera sees when nobody is there, and how a frame differs from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pitviper.dataset import spread
from pitviper.frame import Frame
from pitviper.types import Array, Boxes
from pitviper_plugins.candidates._ghosts import ghosts
from pitviper_plugins.candidates._heights import Heights
from pitviper_plugins.candidates._likeness import Exposure, Sketch, exposure, median

SMALLEST_SIDE = 8
_SLIP = 0.35
"""The share of a background edge that a shaking mast or a bent tone curve may leave behind."""
_FAINTEST_EDGE = 4.5
"""Grey levels a pixel. It matters only where compression has removed the noise."""
_UNREST_SHARE = 0.7
_PREVIEW_PIXELS = 2**25
_SPECK = 8
_MOST_PARTS = 1000


class Picture:
    """A frame, made ready to be compared."""

    def __init__(self, grey: Array) -> None:
        self.smooth: Array = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
        self.sketch = Sketch(self.smooth)
        # Stretching a narrow range leaves steps that are not edges.
        levels = np.flatnonzero(np.bincount(grey[::7, ::7].ravel()))
        self.step = min(median(levels[1:] - levels[:-1]), 12) if len(levels) > 8 else 1


@dataclass(eq=False)
class Comparison:
    """A picture against its background."""

    picture: Picture
    expected: Array
    """The background at the picture's gain and offset."""
    difference: Array
    change: Array
    """The gradient of the difference."""
    saliency: Array
    threshold: Array
    floor: float
    """The threshold where the background is flat and still."""
    faded: int
    """How many pixels of the background's edges are missing from the picture."""

    @cached_property
    def contours(self) -> Array:
        return cv2.compare(self.saliency, self.threshold, cv2.CMP_GT)

    @cached_property
    def parts(self) -> Array:
        """(N, 4) corners of the largest connected contours, with gaps closed and specks dropped."""
        closed = cv2.morphologyEx(self.contours, cv2.MORPH_CLOSE, None)
        outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rectangles = map(cv2.boundingRect, outlines)
        found = [(x, y, x + w, y + h) for x, y, w, h in rectangles if w * h > _SPECK]
        if len(found) > _MOST_PARTS:
            found = sorted(found, key=lambda r: (r[0] - r[2]) * (r[3] - r[1]))[:_MOST_PARTS]
        return np.array(found, np.intp).reshape(-1, 4)

    def lay_ghosts(self) -> None:
        """Take the picture for the background wherever that has a ghost."""
        if self.faded > _SPECK:
            mask = ghosts(self.difference, self.change, self.saliency, self.floor)
            np.copyto(self.expected, self.picture.smooth, where=mask)
            self.difference = np.where(mask, np.float32(0), self.difference)


class Scene:
    """One view's background."""

    def __init__(self, background: Array, frames: int = 1) -> None:
        self.heights = Heights(len(background))
        self._frames = frames
        self._unrest = np.zeros_like(background)
        self._waited = np.zeros_like(background)
        self._keep(background)

    def _keep(self, background: Array) -> None:
        self.background, self.sketch = background, Sketch(background)

    @classmethod
    def behind(cls, shots: Sequence[tuple[Picture, Exposure]], sensitivity: float) -> "Scene":
        """From pictures with people in them, wherever at least one shows the ground."""
        levelled = [(picture.smooth - offset) / gain for picture, (gain, offset) in shots]
        scene = cls(_median_of(levelled), len(shots))
        for picture, _ in shots:
            if compared := scene.compare(picture, sensitivity):
                compared.lay_ghosts()
                scene._keep(compared.expected)
        changes = [c.change for p, _ in shots if (c := scene.compare(p, sensitivity))]
        if len(changes) >= 5:
            # The lower quartile is blind to someone who is there most of the time.
            quartile = np.sort(changes, axis=0)[len(changes) // 4]
            scene._unrest = np.minimum(1.5 * cv2.blur(quartile, (3, 3)), 3 * median(quartile))
        return scene

    def compare(self, picture: Picture, sensitivity: float) -> Comparison | None:
        """None if the picture is of another scene."""
        from pitviper_plugins.candidates._saliency import contour_saliency

        fitted = exposure(self.sketch, picture.sketch)
        if fitted is None:
            return None
        expected = cv2.addWeighted(self.background, fitted.gain, self.background, 0, fitted.offset)
        difference = picture.smooth - np.clip(expected, 0, 255)
        stride = max(int((difference.size / 2000) ** 0.5), 1)
        sample = np.abs(difference[::stride, 2::stride] - difference[::stride, :-2:stride])
        # For white noise this is the median length of the gradient.
        noise = 0.87 * median(sample)
        floor = max(sensitivity * noise, _FAINTEST_EDGE, picture.step)
        change, saliency, threshold = np.zeros((3, *difference.shape), np.float32)
        times = sensitivity * _UNREST_SHARE * fitted.gain
        faded = contour_saliency(
            picture.smooth,
            difference,
            self._unrest,
            floor,
            times,
            _SLIP,
            change,
            saliency,
            threshold,
        )
        return Comparison(picture, expected, difference, change, saliency, threshold, floor, faded)

    def learn(
        self, seen: Comparison, people: Boxes, rate: float, ageing: tuple[float, float]
    ) -> None:
        """Move towards the picture, except under people and other things that have come.

        `ageing` is the share of its time that each of those two uses up in this frame.
        """
        from pitviper_plugins.candidates._saliency import blend

        seen.lay_ghosts()
        ages = np.zeros_like(self.background)
        for spot in seen.parts:
            ages[slices(spot, 2)] = ageing[1]
        for box in people:
            ages[slices(box, 2 + (box[3] - box[1]) / 8)] = ageing[0]
        self._frames += 1
        planes = (self._unrest, self._waited, seen.difference, seen.change, seen.threshold, ages)
        flat = (plane.reshape(-1) for plane in (seen.expected, *planes))
        blend(*flat, max(rate, 1 / self._frames), rate)  # type: ignore[call-arg]
        self._keep(seen.expected)

    def hurry(self) -> None:
        """Learn as fast as at the start."""
        self._frames = 1


def scenes_in(frames: Sequence[Frame]) -> list[list[tuple[Picture, Exposure]]]:
    """The frames, sorted by the view that they show."""
    scenes: list[list[tuple[Picture, Exposure]]] = []
    largest = max((frame.height * frame.width for frame in frames), default=1)
    for frame in spread(frames, max(_PREVIEW_PIXELS // largest, 3)):
        if frame.frozen or min(frame.height, frame.width) < SMALLEST_SIDE:
            continue
        picture = Picture(frame.grey)
        for shots in scenes:
            if fitted := exposure(shots[0][0].sketch, picture.sketch):
                shots.append((picture, fitted))
                break
        else:
            scenes.append([(picture, Exposure(1, 0))])
    return scenes


def slices(corners: Array, margin: float = 0) -> tuple[slice, slice]:
    x1, y1, x2, y2 = corners.tolist()
    return (
        slice(max(int(y1 - margin), 0), max(int(y2 + margin), 0)),
        slice(max(int(x1 - margin), 0), max(int(x2 + margin), 0)),
    )


def _median_of(planes: Sequence[Array]) -> Array:
    stack = np.stack(planes, axis=-1)
    stack.sort(axis=-1)
    return np.ascontiguousarray(stack[..., len(planes) // 2])
