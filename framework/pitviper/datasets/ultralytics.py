"""The images and label files of one split of a data.yaml, found as Ultralytics finds them."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pitviper.datasets import names, yolo
from pitviper.datasets.description import Description
from pitviper.datasets.labels import MAX_WHOLE_BYTES, rows
from pitviper.datasets.layout import Layout, walk
from pitviper.datasets.splits import absent_split, several_splits
from pitviper.errors import PitviperError
from pitviper.imaging.reading import is_image
from pitviper.multiband.file_names import band_in, without_band
from pitviper.utils.grouping import grouped

_BAND_LEVELS = 3
"""How far above an image the folder that names its band may be."""


def places(description: Description, path: Path, split: str | None) -> list[Path]:
    """The folders and lists of a split, which need not be named if there is only one."""
    splits = description.splits
    if split is None and len({tuple(entries) for entries in splits.values()}) > 1:
        raise several_splits(path, splits)
    if (split := split or next(iter(splits))) not in splits:
        raise absent_split(path, split, splits)
    found = []
    for entry in splits[split]:
        if not (place := description.locate(entry)):
            inside = f" in {description.base}" if description.base else ""
            raise PitviperError(f"{description.file}: `{split}`: there is no {entry}{inside}.")
        found.append(place)
    return found


def layout(description: Description, place: Path) -> Layout | None:
    """None if its images have no YOLO labels."""
    images = list(dict.fromkeys(_images(description, place)))
    if not images:
        raise PitviperError(f"{description.file}: there are no images in {place}.")
    if not (labels := list(dict.fromkeys(filter(Path.is_file, map(_label_file, images))))):
        return None
    images = list(dict.fromkeys([*images, *_partners(images)]))
    folders = {file.parent for file in (*images, *labels)}
    root = Path(os.path.commonpath(folders))
    root = description.file.parent if root.is_relative_to(description.file.parent) else root
    return Layout(root, images, labels, partial(yolo.read, classes=description.classes), [])


def _images(description: Description, place: Path) -> Iterator[Path]:
    if place.is_dir():
        yield from sorted(filter(is_image, walk(place)))
    elif is_image(place):
        yield place
    else:
        beside = description._replace(file=place, base="")
        for line_place, line in rows(place, MAX_WHOLE_BYTES):
            if not (image := beside.locate(line) or description.locate(line)):
                raise PitviperError(f"{line_place}: there is no image {line[:100]!r}.")
            yield image


def _label_file(image: Path) -> Path:
    """In labels/ in place of the last images/, or else beside the image."""
    beside = image.with_suffix(".txt")
    above = next((folder for folder in image.parents if folder.name == "images"), None)
    apart = above and above.with_name("labels") / beside.relative_to(above)
    return apart if apart and apart.is_file() else beside


def _partners(images: list[Path]) -> Iterator[Path]:
    """The same frames in another band's folder, as thermal/val is to images/val."""
    for folder, group in grouped(images, lambda image: image.parent).items():
        wanted = {without_band(image.name) for image in group}
        for above in (folder, *folder.parents)[:_BAND_LEVELS]:
            for other in above.parent.iterdir() if names.is_structural(above.name) else ():
                mirror = other / folder.relative_to(above)
                if band_in(other.name) and names.is_structural(other.name) and mirror.is_dir():
                    files = filter(is_image, sorted(mirror.iterdir()))
                    yield from (file for file in files if without_band(file.name) in wanted)
