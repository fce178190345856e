"""COCO labels, and KAIST's variant of them: one JSON file for all frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypeVar

from pydantic import (
    AliasChoices,
    Field,
    TypeAdapter,
    ValidationError,
)
from typing_extensions import TypedDict

from pitviper.datasets.labels import (
    MAX_COORDINATE,
    MAX_WHOLE_BYTES,
    Label,
    LabelledFrame,
    Labelling,
    corners,
)
from pitviper.datasets.names import parts_of
from pitviper.errors import PitviperError
from pitviper.utils.files import read_text

Parsed = TypeVar("Parsed")

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Id = Annotated[int | str, Field(union_mode="left_to_right")]
"""7, 7.0 and "7" are the same id."""


class _Image(TypedDict):
    id: Id
    file_name: Annotated[str, Field(validation_alias=AliasChoices("file_name", "im_name"))]
    width: NotRequired[Coordinate | None]
    height: NotRequired[Coordinate | None]


class _Annotation(TypedDict):
    image_id: Id
    category_id: Id
    bbox: Box
    iscrowd: NotRequired[bool | None]
    ignore: NotRequired[bool | None]
    occlusion: NotRequired[Any]


class _Category(TypedDict):
    id: Id
    name: Annotated[str, Field(coerce_numbers_to_str=True)]
    supercategory: NotRequired[Any]


class _File(TypedDict):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def parse(shape: TypeAdapter[Parsed], text: str, place: object) -> Parsed:
    """JSON of a given shape, or an error that names the first wrong value."""
    try:
        return shape.validate_json(text)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        key = ".".join(map(str, fault["loc"]))
        raise PitviperError(f"{place}: {key}{': ' if key else ''}{fault['msg']}.") from error


def recognises(file: Path) -> bool:
    if file.stat().st_size > MAX_WHOLE_BYTES:
        return True  # for `read` to refuse
    content = file.read_bytes()
    return all(key in content for key in (b'"images"', b'"annotations"'))


def read(files: Sequence[Path], root: Path) -> Labelling:
    frames: list[LabelledFrame] = []
    categories: set[tuple[int | str, str]] = set()
    for file in files:
        content = parse(TypeAdapter(_File), read_text(file, MAX_WHOLE_BYTES), file)
        names = {category["id"]: category["name"] for category in content["categories"]}
        by_id = _frames(content["images"], file, root)
        for position, entry in enumerate(content["annotations"]):
            place = f"{file}: annotations.{position}"
            if entry["image_id"] not in by_id:
                raise PitviperError(f"{place}: no image has the id {entry['image_id']!r}.")
            if entry["category_id"] not in names:
                raise PitviperError(f"{place}: no category has the id {entry['category_id']!r}.")
            level = entry.get("occlusion")
            by_id[entry["image_id"]].labels.append(
                Label(
                    names[entry["category_id"]],
                    corners(entry["bbox"], place),
                    bool(entry.get("iscrowd") or entry.get("ignore")),
                    int(level) if level in (0, 1, 2, "0", "1", "2") else None,
                )
            )
        frames += by_id.values()
        categories |= {(c["id"], c["name"]) for c in _classes(content["categories"])}
    return Labelling(frames, [name for _, name in categories], categories=categories)


def _classes(categories: list[_Category]) -> list[_Category]:
    """Without the one that Roboflow puts above the others, which is named after the project."""
    above = {str(category.get("supercategory")) for category in categories}
    return [c for c in categories if c.get("supercategory") != "none" or c["name"] not in above]


def _frames(images: list[_Image], file: Path, root: Path) -> dict[int | str, LabelledFrame]:
    by_id = {}
    here = file.parent.relative_to(root).parts
    for image in images:
        if image["id"] in by_id:
            raise PitviperError(f"{file}: two images have the id {image['id']!r}.")
        width, height = round(image.get("width") or 0), round(image.get("height") or 0)
        size = (width, height) if min(width, height) > 0 else None
        parts = (*here, *parts_of(image["file_name"]))
        by_id[image["id"]] = LabelledFrame(file, parts, [], size, image["id"])
    return by_id
