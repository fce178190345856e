"""The OSU thermal pedestrian labels: a groundTruth.txt for each sequence."""

import re
from collections.abc import Sequence
from pathlib import Path

from pitviper.datasets.labels import Label, LabelledFrame, Labelling, corners, numbers, rows
from pitviper.errors import PitviperError

FILE_NAME = "groundtruth.txt"
_ROW = re.compile(r"(?P<name>.+?\.[A-Za-z]{3,4})\s+(?P<count>\d{1,6})(?![\d.])(?P<boxes>.*)")


def read(files: Sequence[Path], root: Path) -> Labelling:
    return Labelling([frame for file in files for frame in _sequence(file, root)], ["person"])


def _sequence(file: Path, root: Path) -> list[LabelledFrame]:
    lines = list(rows(file))
    promised = None
    if lines and lines[0][1].isdecimal():
        promised = numbers([lines[0][1]], lines.pop(0)[0])[0]
    if promised not in (None, len(lines)):
        raise PitviperError(f"{file}: it announces {promised:g} frames and lists {len(lines)}.")
    frames = []
    for place, line in lines:
        row = _ROW.fullmatch(line)
        if not row:
            raise PitviperError(
                f"{place}: expected `file count (x1 y1 x2 y2)...`, not {line[:60]!r}."
            )
        values = numbers(re.sub("[(),]", " ", row["boxes"]).split(), place)
        if len(values) != 4 * int(row["count"]):
            raise PitviperError(
                f"{place}: it announces {row['count']} boxes and has {len(values)} numbers."
            )
        # The corners are one-based, and both are inside the box.
        labels = [
            Label("person", corners([x1 - 1, y1 - 1, x2 - x1 + 1, y2 - y1 + 1], place))
            for x1, y1, x2, y2 in zip(*(values[start::4] for start in range(4)), strict=True)
        ]
        frames.append(
            LabelledFrame(file, (*file.parent.relative_to(root).parts, row["name"]), labels)
        )
    return frames
