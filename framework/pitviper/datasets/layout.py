"""Finding a data set's files, and which format its labels have."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from pitviper.datasets import bbgt, coco, names, osu, voc, yolo
from pitviper.datasets.labels import MAX_WHOLE_BYTES, Labelling
from pitviper.errors import PitviperError
from pitviper.imaging.reading import is_image
from pitviper.multiband.file_names import without_band
from pitviper.utils.files import read_text
from pitviper.utils.grouping import grouped

MAX_DEPTH = 8
MAX_FILES = 1_000_000
_MAX_CLIMB = 4
_LABEL_SUFFIXES = (".txt", ".xml", ".json")
_SKIPPED_FOLDERS = ("__macosx", "analyticsdata", "annotatedimages", "annotated_thermal_8_bit")
_NOT_LABELS = re.compile(
    r"(classes|labels)\.txt|(readme|licen[cs]e|terms)\b.*|(captions|person_keypoints)_.*\.json",
    re.I,
)

Reader: TypeAlias = Callable[[Sequence[Path], Path], Labelling]


class Layout(NamedTuple):
    root: Path
    images: list[Path]
    label_files: list[Path]
    read: Reader
    frame_lists: list[Path]
    """Text files that list the frames of a split."""


def discover(path: Path) -> Layout | None:
    """What is at the path, with whatever it lacks, images or labels, taken from around it."""
    if path.is_file() and path.suffix.lower() not in _LABEL_SUFFIXES:
        return None
    first = None
    for root in _roots(path):
        if layout := _survey(root, path):
            if layout.images:
                return layout
            first = first or layout
    return first


def _roots(path: Path) -> Iterator[Path]:
    start = path if path.is_dir() else path.parent
    yield start
    for folder in (start, *start.parents)[:_MAX_CLIMB]:
        # Any folder may be called data, so only the one given counts as part of a layout.
        if (
            folder.name
            and names.is_structural(folder.name)
            and (folder == start or folder.name != "data")
        ):
            yield folder.parent
        elif path.is_file():
            return


def _survey(root: Path, path: Path) -> Layout | None:
    files = list(walk(root, _around(path, root)))
    images = [file for file in files if is_image(file)]
    stems = {without_band(image.name) for image in images}
    others = [
        file
        for file in files
        if file.suffix.lower() in _LABEL_SUFFIXES and not _NOT_LABELS.fullmatch(file.name)
    ]
    lists = [
        file
        for file in others
        if file.suffix.lower() == ".txt"
        and names.split_in(file.stem)
        and without_band(file.stem) not in stems
        and (file.parent == root or not names.holds_labels(file.parent.name))
        and not bbgt.recognises(file)
    ]
    others = sorted(set(others) - set(lists))
    found = _format([file for file in others if file.is_relative_to(path)], root, stems)
    if not found and (path.is_dir() or path in lists):
        found = _format(others, root, stems)
    if not found:
        return None
    inside = [image for image in images if image.is_relative_to(path)]
    return Layout(root, inside or images, *found, lists)


def _format(files: Sequence[Path], root: Path, stems: set[str]) -> tuple[list[Path], Reader] | None:
    """The label files of the richest format that is there."""
    by_suffix = grouped(files, lambda file: file.suffix.lower())
    texts = by_suffix.get(".txt", [])

    def of_an_image(file: Path) -> bool:
        # With no images about, the root itself may be the folder of labels.
        folders = file.parent.relative_to(root if stems else root.parent).parts
        return without_band(file.stem) in stems or any(map(names.holds_labels, folders))

    if found := [file for file in texts if file.name.lower() == osu.FILE_NAME]:
        return found, osu.read
    if found := list(filter(coco.recognises, by_suffix.get(".json", []))):
        return found, coco.read
    if found := list(filter(of_an_image, by_suffix.get(".xml", []))):
        return found, voc.read
    folders = grouped(texts, lambda file: file.parent).values()
    if found := [f for group in folders if any(map(bbgt.recognises, group[:20])) for f in group]:
        return found, bbgt.read
    if found := list(filter(of_an_image, texts)):
        return found, yolo.read
    return None


def _around(path: Path, root: Path) -> Callable[[Path], bool]:
    """Tells the folders of `root` that could hold what the path lacks from those that cannot."""
    if path.is_file():
        # One file may lie anywhere, so the search keeps to folders that it could mean.
        mentions = read_text(path, MAX_WHOLE_BYTES)
        return lambda folder: (
            folder.parent == root or names.is_structural(folder.name) or folder.name in mentions
        )
    if path == root:
        return lambda _: True

    def key(folder: Path) -> names.Key:
        return names.folder(folder.relative_to(root).parts).key

    keys = {key(folder) for folder in {path, *(file.parent for file in walk(path))}}
    mirrored = {own[:length] for own in keys for length in range(len(own) + 1)}
    # The images that go with labels/ may be in a folder of any name beside it.
    beside = path.parent == root and names.holds_labels(path.name)
    return lambda folder: (
        folder.is_relative_to(path)
        or key(folder) in mirrored
        or (
            beside
            and key(folder)[1:] in mirrored
            and not names.is_structural(folder.relative_to(root).parts[0])
        )
    )


def walk(root: Path, enters: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    count = 0
    for here, folders, files in os.walk(root, followlinks=True):
        place = Path(here)
        depth = len(place.parts) - len(root.parts)
        real = place.resolve()
        folders[:] = [
            name
            for name in folders
            if depth < MAX_DEPTH
            and enters(place / name)
            and not name.startswith(".")
            and name.lower() not in _SKIPPED_FOLDERS
            and not real.is_relative_to((place / name).resolve())  # a link that loops
        ]
        count += len(files) + len(folders)
        if count > MAX_FILES:
            raise PitviperError(f"{root}: more than {MAX_FILES:,} files. Name one split of it.")
        yield from (place / name for name in files if not name.startswith("."))
