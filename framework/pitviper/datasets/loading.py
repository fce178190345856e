"""Joining a data set's labels to its images."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pitviper.datasets import description, mot, names, ultralytics, yolo
from pitviper.datasets.description import absolute
from pitviper.datasets.image_sets import ImageSet, image_sets
from pitviper.datasets.labels import LabelledFrame, Labelling, sort_classes
from pitviper.datasets.layout import Layout, discover
from pitviper.datasets.samples import inside, make_sample
from pitviper.datasets.splits import one_split
from pitviper.errors import PitviperError
from pitviper.imaging.reading import image_size, natural_key
from pitviper.multiband.file_names import band_in
from pitviper.sample import Sample
from pitviper.types import Band
from pitviper.utils.grouping import grouped

log = logging.getLogger(__name__)


def load_dataset(path: str | Path, split: str | None = None) -> list[Sample]:
    """The labelled frames of a folder, a label file, a list of frames or a data.yaml, in order.

    `PATH/train`, `PATH/val` and `PATH/test` name a split, even if no such folder exists. Where the
    path names none, `split` is the one to take of those that a data.yaml describes.
    """
    if sequences := mot.sequences(absolute(path)):
        return mot.load(absolute(path), sequences)
    parts = [(part.place, _samples(part, path)) for part in _parts(path, split)]
    distinct = {
        frozenset(sample.images.values()) or sample: (place, sample)
        for place, samples in parts
        for sample in samples
    }.values()
    samples = [sample for _, sample in distinct]
    if len({sample.name for sample in samples}) < len(samples) and len(parts) > 1:
        common = os.path.commonpath([place for place, _ in parts])
        samples = [inside(place.relative_to(common).as_posix(), s) for place, s in distinct]
    return sorted(samples, key=lambda sample: natural_key(sample.name))


def person_ids(path: str | Path) -> set[int | str]:
    """The category ids that a data set's labels give to people, if its format has any."""
    found: set[int | str] = set()
    for part in () if mot.sequences(absolute(path)) else _parts(path, "val"):
        labelling = part.layout.read(part.layout.label_files, part.layout.root)
        people, _ = sort_classes(labelling, part.place)
        found |= {number for number, name in labelling.categories if name in people}
    return found


class _Part(NamedTuple):
    place: Path
    layout: Layout
    surplus_expected: bool = False
    """Labels are often kept in one place for all splits, of which only one was asked for."""
    listed: bool = False
    """Each of its images belongs to it, with a label file or without."""


def _parts(path: str | Path, split: str | None) -> list[_Part]:
    place = absolute(path)
    asked = None if place.exists() else names.SPLITS.get(place.name.lower())
    place = place.parent if asked else place
    if not place.exists():
        raise PitviperError(f"{path}: there is no such file or folder.")
    if place.is_file() and place.suffix.lower() in description.SUFFIXES:
        described = description.read(place)
        if not described.splits:
            return [_discovered(place.parent, asked, described.classes)]
    else:
        found = description.found_in(place) if place.is_dir() else None
        if not (found and len(found.splits) > 1 and description.leads_somewhere(found)):
            return [_discovered(place, asked, None)]
        if asked and asked not in found.splits:
            return [_discovered(place, asked, found.classes)]
        described = found
    return [
        _Part(each, layout, listed=True)
        if (layout := ultralytics.layout(described, each))
        else _discovered(each, None, described.classes)
        for each in ultralytics.places(described, place, asked or split)
    ]


def _discovered(place: Path, asked: str | None, classes: description.Classes | None) -> _Part:
    if not (whole := discover(place)):
        raise PitviperError(
            f"{place}: found no labels in a known format: YOLO or bbGt (.txt), COCO (.json), "
            "VOC (.xml), MOTChallenge (gt/gt.txt) or OSU (groundTruth.txt)."
        )
    layout = one_split(whole, place, asked)
    if layout.read is yolo.read:
        layout = layout._replace(read=partial(yolo.read, classes=classes))
    shared = len(layout.images) < len(whole.images) or (place.is_dir() and place != layout.root)
    own = all(_is_for(file, layout, place, asked) for file in layout.label_files)
    return _Part(place, layout, shared and not own)


def _samples(part: _Part, path: str | Path) -> list[Sample]:
    labelling = part.layout.read(part.layout.label_files, part.layout.root)
    classes = sort_classes(labelling, part.place)
    if not (joined := _join(part, labelling)):
        raise PitviperError(f"{path}: no label in it belongs to any of its images.")
    return [_sample(frame, image_set, *classes) for frame, image_set in joined]


