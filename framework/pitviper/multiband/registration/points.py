"""A user's table of places that both cameras see."""

import re
from pathlib import Path

import numpy as np

from pitviper.errors import PitviperError
from pitviper.multiband.file_names import band_in
from pitviper.types import BANDS, Array
from pitviper.utils.files import read_text

_MAX_BYTES = 2**20
_COLUMNS = [(band, axis) for band in BANDS for axis in "xy"]
_NUMBER = re.compile(r"[-+]?(\d{1,9}(\.\d*)?|\.\d+)([eE][-+]?0*\d)?", re.ASCII)


def read_points(path: Path) -> tuple[Array, list[int]]:
    """(N, 4) rows of thermal x and y and visible x and y, and the line that each stands on.

    A header with such names, as in `visible_x`, may put the columns in another order.
    """
    rows: list[list[float]] = []
    lines: list[int] = []
    order, columns = [0, 1, 2, 3], 4
    for number, line in enumerate(read_text(path, _MAX_BYTES).splitlines(), 1):
        cells = _cells(re.split(r"#(?![A-Z/0]+[!?,;\t])", line)[0])  # #N/A is no comment
        if not rows and not any(map(_NUMBER.fullmatch, cells[1:])) and not line[:1].isdigit():
            named = [
                (band_in(c), "".join(re.findall(r"(?<![a-z])[xy]\b", c))) for c in _plain(cells)
            ]
            if set(_COLUMNS) <= set(named):
                order, columns = [named.index(column) for column in _COLUMNS], len(cells)
            elif len(cells) == 4:
                raise PitviperError(
                    f"{path}:{number}: name the columns thermal_x, thermal_y, visible_x, visible_y."
                )
        elif len(cells) == columns and all(_NUMBER.fullmatch(cells[at]) for at in order):
            rows.append([float(cells[at]) for at in order])
            lines.append(number)
        elif cells:
            raise PitviperError(
                f"{path}:{number}: a row is four numbers, thermal x and y and then visible x and "
                f"y, not {line.strip()[:80]!r}."
            )
    return np.array(rows).reshape(-1, 4), lines


def _cells(line: str) -> list[str]:
    # Where semicolons or tabs part the cells, a comma is a decimal mark.
    if re.search(r"[;\t]", line.strip()):
        cells = re.split(r"[;\t]", line.replace(",", "."))
    else:
        cells = line.split("," if "," in line else None)
    return [text for cell in cells if (text := cell.strip().strip("\"'").strip())]


def _plain(cells: list[str]) -> list[str]:
    return [cell.lower().replace("_", " ") for cell in cells]
