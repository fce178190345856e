"""What every label format comes down to."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pitviper.errors import PitviperError
from pitviper.utils.files import read_text

MAX_LABEL_BYTES = 2**24
"""For a file that labels one frame or one sequence."""
MAX_WHOLE_BYTES = 2**29
"""For a file that covers a whole data set."""
MAX_COORDINATE = 10**7

_MIN_VISIBLE = 0.65
_PERSON = {"person", "persons", "pedestrian", "pedestrians", "human", "humans"}
_DOUBTFUL = {"people", "person?", "person?a", "person-fa", "cyclist", "crowd", "ignore"}
_DONT_CARE = re.compile(r"don['’]?t[ _-]?care|ignored[ _-]?regions?")


class Label(NamedTuple):
    kind: str
    """The name of its class."""
    box: Sequence[float]
    """Corners, in pixels or, in a frame that is `relative`, as shares of the frame."""
    flagged: bool = False
    occlusion: int | None = None


@dataclass
class LabelledFrame:
    file: Path
    """The label file."""
    parts: tuple[str, ...]
    """The image's path, as far as the labels tell."""
    labels: list[Label] = field(default_factory=list)
    size: tuple[int, int] | None = None
    id: int | str | None = None
    relative: bool = False


class Labelling(NamedTuple):
    frames: list[LabelledFrame]
    classes: Collection[str] = ()
    """The classes that it declares, whether or not a box has them."""
    lists_frames: bool = True
    """It has an entry for each frame, even an empty one, so other images are not part of it."""
    categories: Collection[tuple[int | str, str]] = ()
    """The ids by which a file of results names the classes."""


def sort_classes(labelling: Labelling, path: Path) -> tuple[set[str], set[str]]:
    """The classes that are people to find, and those that mark regions to ignore."""
    used = {label.kind for frame in labelling.frames for label in frame.labels}
    plain = {kind: kind.strip(" _").casefold() for kind in {*labelling.classes, *used}}
    # Beside a class for one person, "people" is a crowd; alone, it is the person class.
    people = {kind for kind, name in plain.items() if name in _PERSON}
    people = people or {kind for kind, name in plain.items() if name == "people"}
    if not people and used:
        if len(used) > 1 or not all(kind.isdecimal() for kind in used):
            raise PitviperError(
                f"{path}: no class is called person, pedestrian, human or people; the classes are "
                f"{', '.join(sorted(plain)[:20])}. Rename the one that holds the people."
            )
        people = used
    doubtful = {k for k, name in plain.items() if name in _DOUBTFUL or _DONT_CARE.fullmatch(name)}
    return people, doubtful - people


def numbers(texts: Iterable[object], place: str) -> list[float]:
    values = []
    for text in texts:
        try:
            value = float(text) if isinstance(text, str | int | float) else math.nan
        except (ValueError, OverflowError):
            value = math.nan
        if not abs(value) <= MAX_COORDINATE:
            raise PitviperError(
                f"{place}: expected a number, with a decimal point and up to {MAX_COORDINATE:,}, "
                f"not {str(text)[:40]!r}."
            )
        values.append(value)
    return values


def corners(xywh: Sequence[float], place: str) -> list[float]:
    x, y, width, height = xywh
    if min(width, height) < 0:
        raise PitviperError(f"{place}: a box has a negative size, {width:g} x {height:g}.")
    return [x, y, x + width, y + height]


def occlusion_level(visible: float) -> int:
    """Caltech's levels, from the share of a person that is in view."""
    return 0 if visible >= 1 else 1 if visible >= _MIN_VISIBLE else 2


def rows(file: Path, max_bytes: int = MAX_LABEL_BYTES) -> Iterator[tuple[str, str]]:
    return rows_in(read_text(file, max_bytes), file)


def rows_in(text: str, file: Path) -> Iterator[tuple[str, str]]:
    """The lines that are neither blank nor comments, each after its place for a message."""
    for number, line in enumerate(text.split("\n"), 1):
        if (row := line.strip()) and row[0] not in "%#":
            yield f"{file}, line {number}", row
