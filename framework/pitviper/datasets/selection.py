"""Choosing the samples that a detector can be trained or scored on."""

from collections.abc import Collection, Iterable
from pathlib import Path

from pitviper.errors import PitviperError
from pitviper.imaging.reading import image_size
from pitviper.sample import Sample
from pitviper.types import BANDS, Band


def paired(samples: Iterable[Sample]) -> list[Sample]:
    """Those that have an image from each camera."""
    return [s for s in samples if len({s.images.get(band) for band in BANDS} - {None}) > 1]


def for_bands(samples: Iterable[Sample], bands: Collection[Band]) -> list[Sample]:
    """Those that a detector of these bands has something to read in."""
    usable = [sample for sample in samples if any(band in sample.images for band in bands)]
    for sample in usable:
        thermal, visible = (sample.images.get(band) for band in BANDS)
        if len(bands) > 1 and thermal == visible:
            raise PitviperError(
                f"{thermal}: nothing says which band this image is, and the detector reads two. "
                "Put the images in folders called thermal and visible."
            )
        foreign = "thermal" not in bands and thermal not in (None, visible)
        if foreign and isinstance(visible, Path) and sample.size not in (None, image_size(visible)):
            raise PitviperError(
                f"{visible}: the labels are in the pixels of its thermal partner, whose size "
                "differs. Register the pair first, or label the visible images."
            )
    return usable
