"""YOLO labels: a text file for each image, and a list of class names."""

import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from pitviper.datasets import description
from pitviper.datasets.description import Classes
from pitviper.datasets.labels import (
    Label,
    LabelledFrame,
    Labelling,
    corners,
    numbers,
    rows,
)
from pitviper.errors import PitviperError
from pitviper.utils.grouping import grouped

_NAME_LISTS = ("classes.txt", "*.names", "_darknet.labels", "labels.txt")
_LARGEST_SHARE = 2
"""A box may reach past the edge, but larger values than this are pixels."""


def read(files: Sequence[Path], root: Path, classes: Classes | None = None) -> Labelling:
    frames: list[LabelledFrame] = []
    declared: set[str] = set()
    listed_in = cache(partial(_listed_in, root=root))
    for folder, group in grouped(files, lambda file: file.parent).items():
        nearest_first = [f for f in (folder, *folder.parents) if f.is_relative_to(root.parent)]
        names, keypoints = classes or next(filter(None, map(listed_in, nearest_first)), Classes({}))
        declared.update(names.values())
        for file in group:
            labels = [_label(line, place, names, keypoints) for place, line in rows(file)]
            parts = file.relative_to(root).with_suffix("").parts
            frames.append(LabelledFrame(file, parts, labels, relative=True))
    return Labelling(frames, declared, lists_frames=False)


def _label(line: str, place: str, names: dict[int, str], keypoints: bool) -> Label:
    index, *values = numbers(line.split(), place)
    if index and not names:
        raise PitviperError(
            f"{place}: it has class {index:g}, and nothing says which is the person. "
            "Put a classes.txt beside the labels, with one name a line."
        )
    if names and index not in names:
        raise PitviperError(f"{place}: class {index:g} is not in the list of class names.")
    values = values[:4] if keypoints else values
    if len(values) == 4:
        x, y, width, height = values
        box = corners([x - width / 2, y - height / 2, width, height], place)
    elif len(values) >= 6 and len(values) % 2 == 0:  # an outline
        box = [min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])]
    else:
        raise PitviperError(f"{place}: expected `class x y width height`, not {line[:60]!r}.")
    if max(map(abs, values)) > _LARGEST_SHARE:
        raise PitviperError(
            f"{place}: these look like pixel values. YOLO labels give a box's centre and size as "
            "shares of the image, from 0 to 1: divide them by its width and height."
        )
    return Label(names.get(int(index), "person"), box)


def _listed_in(folder: Path, root: Path) -> Classes | None:
    described = description.found_in(folder, any_name=folder.is_relative_to(root))
    if described and described.classes:
        return described.classes
    for file in _files(folder, _NAME_LISTS):
        return Classes(dict(_named(at, line) for at, (_, line) in enumerate(rows(file))))
    return None


def _files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    found = (file for pattern in patterns for file in sorted(folder.glob(pattern)))
    return [file for file in found if file.is_file() and not file.name.startswith(".")]


def _named(position: int, line: str) -> tuple[int, str]:
    numbered = re.fullmatch(r"(\d{1,6}):?\s+(.+)", line)
    return (int(numbered[1]), numbered[2]) if numbered else (position, line)
