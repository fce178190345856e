"""Reading files of detections: JSON Lines, CSV, COCO results and KAIST's text."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple, NotRequired, TypeAlias

import numpy as np
from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from pitviper.dataset import Sample
from pitviper.datasets import names
from pitviper.datasets.coco import Box, Id, parse
from pitviper.datasets.labels import corners, numbers, rows
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.files import read_text, spreadsheet_text
from pitviper.partners import grouped, stem

MOST_BYTES = 2**30
_COLUMNS = ("x1", "y1", "x2", "y2", "score")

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
    readers: dict[str, Callable[[Path], Iterator[_Entry]]] = {
        ".jsonl": _json_lines,
        ".ndjson": _json_lines,
        ".json": lambda path: _coco(path, person_ids),
        ".csv": _csv,
        ".txt": _kaist,
    }
    if file.suffix.lower() not in readers:
        raise PitviperError(f"{file}: detections are .jsonl, .csv, .json (COCO) or .txt (KAIST).")
    entries = list(readers[file.suffix.lower()](file))
    found: dict[Sample, Detections] = {}
    for entry, sample in zip(entries, _samples_of(entries, samples), strict=True):
        if sample in found:
            raise PitviperError(f"{entry.place}: {sample.name} is in the file a second time.")
        table = np.array(entry.rows, np.float64).reshape(-1, 5)
        if (table[:, 2:4] < table[:, :2]).any():
            raise PitviperError(f"{entry.place}: a box ends before it starts.")
        found[sample] = Detections(table[:, :4], table[:, 4])
    return found


def _samples_of(entries: Sequence[_Entry], samples: Sequence[Sample]) -> Iterator[Sample]:
    by_id = {sample.id: at for at, sample in enumerate(samples) if sample.id is not None}
    wanted = {entry.id for entry in entries if entry.name is None} - {None}
    if not wanted <= by_id.keys():  # then an id may be a file's stem, or in KAIST's text a position
        stems = grouped(range(len(samples)), lambda at: _plain(stem(Path(samples[at].name).name)))
        by_stem = {key: group[0] for key, group in stems.items() if len(group) == 1}
        counted = any(entry.position is not None for entry in entries)
        if not counted and (not by_id or {_plain(str(key)) for key in wanted} <= by_stem.keys()):
            by_id = {key: by_stem[p] for key in wanted if (p := _plain(str(key))) in by_stem}
    named = samples if any(entry.name for entry in entries) else ()
    finder = names.Finder((at, names.key_of(names.parts_of(s.name))) for at, s in enumerate(named))
    for entry in entries:
        if entry.name:
            parts, before = names.parts_of(entry.name), names.parts_of(entry.source or "")
            before = before[:-1] if before[-1] in ("", parts[-1]) else before
            fitting = finder.find(names.key_of((*before, *parts)))
        elif entry.id in by_id:
            fitting = [by_id[entry.id]]
        elif entry.position is not None and (entry.id is None or not by_id):
            fitting = [entry.position] if 0 <= entry.position < len(samples) else []
        else:
            fitting = []
        if len(fitting) != 1:
            called = entry.name or (
                f"frame {entry.position}" if entry.id is None else f"id {entry.id}"
            )
            cause = "is not in the data set"
            if fitting:
                cause = f"could be {samples[fitting[0]].name} or {samples[fitting[1]].name}"
            raise PitviperError(f"{entry.place}: {called} {cause}.")
        yield samples[fitting[0]]


def _plain(text: str) -> str:
    return text.casefold().lstrip("0")


def _json_lines(file: Path) -> Iterator[_Entry]:
    shape = TypeAdapter(_Record)
    for place, line in rows(file, MOST_BYTES):
        record = parse(shape, line, place)
        people = [(*person["box"], person["score"]) for person in record["detections"]]
        yield _Entry(
            place, people, record.get("name"), record.get("source"), None, record.get("frame")
        )


def _coco(file: Path, person_ids: PersonIds) -> Iterator[_Entry]:
    results = parse(
        TypeAdapter(list[_CocoResult]), read_text(file, MOST_BYTES).strip() or "[]", file
    )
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


def _kaist(file: Path) -> Iterator[_Entry]:
    frames: dict[int, tuple[str, list[Sequence[float]]]] = {}
    for place, line in rows(file, MOST_BYTES):
        values = numbers(line.replace(",", " ").split(), place)
        if len(values) != 6 or not values[0].is_integer():
            raise PitviperError(f"{place}: expected `id + 1,x,y,w,h,score`, not {line[:60]!r}.")
        _, people = frames.setdefault(int(values[0]) - 1, (place, []))
        people.append((*corners(values[1:5], place), values[5]))
    for number, (place, people) in frames.items():
        yield _Entry(place, people, id=number, position=number)


def _csv(file: Path) -> Iterator[_Entry]:
    text = read_text(file, MOST_BYTES)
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
