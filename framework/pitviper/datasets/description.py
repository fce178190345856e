"""Ultralytics' data.yaml, which names the classes and says where each split's images are."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml

from pitviper.datasets import names
from pitviper.datasets.labels import MAX_LABEL_BYTES
from pitviper.errors import PitviperError
from pitviper.utils.files import read_text
from pitviper.utils.parsing import without_tabs

SUFFIXES = (".yaml", ".yml")
_USUAL_NAME = "data.yaml"
_INDEX = re.compile(r"\d{1,6}")
_NOTHING = ("", "~", "null", "None")


class Classes(NamedTuple):
    names: dict[int, str]
    keypoints: bool = False
    """Keypoints follow each box."""


class Description(NamedTuple):
    file: Path
    classes: Classes | None
    base: str
    """Its `path`."""
    splits: dict[str, list[str]]
    """Each split's folders and lists of images, as they are written."""

    def locate(self, entry: str) -> Path | None:
        """Where Ultralytics would look, or else where it is if the data set has been moved."""
        here, written = self.file.parent, _path(entry)
        # A relative `path` starts from the working folder there, and often from the file's here.
        bases = [here / _path(self.base), _path(self.base)] if self.base else [here]
        spellings = [written, _path(entry.removeprefix("../"))]  # as Roboflow writes them
        for spelling in spellings:
            found = [place for base in bases if (place := absolute(base / spelling)).exists()]
            if found[1:] and not found[0].samefile(found[1]):
                raise PitviperError(
                    f"{self.file}: {entry} could be {found[0]} or {found[1]}. "
                    "Make its `path` absolute."
                )
            if found:
                return found[0]
        parts = names.parts_of(entry)
        tails = (here.joinpath(*parts[start:]) for start in range(max(len(parts) - 1, 1)))
        return next(filter(Path.exists, tails), None)


def absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100, as resolving would lose a link's name


def read(file: Path) -> Description:
    try:
        content = yaml.load(without_tabs(read_text(file, MAX_LABEL_BYTES), file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise PitviperError(f"{file}: not valid YAML: {error}") from error
    if not isinstance(content, dict) or not content.keys() & {"names", "nc"}:
        return Description(file, None, "", {})
    splits = {}
    for key in content.keys() & names.SPLITS.keys():
        entries = content[key] if isinstance(content[key], list) else [content[key]]
        if not all(isinstance(entry, str) for entry in entries):
            raise PitviperError(f"{file}: `{key}` must be a path, or a list of paths.")
        if entries := [entry for entry in entries if entry not in _NOTHING]:
            splits[names.SPLITS[key]] = entries
    base = content.get("path")
    base = base if isinstance(base, str) and base not in _NOTHING else ""
    return Description(file, _classes(content, file), base, splits)


def found_in(folder: Path, any_name: bool = True) -> Description | None:
    """The folder's data.yaml, or else its one YAML file that describes a data set."""
    if _may_describe(usual := folder / _USUAL_NAME) and (found := read(usual)).classes:
        return found
    files = sorted(file for suffix in SUFFIXES * any_name for file in folder.glob(f"*{suffix}"))
    described = [read(file) for file in files if _may_describe(file)]
    described = [found for found in described if found.classes or found.splits]
    # One that was copied from another data set points at nothing here.
    described = [found for found in described if leads_somewhere(found)] or described
    if others := [found for found in described if found[1:] != described[0][1:]]:
        raise PitviperError(
            f"{folder}: both {described[0].file.name} and {others[0].file.name} describe it. "
            "Name the one to use."
        )
    return described[0] if described else None


def leads_somewhere(description: Description) -> bool:
    entries = (entry for split in description.splits.values() for entry in split)
    return any(map(description.locate, entries))


def _may_describe(file: Path) -> bool:
    """Other YAML, such as a calibration, is left unparsed."""
    if file.name.startswith(".") or not file.is_file() or file.stat().st_size > MAX_LABEL_BYTES:
        return False
    return bool(re.search(rb"\b(names|nc)\W?\s*:", file.read_bytes()))


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text.replace("\\", "/")))  # noqa: PTH111, which never raises


def _classes(content: dict[str, object], file: Path) -> Classes | None:
    if (listed := content.get("names")) is None:
        return None
    if isinstance(listed, list):
        listed = {str(index): name for index, name in enumerate(listed)}
    if not isinstance(listed, dict) or not all(
        _INDEX.fullmatch(index) and isinstance(name, str) for index, name in listed.items()
    ):
        raise PitviperError(f"{file}: `names` must list the class names, or map numbers to them.")
    return Classes({int(index): name for index, name in listed.items()}, "kpt_shape" in content)
