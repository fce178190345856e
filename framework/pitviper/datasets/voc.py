"""Pascal VOC labels: an XML file for each image."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from pitviper.datasets.labels import (
    MAX_LABEL_BYTES,
    Label,
    LabelledFrame,
    Labelling,
    corners,
    numbers,
)
from pitviper.errors import PitviperError
from pitviper.utils.files import read_text

_YES = ("1", "true", "yes")


def read(files: Sequence[Path], root: Path) -> Labelling:
    frames = []
    for file in files:
        text = read_text(file, MAX_LABEL_BYTES).strip()
        try:
            annotation = ElementTree.fromstring(text or "<annotation/>")
        except (ParseError, ValueError) as error:
            raise PitviperError(f"{file}: not valid XML: {error}.") from error
        if annotation.tag.rpartition("}")[2].lower() != "annotation":
            continue
        sides = (_text(annotation, f"size/{{*}}{side}") or 0 for side in ("width", "height"))
        width, height = map(round, numbers(sides, f"{file}, size"))
        labels = [
            _label(element, f"{file}, object {number}")
            for number, element in enumerate(annotation.findall("{*}object"), 1)
        ]
        parts = file.relative_to(root).with_suffix("").parts
        frames.append(LabelledFrame(file, parts, labels, (width, height) if width > 0 else None))
    return Labelling(frames, lists_frames=False)


def _label(element: Element, place: str) -> Label:
    def values(*tags: str) -> list[float]:
        return numbers((_text(element, f"bndbox/{{*}}{tag}") for tag in tags), f"{place}, bndbox")

    if _text(element, "bndbox/{*}w"):  # KAIST's XML
        box = corners(values("x", "y", "w", "h"), place)
    else:  # one-based, and both corners are inside the box
        x1, y1, x2, y2 = values("xmin", "ymin", "xmax", "ymax")
        box = [min(x1, x2) - 1, min(y1, y2) - 1, max(x1, x2), max(y1, y2)]
    if not (kind := _text(element, "name")):
        raise PitviperError(f"{place}: it has no <name>.")
    level = _text(element, "occlusion")
    occlusion = round(numbers([level], place)[0]) if level else None
    return Label(kind, box, _text(element, "difficult").lower() in _YES, occlusion)


def _text(element: Element, path: str) -> str:
    return element.findtext(f"{{*}}{path}", "").strip()
