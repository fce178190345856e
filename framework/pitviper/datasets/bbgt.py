"""bbGt labels, as KAIST and Caltech have them: a text file for each frame."""

import re
from collections.abc import Sequence
from pathlib import Path

from pitviper.datasets.labels import (
    Label,
    LabelledFrame,
    Labelling,
    corners,
    numbers,
    occlusion_level,
    rows,
)
from pitviper.errors import PitviperError

_HEADER_OR_ROW = re.compile(rb"bbGt version|^[A-Za-z]\S*( +[-\d.]+){9}")
_IGNORE_COLUMN = 9


def recognises(file: Path) -> bool:
    with file.open("rb") as opened:
        return bool(_HEADER_OR_ROW.search(opened.read(200)))


def read(files: Sequence[Path], root: Path) -> Labelling:
    frames = [
        LabelledFrame(
            file,
            file.relative_to(root).with_suffix("").parts,
            [_label(line, place) for place, line in rows(file)],
        )
        for file in files
    ]
    return Labelling(frames, ["person"])


def _label(line: str, place: str) -> Label:
    kind, *texts = line.split()
    if not 9 <= len(texts) <= 11:
        raise PitviperError(
            f"{place}: expected `label x y w h occluded vx vy vw vh ignore angle`, "
            f"not {line[:60]!r}."
        )
    values = numbers(texts, place)
    flagged = any(values[_IGNORE_COLUMN : _IGNORE_COLUMN + 1])
    return Label(kind, corners(values[:4], place), flagged, _occlusion(values))


def _occlusion(values: list[float]) -> int:
    """KAIST gives the level. Caltech gives a flag and the part that is visible."""
    whole, level, visible = values[:4], values[4], values[5:9]
    if not level or not any(visible):
        return min(max(round(level), 0), 2)
    if visible == whole:
        return 2
    return max(1, occlusion_level(visible[2] * visible[3] / (whole[2] * whole[3] or 1)))
