"""Reading files of detections: JSON Lines, CSV, COCO results and KAIST's text."""

import csv
import io
import logging
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Annotated, NamedTuple, NotRequired, TypeAlias

import numpy as np
from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from pitviper.datasets import names
from pitviper.datasets.coco import Box, Id, parse
from pitviper.datasets.labels import MAX_WHOLE_BYTES, corners, numbers, rows_in
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.imaging.video.seeking import VideoFrame
from pitviper.multiband.file_names import stem
from pitviper.sample import Sample
from pitviper.utils.files import read_text, spreadsheet_text
from pitviper.utils.grouping import grouped, unique

log = logging.getLogger(__name__)

_COLUMNS = ("x1", "y1", "x2", "y2", "score")

# A byte of a file's name that is not UTF-8 is written as a lone surrogate, which no strict parser
# takes. A private character stands in for it until the name is read.
_RAW_BYTE = re.compile(r"(?<!\\ud[89ab][0-9a-f]{2})\\udc([89a-f][0-9a-f])")
_PRIVATE = 0xF0000
_RAW_BYTES = {_PRIVATE + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}

Score = Annotated[float, Field(allow_inf_nan=False)]
PersonIds: TypeAlias = Callable[[], Collection[int | str]]


class _Person(TypedDict):
    box: Box
    score: Score


class _Record(TypedDict):
    detections: list[_Person]
    source: NotRequired[str | None]
    name: NotRequired[str | None]
    frame: NotRequired[int | None]


class _CocoResult(TypedDict):
    image_id: Id
    bbox: Box
    score: Score
    category_id: NotRequired[Id]
    file_name: NotRequired[str | None]


class _Entry(NamedTuple):
    """One frame of the file."""

    place: str
    rows: Sequence[Sequence[float]]
    """Corners and score."""
    name: str | None = None
    source: str | None = None
    id: int | str | None = None
    position: int | None = None


def read_detections(
    file: Path, samples: Sequence[Sample], person_ids: PersonIds = tuple
) -> dict[Sample, Detections]:
    """Each sample's detections. `person_ids` is asked if COCO results have several classes."""
    readers: dict[str, Callable[[Path, str], Iterator[_Entry]]] = {
        ".jsonl": _json_lines,
        ".ndjson": _json_lines,
        ".json": partial(_coco, person_ids),
        ".csv": _csv,
        ".txt": _kaist,
    }
    if not (reader := readers.get(file.suffix.lower())):
        raise PitviperError(f"{file}: detections are .jsonl, .csv, .json (COCO) or .txt (KAIST).")
    text = _RAW_BYTE.sub(_stand_in, read_text(file, MAX_WHOLE_BYTES))
    # What `detect` prints is often saved as .json or .txt.
    entries = list((_json_lines if re.match(r'\s*{.*"detections"', text) else reader)(file, text))
    found: dict[Sample, Detections] = {}
    for entry, sample in zip(entries, _samples_of(entries, samples), strict=True):
        if sample in found:
            raise PitviperError(f"{entry.place}: {sample.name} is in the file a second time.")
        table = np.array(entry.rows, np.float64).reshape(-1, 5)
        if (table[:, 2:4] < table[:, :2]).any():
            raise PitviperError(f"{entry.place}: a box ends before it starts.")
        found[sample] = Detections(table[:, :4], table[:, 4])
    if not entries:
        log.warning(f"{file} holds no detections: everyone is missed.")
    elif any(not entry.rows for entry in entries) and len(found) < len(samples):
        log.warning(
            f"{file} lacks {len(samples) - len(found)} of the frames: everyone in them is missed."
        )
    return found


def _stand_in(escape: re.Match[str]) -> str:
    return chr(_PRIVATE + int(escape[1], 16))


def _parts(name: str | None) -> tuple[str, ...]:
    return names.parts_of((name or "").translate(_RAW_BYTES))


def _samples_of(entries: Sequence[_Entry], samples: Sequence[Sample]) -> Iterator[Sample]:
    by_id = _by_id(entries, samples)
    named = samples if any(entry.name for entry in entries) else ()
    finder = names.Finder((at, names.key_of(names.parts_of(s.name))) for at, s in enumerate(named))
    videos = _VideoFrames(samples)
    for entry in entries:
        if videos.paths and not entry.name and entry.id is None:
            fitting = videos.find(entry.source or "", entry.position)
        elif entry.name:
            parts, before = _parts(entry.name), _parts(entry.source)
            before = before[:-1] if before[-1] in ("", parts[-1]) else before
            fitting = finder.find(names.key_of((*before, *parts)))
        elif entry.id in by_id:
            fitting = [by_id[entry.id]]
        elif entry.position is not None and (entry.id is None or samples[0].id is None):
            fitting = [entry.position] if 0 <= entry.position < len(samples) else []
        else:
            fitting = []
        if len(fitting) != 1:
            frame = f"frame {entry.position}" + (f" of {entry.source}" if entry.source else "")
            called = entry.name or (frame if entry.id is None else f"id {entry.id}")
            cause = "is not in the data set"
            if fitting:
                cause = f"could be {samples[fitting[0]].name} or {samples[fitting[1]].name}"
            raise PitviperError(f"{entry.place}: {called} {cause}.")
        yield samples[fitting[0]]


