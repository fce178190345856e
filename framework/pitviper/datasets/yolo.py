"""YOLO labels: a text file for each image, and a list of class names."""

import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

import yaml

from pitviper.datasets.labels import (
    MAX_LABEL_BYTES,
    Label,
    LabelledFrame,
    Labelling,
    corners,
    numbers,
    rows,
)
from pitviper.errors import PitviperError
from pitviper.utils.files import read_text
from pitviper.utils.grouping import grouped

_NAME_LISTS = ("classes.txt", "*.names", "_darknet.labels", "labels.txt")
_INDEX = re.compile(r"(\d{1,6})")
_LARGEST_SHARE = 2
"""A box may reach past the edge, but larger values than this are pixels."""

_Classes: TypeAlias = tuple[dict[int, str], bool]
"""The names, and whether keypoints follow each box."""


def read(files: Sequence[Path], root: Path) -> Labelling:
    frames: list[LabelledFrame] = []
    classes: set[str] = set()
    listed_in = cache(partial(_listed_in, root=root))
    for folder, group in grouped(files, lambda file: file.parent).items():
        nearest_first = [f for f in (folder, *folder.parents) if f.is_relative_to(root.parent)]
        names, keypoints = next(filter(None, map(listed_in, nearest_first)), ({}, False))
        classes.update(names.values())
        for file in group:
            labels = [_label(line, place, names, keypoints) for place, line in rows(file)]
            parts = file.relative_to(root).with_suffix("").parts
            frames.append(LabelledFrame(file, parts, labels, relative=True))
    return Labelling(frames, classes, lists_frames=False)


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


def _listed_in(folder: Path, root: Path) -> _Classes | None:
    inside = folder.is_relative_to(root)
    for file in _files(folder, ("data.yaml", "*.yaml", "*.yml") if inside else ("data.yaml",)):
        if found := _described(file):
            return found
    for file in _files(folder, _NAME_LISTS):
        return dict(_named(at, line) for at, (_, line) in enumerate(rows(file))), False
    return None


def _files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    found = (file for pattern in patterns for file in sorted(folder.glob(pattern)))
    return [file for file in found if file.is_file() and not file.name.startswith(".")]


def _named(position: int, line: str) -> tuple[int, str]:
    numbered = re.fullmatch(rf"{_INDEX.pattern}:?\s+(.+)", line)
    return (int(numbered[1]), numbered[2]) if numbered else (position, line)


def _described(file: Path) -> _Classes | None:
    try:
        description = yaml.load(read_text(file, MAX_LABEL_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise PitviperError(f"{file}: not valid YAML: {error}") from error
    if not isinstance(description, dict) or "names" not in description:
        return None
    names = description["names"]
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        _INDEX.fullmatch(index) and isinstance(name, str) for index, name in names.items()
    ):
        raise PitviperError(f"{file}: `names` must list the class names, or map numbers to them.")
    return {int(index): name for index, name in names.items()}, "kpt_shape" in description
