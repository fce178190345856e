"""What the candidates for a fixed camera share: a background that keeps itself current."""

import logging
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field, PrivateAttr

from pitviper import Adjustable, Candidate, Frame, Regions, Sample, boxes, recordings, spread
from pitviper.types import Array, Band, Boxes, Scores
from pitviper_plugins.candidates._background import (
    SMALLEST_SIDE,
    Comparison,
    Picture,
    Scene,
    scenes_in,
)
from pitviper_plugins.candidates._blobs import cut, lone_people
from pitviper_plugins.candidates._likeness import recognise

log = logging.getLogger(__name__)

MAX_SCENES = 16
_SCENE_PIXELS = 2**24
"""Views other than the current one are remembered while they fit in this."""
_SECONDS_A_FRAME = 1 / 30
"""Where frames have no time."""
_LONGEST_STEP = 10.0
_BRIEF = 5.0
"""Seconds until something that is not shaped like a person becomes background."""
_SURVEY_EVERY = 15
_MAX_MEASURED = 200


class Memory:
    """What one recording has shown so far."""

    def __init__(self, scenes: list[Scene]) -> None:
        self.scenes = scenes
        """The last one seen comes first."""
        self.frames = 0
        self.time: float | None = None
        self.was_frozen = False

    def seconds_until(self, frame: Frame) -> float:
        before, self.time = self.time, frame.time
        if before is None or frame.time is None or not frame.time > before:
            return _SECONDS_A_FRAME
        return min(frame.time - before, _LONGEST_STEP)


class Foreground(Candidate):
    """Finds people in what differs from the background."""

    sequential = True

    threshold: Adjustable[float] = Field(default=3.5, ge=1, le=100)
    """A contour is this many times stronger than the frame's median noise."""
    preview: Adjustable[int] = Field(default=25, ge=0, le=200)
    """Frames of a recording, spread over it, that the first background is made from."""
    learning_rate: Adjustable[float] = Field(default=0.03, ge=0, le=1)
    """The share of each frame that goes into the background, where nobody is."""
    patience: Adjustable[float] = Field(default=300, ge=_BRIEF, le=10**5)
    """Seconds that someone may stand still before they become background. Frames without a time
    count as a thirtieth of a second."""

    _memory: Memory = PrivateAttr(default_factory=lambda: Memory([]))

    @abstractmethod
    def _find(self, seen: Comparison, scene: Scene) -> tuple[Boxes, Scores | None]:
        """The people in one frame."""

    @property
    def preview_frames(self) -> int:
        return self.preview

    def start(self, preview: Sequence[Frame]) -> None:
        if len(preview) == 1 and self.preview > 1:
            log.warning(
                f"{self.name} compares the frames of a fixed camera, and finds nobody in just one."
            )
        scenes = []
        for shots in sorted(scenes_in(preview), key=len, reverse=True)[:MAX_SCENES]:
            scenes.append(scene := Scene.behind(shots, self.threshold))
            for seen in scene.comparisons((picture for picture, _ in shots), self.threshold):
                scene.heights.add(list(lone_people(seen)))
        self._memory = Memory(scenes)

    def propose(self, frame: Frame) -> Regions:
        memory = self._memory
        seconds = memory.seconds_until(frame)
        seen = self._compare(frame)
        if seen is None:
            nothing = np.zeros((frame.height, frame.width), np.float32)
            return Regions(frame, (), np.empty(0) if self.scored else None, {"saliency": nothing})
        scene = memory.scenes[0]
        memory.frames += 1
        if not scene.heights.settled or (memory.frames % _SURVEY_EVERY == 0 and not frame.frozen):
            scene.heights.add(list(lone_people(seen)))
        people, scores = self._find(seen, scene)
        maps = {"saliency": seen.saliency, "contours": seen.contours, "difference": seen.difference}
        if not frame.frozen and self._follows_scene:
            if memory.was_frozen:
                scene.hurry()
            ageing = (seconds / self.patience, seconds / _BRIEF)
            scene.learn(
                seen, people if scores is None else people[scores > 0], self.learning_rate, ageing
            )
        memory.was_frozen = frame.frozen
        return Regions(frame, people, scores, maps)

    @property
    def _follows_scene(self) -> bool:
        return self.learning_rate > 0

    def _compare(self, frame: Frame) -> Comparison | None:
        """Against the view that the frame shows, which moves to the front. None if it is new."""
        if min(frame.height, frame.width) < SMALLEST_SIDE:
            return None
        picture, scenes = Picture(frame.grey), self._memory.scenes
        if match := recognise((scene.sketch for scene in scenes), picture.sketch):
            scenes.insert(0, scenes.pop(match[0]))
            return scenes[0].compare(picture, match[1], self.threshold)
        if not frame.frozen:
            scenes.insert(0, Scene(picture.smooth))
            del scenes[min(2 + _SCENE_PIXELS // picture.smooth.size, MAX_SCENES) :]
        return None

    def _bodies(self, samples: Sequence[Sample], band: Band) -> Iterator[tuple[Array, float]]:
        """The label's width and height, and the silhouette's height, of people who stand apart."""
        for recording in recordings(samples):
            shown = [sample.frame(band) for sample in spread(recording, max(self.preview, 3))]
            self._memory = Memory([Scene.behind(s, self.threshold) for s in scenes_in(shown)])
            for sample in spread(recording, _MAX_MEASURED):
                if not len(sample.people) or not (seen := self._compare(sample.frame(band))):
                    continue
                people = boxes.clip(sample.people, *seen.saliency.shape[::-1])
                apart = (boxes.overlaps(people, people) > 0).sum(axis=1) == 1
                for box in people[apart & (boxes.sizes(people) >= 2).all(axis=1)]:
                    if (blob := cut(seen, box.tolist(), box[3] - box[1])) and (
                        height := blob.body()[1]
                    ):
                        yield box[2:] - box[:2], height
        self._memory = Memory([])
