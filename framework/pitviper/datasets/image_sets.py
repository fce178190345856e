"""Grouping a data set's images into image sets: a pair, or one image alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pitviper.datasets import names
from pitviper.multiband.file_names import band_in, pair_by_name
from pitviper.types import BANDS, Band
from pitviper.utils.grouping import grouped


class ImageSet(NamedTuple):
    images: dict[Band, Path]
    """An image of which nothing tells the band stands under both."""
    parts: list[tuple[str, ...]]
    """Each image's path from the root, the thermal one first."""


def image_sets(images: Sequence[Path], root: Path) -> list[ImageSet]:
    parts = {image: image.parts[len(root.parts) :] for image in images}
    around = band_in(root.name) if names.is_structural(root.name) else None
    found = []
    for group in grouped(images, lambda image: names.folder(parts[image][:-1]).key).values():
        said = {image: names.folder(parts[image][:-1]).band for image in group}
        # A word in a longer name tells the band only if other names have the other band's word.
        hinted = {image: said[image] or band_in("/".join(parts[image])) for image in group}
        bands = hinted if set(BANDS) <= set(hinted.values()) else said
        by_band = grouped(group, {i: bands[i] or around for i in group}.__getitem__)
        thermal, visible, plain = (by_band.get(band, []) for band in (*BANDS, None))
        if bool(thermal) != bool(visible):  # images/ beside visible/, or beside thermal/
            named = thermal or visible
            if any(None not in pair for pair in _pairs(named, plain)):
                thermal, visible, plain = thermal or plain, visible or plain, []
        for pair in _pairs(thermal, visible):
            files = {band: file for band, file in zip(BANDS, pair, strict=True) if file}
            found.append(ImageSet(files, [parts[file] for file in files.values()]))
        found += [ImageSet(dict.fromkeys(BANDS, image), [parts[image]]) for image in plain]
    return found


def _pairs(first: Sequence[Path], second: Sequence[Path]) -> list[tuple[Path | None, Path | None]]:
    return [
        (None if one is None else first[one], None if other is None else second[other])
        for one, other in pair_by_name([f.name for f in first], [f.name for f in second])
    ]