class _VideoFrames:
    """Finds the samples that are frames of videos, by the video's path and the frame's number."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._positions = {
            (image.path, image.number): at
            for at, sample in enumerate(samples)
            for image in sample.images.values()
            if isinstance(image, VideoFrame)
        }
        self.paths = list(dict.fromkeys(path for path, _ in self._positions))
        self._called = cache(self._fitting)

    def find(self, source: str, number: int | None) -> list[int]:
        keys = ((path, -1 if number is None else number) for path in self._called(source))
        return [self._positions[key] for key in keys if key in self._positions]

    def _fitting(self, source: str) -> list[Path]:
        """Those whose paths end most like the source. The file's name and folder must agree."""
        said = _parts(source)[::-1]

        def in_common(path: Path) -> int:
            return sum(takewhile(bool, map(str.__eq__, said, path.parts[::-1])))

        by_likeness = grouped(self.paths, in_common)
        best = max(by_likeness)
        return by_likeness[best] if not source or best >= min(len(said), 2) else []


def _by_id(entries: Sequence[_Entry], samples: Sequence[Sample]) -> dict[int | str | None, int]:
    """The labels' own ids, or else, if those do not fit the file, its ids read as files' stems."""

    def plain(text: object) -> str:
        return stem(str(text).rpartition("/")[2]).lstrip("0")

    own = unique(
        [at for at, s in enumerate(samples) if s.id is not None], lambda at: samples[at].id
    )
    wanted = {entry.id for entry in entries if entry.name is None and entry.position is None}
    if wanted <= own.keys():
        return own
    stems = unique(range(len(samples)), lambda at: plain(samples[at].name))
    by_stem = {key: stems[plain(key)] for key in wanted if plain(key) in stems}
    return by_stem if len(by_stem) > len(wanted & own.keys()) else own


def _json_lines(file: Path, text: str) -> Iterator[_Entry]:
    shape = TypeAdapter(_Record)
    for place, line in rows_in(text, file):
        record = parse(shape, line, place)
        people = [(*person["box"], person["score"]) for person in record["detections"]]
        yield _Entry(
            place, people, record.get("name"), record.get("source"), None, record.get("frame")
        )


def _coco(person_ids: PersonIds, file: Path, text: str) -> Iterator[_Entry]:
    results = parse(TypeAdapter(list[_CocoResult]), text.strip() or "[]", file)
    if len(categories := {result.get("category_id") for result in results}) > 1:
        if not (people := person_ids()):
            raise PitviperError(
                f"{file}: it has categories {sorted(map(str, categories))[:20]}, and the labels "
                "do not say which is the person. Keep only the people in it."
            )
        results = [result for result in results if result.get("category_id") in people]
    for (number, name), group in grouped(
        results, lambda result: (result["image_id"], result.get("file_name"))
    ).items():
        place = f"{file}, image_id {number}"
        yield _Entry(
            place, [(*corners(r["bbox"], place), r["score"]) for r in group], name, id=number
        )


def _kaist(file: Path, text: str) -> Iterator[_Entry]:
    frames: dict[int, tuple[str, list[Sequence[float]]]] = {}
    for place, line in rows_in(text, file):
        values = numbers(line.replace(",", " ").split(), place)
        if len(values) != 6 or not values[0].is_integer():
            raise PitviperError(f"{place}: expected `id + 1,x,y,w,h,score`, not {line[:60]!r}.")
        _, people = frames.setdefault(int(values[0]) - 1, (place, []))
        people.append((*corners(values[1:5], place), values[5]))
    for number, (place, people) in frames.items():
        yield _Entry(place, people, id=number, position=number)


def _csv(file: Path, text: str) -> Iterator[_Entry]:
    after_a_heading = re.search(r'(?i)\b[xy][12]"? *([,;\t])', text)
    delimiter = after_a_heading[1] if after_a_heading else ","
    table = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    frames: dict[tuple[str, ...], tuple[str, list[Sequence[float]]]] = {}
    header: list[str] = []
    try:
        for cells in table:
            if not header:  # a spreadsheet may have a title above it
                plain = [cell.strip().lower() for cell in cells]
                header = plain if set(_COLUMNS) <= set(plain) else []
            elif any(cells := [cell.strip() for cell in cells]):
                place, row = (
                    f"{file}, line {table.line_num}",
                    dict(zip(header, cells, strict=False)),
                )
                key = tuple(row.get(column, "") for column in ("source", "name", "frame"))
                _, people = frames.setdefault(key, (place, []))
                if any(texts := [row.get(column, "") for column in _COLUMNS]):
                    commas = "," if delimiter != "," else "."
                    people.append(numbers((t.replace(commas, ".") for t in texts), place))
    except csv.Error as error:
        raise PitviperError(f"{file}, line {table.line_num}: {error}.") from error
    if not header and text.strip():
        raise PitviperError(f"{file}: no row names the columns {', '.join(_COLUMNS)}.")
    for (source, name, frame), (place, people) in frames.items():
        position = None if name else int(numbers([frame], f"{place}, frame")[0])
        yield _Entry(place, people, _unescaped(name), _unescaped(source), None, position)


def _unescaped(cell: str) -> str:
    """The text that `spreadsheet_text` was given."""
    return cell[1:] if cell.startswith("'") and spreadsheet_text(cell[1:]) == cell else cell