def _is_for(file: Path, layout: Layout, place: Path, asked: str | None) -> bool:
    """Whether a label file belongs to just what was asked for."""
    if asked:
        return names.split_in("/".join(file.relative_to(layout.root).parts)) == asked
    return file.is_relative_to(place) and len(layout.label_files) == 1


def _join(part: _Part, labelling: Labelling) -> list[tuple[LabelledFrame, ImageSet | None]]:
    place, layout, surplus_expected, listed = part
    found = image_sets(layout.images, layout.root)
    finder = names.Finder(
        (position, names.key_of(parts)) for position, m in enumerate(found) for parts in m.parts
    )
    claims: dict[int | names.Key, list[LabelledFrame]] = {}
    for frame in labelling.frames:
        key = names.key_of(frame.parts)
        fitting = _closest(frame, finder.find(key), found)
        if len(fitting) > 1:
            files = " and ".join("/".join(found[at].parts[0]) for at in fitting[:2])
            raise PitviperError(f"{frame.file}: the labels of {frame.parts[-1]} fit both {files}.")
        if fitting or not surplus_expected:
            claims.setdefault(fitting[0] if fitting else key, []).append(frame)
    joined = [
        _one(frames, found[at] if isinstance(at, int) else None) for at, frames in claims.items()
    ]
    # No label file is how YOLO and VOC tools say that nobody is there, in a labelled folder.
    labelled = {names.folder(m.parts[0][:-1]).key for _, m in joined if m}
    rest = grouped(
        (image_set for position, image_set in enumerate(found) if position not in claims),
        lambda m: (
            listed or (not labelling.lists_frames and names.folder(m.parts[0][:-1]).key in labelled)
        ),
    )
    if empty := rest.get(True, []):
        log.warning(f"{place}: {_some(empty)} no label file, so nobody is taken to be there.")
    if labelled and False in rest and place not in layout.label_files:
        log.warning(f"{place}: {_some(rest[False])} no labels, and will be left out.")
    return joined + [(LabelledFrame(place, image_set.parts[0]), image_set) for image_set in empty]


def _closest(frame: LabelledFrame, fitting: list[int], found: Sequence[ImageSet]) -> list[int]:
    """Tell apart a.jpg from a.png by the labels' word, and camera1/ from camera2/ by its folder."""
    if len(fitting) < 2:
        return fitting
    said = set(names.words("/".join(frame.parts)))

    def in_common(at: int) -> int:
        return len(said.intersection(names.words("/".join(found[at].parts[0]))))

    by_likeness = grouped(fitting, in_common)
    return by_likeness[max(by_likeness)]


def _some(left: Sequence[ImageSet]) -> str:
    first = "/".join(left[0].parts[0])
    return f"{first} has" if len(left) == 1 else f"{first} and {len(left) - 1} more images have"


def _one(
    frames: list[LabelledFrame], image_set: ImageSet | None
) -> tuple[LabelledFrame, ImageSet | None]:
    """Where each band has its own labels, those of the image set's first band count."""
    if len(frames) > 1:
        other = "thermal" if image_set and "thermal" not in image_set.images else "visible"
        frames = [f for f in frames if band_in("/".join(f.parts)) != other] or frames
    if len(frames) > 1:
        raise PitviperError(
            f"{frames[0].parts[-1]} is labelled twice, in {frames[0].file} and in "
            f"{frames[1].file}. Name the one file or folder of labels to use."
        )
    return frames[0], image_set


def _labelled_images(
    frame: LabelledFrame, image_set: ImageSet
) -> tuple[dict[Band, Path], tuple[int, int]]:
    """The images from the one in whose pixels the labels are, and its size."""
    images = list(image_set.images.items())
    for first, (_, image) in enumerate(images):
        if frame.size in (None, size := image_size(image)):
            return dict(images[first:]), size
    raise PitviperError(
        f"{frame.file}: its labels are for an image of {frame.size}, and {image} is {size}."
    )


def _sample(
    frame: LabelledFrame, image_set: ImageSet | None, people: set[str], doubtful: set[str]
) -> Sample:
    parts = image_set.parts[0] if image_set else frame.parts
    images, size = _labelled_images(frame, image_set) if image_set else ({}, frame.size)
    sequence = names.folder(frame.parts[:-1]).shown or names.folder(parts[:-1]).shown
    return make_sample(frame, sequence, parts[-1], images, size, people, doubtful)
