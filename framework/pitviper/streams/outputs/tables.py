"""Records in the forms that other tools read."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import TextIO

from pitviper.streams.outputs.records import Record
from pitviper.types import BANDS
from pitviper.utils.files import spreadsheet_text


def write_csv(records: Iterable[Record], file: TextIO) -> None:
    """A row for each person, and a row with no box for a frame with nobody in it."""
    table = csv.writer(file)
    table.writerow(["source", "frame", "name", "time", "x1", "y1", "x2", "y2", "score", *BANDS])
    for entry in records:
        source, name = (spreadsheet_text(entry[key] or "") for key in ("source", "name"))
        states = [entry.get("bands", {}).get(band) for band in BANDS]
        people = [[*person["box"], person["score"]] for person in entry["detections"]]
        for person in people or [[None] * 5]:
            table.writerow([source, entry["frame"], name, entry["time"], *person, *states])


def write_coco(records: Iterable[Record], file: TextIO) -> None:
    """COCO results. An image's id is its file's stem, as a number if it is one, or its frame."""
    separator = "\n"
    file.write("[")
    for entry in records:
        stem = PurePosixPath(entry["name"]).stem if entry["name"] else str(entry["frame"])
        for person in entry["detections"]:
            x1, y1, x2, y2 = person["box"]
            result = {
                "image_id": int(stem) if stem.isdecimal() else stem,
                "file_name": entry["name"],
                "category_id": 1,
                "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                "score": person["score"],
            }
            file.write(separator + json.dumps(result))
            separator = ",\n"
    file.write("\n]\n")


CONVERTERS: dict[str, Callable[[Iterable[Record], TextIO], None]] = {
    ".csv": write_csv,
    ".json": write_coco,
}
