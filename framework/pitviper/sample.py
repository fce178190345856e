"""A labelled frame. A data set is a sequence of them, each recording's in order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from pitviper.boxes import as_boxes
from pitviper.frame import Frame
from pitviper.imaging.reading import read_image
from pitviper.types import Array, Band, Boxes
from pitviper.utils.grouping import grouped

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Sample:
    """One frame set with its ground truth. Images are read when they are asked for."""

    name: str
    """Unique in its data set."""
    images: Mapping[Band, Path | Callable[[], Array]]
    """Each band's file, or a function that makes the image. Labels may come without images."""
    people: Boxes = field(default_factory=as_boxes)
    ignored: Boxes = field(default_factory=as_boxes)
    """Crowds and doubtful or flagged people: neither people to find nor background."""
    occlusion: Array | None = None
    """For each of `people`, where the labels say: 0 none, 1 partial, 2 heavy."""
    size: tuple[int, int] | None = None
    """Width and height, where the labels say."""
    id: int | str | None = None
    """The image id, where the labels give one."""
    sequence: str = ""
    """The recording that it belongs to."""
    exhaustive: bool = True
    """Everyone in it is labelled, so the rest of it may serve as background."""

    def frame(self, band: Band) -> Frame:
        source = self.images[band]
        image = read_image(source) if isinstance(source, Path) else source()
        return Frame(image, band, name=self.name)

    def frames(self, bands: Iterable[Band]) -> dict[Band, Frame]:
        """Those of `bands` that this sample has."""
        return {band: self.frame(band) for band in bands if band in self.images}


def recordings(samples: Iterable[Sample]) -> list[list[Sample]]:
    """The samples of each sequence, in order."""
    return list(grouped(samples, lambda sample: sample.sequence).values())


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` items, evenly spaced from the first to the last."""
    positions = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(position)] for position in positions]
