"""What a fixed camera sees when nobody is there, and how a frame differs from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pitviper import Frame, spread
from pitviper.types import Array, Boxes
from pitviper_plugins.candidates._ghosts import ghosts
from pitviper_plugins.candidates._heights import Heights
from pitviper_plugins.candidates._likeness import Exposure, Sketch, exposure, median, recognise

SMALLEST_SIDE = 8
_SLIP = 0.35
"""The share of a background edge that a shaking mast or a bent tone curve may leave behind."""
_FAINTEST_EDGE = 4.5
"""Grey levels a pixel. It matters only where compression has removed the noise."""
_UNREST_SHARE = 0.7
"""Unrest is a pixel's usual change. This puts it on the scale of the frame's median noise."""
_PREVIEW_PIXELS = 2**25
_CLEAR = 1.3
"""A contour counts from this many times the threshold."""
_NEARBY = np.ones((5, 5), np.uint8)
_SPECK = 8
_MAX_PARTS = 1000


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
    gain: float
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
        if len(found) > _MAX_PARTS:
            found = sorted(found, key=lambda r: (r[0] - r[2]) * (r[3] - r[1]))[:_MAX_PARTS]
        return np.array(found, np.intp).reshape(-1, 4)

    def strength(self, box: Iterable[float]) -> float:
        """The highest saliency in a box that is clear of noise, and of a slipped edge nearby."""
        inside = slices(box, 1, 1)
        if not (saliency := self.saliency[inside]).size:
            return 0.0
        steps = cv2.morphologyEx(self.expected[inside], cv2.MORPH_GRADIENT, _NEARBY)
        least = np.maximum(0.8 * _SLIP * steps, _CLEAR * self.threshold[inside])
        return float(saliency.max(where=saliency > least, initial=0))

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
        levelled = [(picture.smooth - offset) / gain for picture, (gain, offset, _) in shots]
        scene = cls(_median_of(levelled), len(shots))
        pictures = [picture for picture, _ in shots]
        for seen in scene.comparisons(pictures, sensitivity):
            seen.lay_ghosts()
            scene._keep(seen.expected)
        changes = [seen.change / seen.gain for seen in scene.comparisons(pictures, sensitivity)]
        if len(changes) >= 5:
            # The lower quartile is blind to passers-by, and not to leaves that never rest.
            quartile = np.sort(changes, axis=0)[len(changes) // 4]
            scene._unrest = 1.8 * cv2.blur(quartile, (5, 5))
        return scene

    def comparisons(self, pictures: Iterable[Picture], sensitivity: float) -> Iterator[Comparison]:
        """Of those pictures that show this scene."""
        for picture in pictures:
            if fitted := exposure(self.sketch, picture.sketch):
                yield self.compare(picture, fitted, sensitivity)

    def compare(self, picture: Picture, fitted: Exposure, sensitivity: float) -> Comparison:
        from pitviper_plugins.candidates._saliency import contour_saliency

        expected = cv2.addWeighted(self.background, fitted.gain, self.background, 0, fitted.offset)
        difference = np.clip(expected, 0, 255)
        np.subtract(picture.smooth, difference, out=difference)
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
        return Comparison(
            picture, fitted.gain, expected, difference, change, saliency, threshold, floor, faded
        )

    def learn(
        self, seen: Comparison, people: Boxes, rate: float, ageing: tuple[float, float]
    ) -> None:
        """Move towards the picture, except under people and other things that have come.

        `ageing` is the share of its time that each of those two uses up in this frame.
        """
        from pitviper_plugins.candidates._saliency import blend

        seen.lay_ghosts()
        ages = np.zeros(self.background.shape, np.float32)
        for spot in seen.parts.tolist():
            ages[slices(spot, 2, 2)] = ageing[1]
        for box in people.tolist():
            margin = 2 + (box[3] - box[1]) / 8
            ages[slices(box, margin, margin)] = ageing[0]
        self._frames += 1
        planes = (self._unrest, self._waited, seen.difference, seen.change, seen.threshold, ages)
        flat = tuple(plane.reshape(-1) for plane in (seen.expected, *planes))
        blend(flat, max(rate, 1 / self._frames), rate, seen.gain, ageing[0])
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
        if match := recognise((shots[0][0].sketch for shots in scenes), picture.sketch):
            scenes[match[0]].append((picture, match[1]))
        else:
            scenes.append([(picture, Exposure(1, 0, 1))])
    return scenes


def slices(corners: Iterable[float], across: float = 0, down: float = 0) -> tuple[slice, slice]:
    """The rows and columns of a box, widened by so much on each side."""
    x1, y1, x2, y2 = corners
    top, left, bottom, right = int(y1 - down), int(x1 - across), int(y2 + down), int(x2 + across)
    return slice(max(top, 0), max(bottom, 0)), slice(max(left, 0), max(right, 0))


def _median_of(planes: Sequence[Array]) -> Array:
    stack = np.stack(planes, axis=-1)
    stack.sort(axis=-1)
    return np.ascontiguousarray(stack[..., len(planes) // 2])
