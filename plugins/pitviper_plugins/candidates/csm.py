"""Candidates from the contour saliency map: section 2 of Zhao et al. 2015."""

from collections.abc import Sequence
from math import hypot
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pitviper import (
    Adjustable,
    Frame,
    PitviperError,
    Sample,
    State,
    boxes,
    recordings,
    spread,
    stored,
)
from pitviper.types import Array, Band, Boxes
from pitviper_plugins.candidates._background import SMALLEST_SIDE, Comparison, Scene, scenes_in
from pitviper_plugins.candidates._blobs import BODY, SHORTEST, blobs
from pitviper_plugins.candidates._foreground import MAX_SCENES, Foreground, Memory

_MAX_REGIONS = 16
_LARGEST = 10_000
Side = Annotated[float, Field(ge=2, le=_LARGEST)]
Templates = Annotated[tuple[tuple[Side, Side], ...], Field(min_length=1, max_length=_MAX_REGIONS)]

_SAME_SIZE = 1.25
"""Within this factor, the scene's people are taken to be those of the templates."""


class Csm(Foreground):
    """Contour saliency against a fixed camera's background, split at the peaks that heads make.

    It finds people who are colder than the background as well as warmer ones.
    """

    name = "csm"

    templates: Adjustable[Templates | None] = None
    """A box's width and height in each strip of the frame, top first. By default they are learned
    from the labels, and rescaled in a scene whose people are clearly of another size."""
    regions: int = Field(default=2, ge=1, le=_MAX_REGIONS)
    """How many strips to learn a template for."""
    fusion: Adjustable[float] = Field(default=0.5, ge=0, le=2)
    """Boxes are joined if their centres are this close, in diagonals of the template."""
    background: Literal["source", "training"] = "source"
    """`training` is the paper's: the mean of each training sequence, which never changes."""

    _templates: Array
    _body_share: float
    """How much of a label's height the silhouette fills."""
    _means: Array

    def fit(self, samples: Sequence[Sample], band: Band, seed: int) -> None:
        labelled = [sample for sample in samples if len(sample.people)]
        if not labelled:
            raise PitviperError("csm needs at least 1 labelled person to train on, and has 0.")
        labelled = spread(labelled, 500)
        people = np.vstack([sample.people for sample in labelled])
        rows = [s.size[1] if s.size else s.frame(band).height for s in labelled]
        rows_each = np.repeat(rows, [len(sample.people) for sample in labelled])
        strips = (boxes.centres(people)[:, 1] / rows_each * self.regions).astype(int)
        sizes = boxes.sizes(people).clip(2, _LARGEST)
        self._templates = np.array(
            [
                np.median(sizes[(apart := np.abs(strips - strip)) == apart.min()], axis=0)
                for strip in range(self.regions)
            ]
        )
        shares = [body / size[1] for size, body in self._bodies(samples, band)]
        self._body_share = float(np.clip(np.median(shares or [1]), 0.5, 1.2))
        self._means = np.empty((0, SMALLEST_SIDE, SMALLEST_SIDE), np.uint8)
        if self.background == "training":
            self._means = _means(samples, band)
        self.start(())

    @property
    def preview_frames(self) -> int:
        return self.preview if self.background == "source" else 0

    def start(self, preview: Sequence[Frame]) -> None:
        if self.background == "source":
            super().start(preview)
        else:
            self._memory = Memory([Scene(mean.astype(np.float32)) for mean in self._means])

    @property
    def _follows_scene(self) -> bool:
        return self.background == "source" and super()._follows_scene

    def _find(self, seen: Comparison, scene: Scene) -> tuple[Boxes, None]:
        from pitviper_plugins.candidates._projection import split

        sizes = self.templates or self._templates.tolist()
        rows, share = len(seen.saliency), self._body_share

        def template(row: float) -> tuple[float, float]:
            width, height = sizes[min(int(row / rows * len(sizes)), len(sizes) - 1)]
            usual = None if self.templates else scene.heights.at(row)
            scale = usual / (height * share) if usual else 1
            scale = 1 if 1 / _SAME_SIZE < scale < _SAME_SIZE else scale
            return width * scale, height * scale

        def body(row: float) -> float:
            return max(template(row)[1] * share, SHORTEST)

        reach = self.fusion * hypot(*template(rows / 2)) / body(rows / 2)
        found = []
        for blob in blobs(seen, body, reach, scene.heights.strength):
            (left, top), (wider, taller) = blob.origin, blob.scale
            for x, y, length in split(blob.cover, BODY).tolist():
                across, down, tall = left + x * wider, top + y * taller, length * taller
                width, height = template(down)
                height = min(max(tall / share, 0.95 * height), 1.15 * height)
                found.append(
                    (across - width / 2, down - height / 2, across + width / 2, down + height / 2)
                )
        return boxes.as_boxes(found), None

    def state(self) -> State:
        share = np.array([self._body_share])
        return {"templates": self._templates, "body_share": share, "means": self._means}

    def restore(self, state: State) -> None:
        self._templates = stored(state, "templates", np.float64, (self.regions, 2))
        self._body_share = float(stored(state, "body_share", np.float64, (1,))[0])
        self._means = stored(state, "means", np.uint8, (None, None, None))
        sized = ((self._templates >= 2) & (self._templates <= _LARGEST)).all()
        if not sized or not 0.5 <= self._body_share <= 1.2:
            raise PitviperError("its templates are out of range")
        if len(self._means) > MAX_SCENES or min(self._means.shape[1:]) < SMALLEST_SIDE:
            raise PitviperError(f"its backgrounds have the shape {self._means.shape}")
        self.start(())


def _means(samples: Sequence[Sample], band: Band) -> Array:
    """The mean of each view in each sequence, as far as they have the size of the first."""
    means = [
        np.mean([picture.smooth for picture, _ in shots], axis=0)
        for recording in recordings(samples)[:MAX_SCENES]
        for shots in scenes_in([sample.frame(band) for sample in spread(recording, 50)])
    ]
    if not means:
        raise PitviperError(f"csm needs frames of at least {SMALLEST_SIDE} pixels a side.")
    alike = [mean for mean in means if mean.shape == means[0].shape]
    return np.rint(alike[:MAX_SCENES]).astype(np.uint8)
