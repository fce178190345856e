"""Joining a data set's labels to its images."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from pitviper.datasets import mot, names
from pitviper.datasets.image_sets import ImageSet, image_sets
from pitviper.datasets.labels import LabelledFrame, Labelling, sort_classes
from pitviper.datasets.layout import Layout, discover
from pitviper.datasets.samples import make_sample
from pitviper.datasets.splits import one_split
from pitviper.errors import PitviperError
from pitviper.imaging.reading import image_size, natural_key
from pitviper.multiband.file_names import band_in
from pitviper.sample import Sample
from pitviper.types import Band
from pitviper.utils.grouping import grouped

log = logging.getLogger(__name__)


def load_dataset(path: str | Path) -> list[Sample]:
    """The labelled frames of a folder, a label file or a list of frames, in natural order.

    `FOLDER/train`, `FOLDER/val` and `FOLDER/test` name a split, even if no such folder exists.
    """
    if sequences := mot.sequences(_absolute(path)):
        return mot.load(_absolute(path), sequences)
    place, asked, whole = _locate(path)
    layout = one_split(whole, place, asked)
    labelling = layout.read(layout.label_files, layout.root)
    classes = sort_classes(labelling, place)
    # Labels are often kept in one place for all splits, of which only one was asked for.
    shared = len(layout.images) < len(whole.images) or (place.is_dir() and place != layout.root)
    own = all(_is_for(file, layout, place, asked) for file in layout.label_files)
    joined = _join(layout, labelling, place, surplus_expected=shared and not own)
    if not joined:
        raise PitviperError(f"{path}: no label in it belongs to any of its images.")
    samples = [_sample(frame, image_set, *classes) for frame, image_set in joined]
    return sorted(samples, key=lambda sample: natural_key(sample.name))


def person_ids(path: str | Path) -> set[int | str]:
    """The category ids that a data set's labels give to people, if its format has any."""
    if mot.sequences(_absolute(path)):
        return set()
    place, asked, whole = _locate(path)
    layout = one_split(whole, place, asked)
    labelling = layout.read(layout.label_files, layout.root)
    people, _ = sort_classes(labelling, place)
    return {number for number, name in labelling.categories if name in people}


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100, as resolving would lose a link's name


def _locate(path: str | Path) -> tuple[Path, str | None, Layout]:
    """The file or folder that is meant, the split asked of it, and all that it holds."""
    place = _absolute(path)
    asked = None if place.exists() else names.SPLITS.get(place.name.lower())
    if asked or (place.is_file() and place.suffix.lower() in (".yaml", ".yml")):
        place = place.parent
    if not place.exists():
        raise PitviperError(f"{path}: there is no such file or folder.")
    if not (layout := discover(place)):
        raise PitviperError(
            f"{path}: found no labels in a known format: YOLO or bbGt (.txt), COCO (.json), "
            "VOC (.xml), MOTChallenge (gt/gt.txt) or OSU (groundTruth.txt)."
        )
    return place, asked, layout


def _is_for(file: Path, layout: Layout, place: Path, asked: str | None) -> bool:
    """Whether a label file belongs to just what was asked for."""
    if asked:
        return names.split_in("/".join(file.relative_to(layout.root).parts)) == asked
    return file.is_relative_to(place) and len(layout.label_files) == 1


def _join(
    layout: Layout, labelling: Labelling, place: Path, surplus_expected: bool
) -> list[tuple[LabelledFrame, ImageSet | None]]:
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
        lambda m: not labelling.lists_frames and names.folder(m.parts[0][:-1]).key in labelled,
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
