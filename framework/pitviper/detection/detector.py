"""What `pitviper.load` returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.frame import Frame, Frames
from pitviper.imaging.reading import read_image
from pitviper.recipes import Recipe, model_file
from pitviper.types import Array, Band

Image: TypeAlias = ArrayLike | Frame | str | Path
Preview: TypeAlias = Callable[[Band, int], Sequence[Frame]]
"""Gives up to so many frames of a band, to show what a recording looks like."""


def no_preview(band: Band, count: int) -> Sequence[Frame]:
    return ()


class Session(ABC):
    """A detector at work on one stream, with all that it remembers of it."""

    sequential: bool
    """Whether `detect` too needs the frames in order, one call at a time."""

    def update(self, frames: Frames) -> Frames:
        """Note the next frame set. Call it in order, and give what it returns to `detect`."""
        return frames

    @abstractmethod
    def detect(
        self, frames: Frames, min_score: float | None, pictures: dict[str, Array] | None = None
    ) -> tuple[Frames, Detections]:
        """The frames in the pixels that the boxes are in, and the people.

        With no `min_score`, the recipe's applies. What each stage saw is added to `pictures`.
        """


class Detector(ABC):
    """A recipe with its weights. Any number of streams share one, each in a `session`."""

    recipe: Recipe
    trained_on: Sequence[model_file.TrainingSet] = ()
    _session: Session | None = None
    """The stream of the images given to `detect`. No other stream, and no copy, sees it."""

    @property
    @abstractmethod
    def bands(self) -> tuple[Band, ...]:
        """The bands that it reads, thermal first."""

    @property
    @abstractmethod
    def sequential(self) -> bool:
        """Whether its sessions remember earlier frames, and so need them in order."""

    @abstractmethod
    def session(self, preview: Preview = no_preview) -> Session:
        """Begin a stream."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """All that it has learned, for the model file."""

    def start(self, preview: Preview = no_preview) -> None:
        """Make `detect` begin another recording."""
        self._session = self.session(preview)

    def threshold(self, min_score: float | None = None) -> float:
        """`min_score`, or else the recipe's."""
        return self.recipe.settings.min_score if min_score is None else min_score

    def detect(
        self,
        image: Image | None = None,
        *,
        thermal: Image | None = None,
        visible: Image | None = None,
        min_score: float | None = None,
    ) -> Detections:
        """The people in one image, or in a pair, best first. Colour is RGB.

        `image` stands for the detector's first band.
        """
        given: dict[Band, Image | None] = {"thermal": thermal, "visible": visible}
        if image is not None:
            if given[self.bands[0]] is not None:
                raise PitviperError(f"The {self.bands[0]} image is given twice.")
            given[self.bands[0]] = image
        frames = {band: _frame(item, band) for band, item in given.items() if item is not None}
        self.check_bands(list(frames))
        session = self._session = self._session or self.session()
        return session.detect(session.update(frames), min_score)[1]

    def check_bands(self, given: Sequence[Band]) -> None:
        """Refuse input that would be left unread."""
        if not given or set(given) - set(self.bands):
            raise PitviperError(
                f"{self.recipe.name} reads {' and '.join(self.bands)} images, and was given "
                f"{' and '.join(given) or 'no'} ones."
            )

    def save(self, path: str | Path) -> None:
        """Write a model file, which `pitviper.load` opens."""
        header = model_file.Header(
            format=model_file.FORMAT,
            recipe=portable(self.recipe.data()),
            packages=dict(self.recipe.packages),
            trained_on=list(self.trained_on),
        )
        model_file.write(Path(path), header, self.arrays())


def _frame(image: Image, band: Band) -> Frame:
    if isinstance(image, Frame):
        if image.band != band:
            raise PitviperError(f"A {image.band} frame was given as the {band} one.")
        return image
    return Frame(read_image(image) if isinstance(image, str | Path) else np.asarray(image), band)


def portable(recipe: dict[str, Any]) -> dict[str, Any]:
    """Without its sensors and sinks, whose addresses may hold passwords, and its earlier model."""
    kept = {key: value for key, value in recipe.items() if key not in ("sensors", "sinks", "model")}
    if "detectors" in kept:
        kept["detectors"] = {name: portable(data) for name, data in kept["detectors"].items()}
    return kept
