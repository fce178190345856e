"""From a recipe's name or file to one document, with `extends` and overrides merged in."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pitviper.errors import PitviperError, redact, suggest
from pitviper.interfaces import KINDS
from pitviper.recipes import model_file
from pitviper.recipes.migration import migrate
from pitviper.recipes.registry import Registry
from pitviper.utils import parsing
from pitviper.utils.faults import Fault, Key, Place, report
from pitviper.utils.files import read_text
from pitviper.utils.parsing import Document

Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]
"""`{"classifier.alpha": 2}`, or as on the command line, `["classifier.alpha=2"]`."""

MAX_FILES = 64
_PLUGIN_HOLDERS = ("sensors", "filters", "sinks")


class Reader:
    """Reads one recipe and those that it names."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._files_read = 0

    def read(self, reference: str | Path, overrides: Overrides = ()) -> Document:
        document = self._read(self._locate(str(reference), Place()), ())
        for change in _changes(overrides):
            _merge(document, self._expand(change, ()))
            migrate(document, self._registry)
        return document

    def _locate(self, reference: str, place: Place) -> Path:
        if built_in := self._registry.recipe(reference):
            return built_in
        path = place.anchor(reference) if place.file else Path(reference)
        if not path.is_file():
            hint = "" if path.suffix else f" {suggest(reference, self._registry.recipe_names)}"
            raise PitviperError(f"There is no recipe or file called {reference!r}.{hint}")
        return path

    def _read(self, path: Path, chain: tuple[Path, ...]) -> Document:
        self._files_read += 1
        if any(path.samefile(earlier) for earlier in chain):
            cycle = " -> ".join(file.name for file in (*chain, path))
            raise PitviperError(f"These recipes form a cycle: {cycle}.")
        if self._files_read > MAX_FILES:
            raise PitviperError(f"A recipe may draw on at most {MAX_FILES} files.")
        if model_file.is_model(path):
            document = _from_model(path)
        else:
            document = parsing.parse(read_text(path, parsing.MAX_BYTES), path)
            if not isinstance(document.data, dict):
                raise PitviperError(f"{path}: a recipe is a list of `key: value` lines.")
            self._expand(document, (*chain, path))
            if "extends" in document.data:
                self._inherit(document, (), document.data, (*chain, path))
        # After each layer, so that an old key in a later one overrides its new name in an earlier.
        migrate(document, self._registry)
        return document

    def _expand(self, document: Document, chain: tuple[Path, ...]) -> Document:
        """Put in place the recipes that `detectors` names."""
        detectors = document.data.get("detectors")
        if isinstance(detectors, list) and all(isinstance(name, str) for name in detectors):
            detectors = document.data["detectors"] = {
                Path(redact(name)).stem: name for name in detectors
            }
        for name, member in detectors.items() if isinstance(detectors, dict) else ():
            key = ("detectors", name)
            if isinstance(member, str):
                member = detectors[name] = {"extends": member}
            if isinstance(member, dict) and "extends" in member:
                self._inherit(document, key, member, chain)
                # A detector that is named afresh keeps nothing of the one that it replaces.
                detectors[name] = _Whole(detectors[name])
        return document

    def _inherit(
        self, document: Document, key: Key, node: dict[str, Any], chain: tuple[Path, ...]
    ) -> None:
        place, reference = document.place((*key, "extends")), node.pop("extends")
        try:
            if not isinstance(reference, str):
                raise PitviperError("Expected the name or the file of one recipe.")
            parent = self._read(self._locate(reference, place), chain)
        except PitviperError as error:
            raise report([*document.faults, Fault(place, (*key, "extends"), str(error))]) from error
        merged = _merged(parent.data, node)
        node.clear()
        node.update(merged)
        inherited = {(*key, *inner): where for inner, where in parent.places.items()}
        document.places = _overlaid(inherited, document.places)
        document.faults += parent.faults
        document.packages |= parent.packages


class _Whole(dict[str, Any]):
    """A mapping that replaces another instead of merging into it."""


def _from_model(path: Path) -> Document:
    header = model_file.read_header(path)
    data = header.recipe
    members = data.get("detectors")
    # What a model's recipe says of files and devices is never followed.
    for member in (data, *(members.values() if isinstance(members, dict) else ())):
        if isinstance(member, dict):
            member.pop("sensors", None)
            member.pop("sinks", None)
            if "detectors" not in member:
                member["model"] = path.name
    document = Document(data, {(): Place(path)}, packages=header.packages)
    _note_places(document, data, (), Place(path))
    return document


def _changes(overrides: Overrides) -> Iterable[Document]:
    if isinstance(overrides, Mapping):
        pairs = list(overrides.items())
    else:
        pairs = []
        for text in overrides:
            dotted, equals, value = text.partition("=")
            if not equals or "://" in dotted:
                raise PitviperError(f"--set takes KEY=VALUE, as in min_score=0.3, not {text!r}.")
            pairs.append((dotted.strip(), parsing.parse(value, None).data))
    for dotted, value in pairs:
        data: Any = str(value) if isinstance(value, Path) else value
        for part in reversed(dotted.split(".")):
            data = {part: data}
        change = Document(data)
        _note_places(change, data, (), Place())
        yield change


def _note_places(document: Document, data: Any, key: Key, place: Place) -> None:
    for name, value in data.items() if isinstance(data, dict) else ():
        document.places[(*key, name)] = place
        _note_places(document, value, (*key, name), place)


def _merge(document: Document, change: Document) -> None:
    document.data = _merged(document.data, change.data)
    document.places = _overlaid(document.places, change.places)
    document.faults += change.faults
    document.packages |= change.packages


def _overlaid(old: dict[Key, Place], new: dict[Key, Place]) -> dict[Key, Place]:
    """A plugin that is named alone takes the place of the `use` that it replaces."""
    alone = new.keys() - {key[:-1] for key in new}
    return old | {(*key, "use"): new[key] for key in alone if (*key, "use") in old} | new


def _merged(old: Any, new: Any, is_plugin: bool = False, parent: str = "") -> Any:
    """Mappings merge key by key, except that naming another plugin starts afresh."""
    if is_plugin:
        old, new = ({"use": node} if isinstance(node, str) else node for node in (old, new))
    if isinstance(old, list) and isinstance(new, dict):
        positions = {str(position): item for position, item in enumerate(old)}
        if new.keys() <= positions.keys():
            return list(_merged(positions, new, parent=parent).values())
    if not (isinstance(old, dict) and isinstance(new, dict)) or isinstance(new, _Whole):
        return new
    if is_plugin and new.get("use", old.get("use")) != old.get("use"):
        return new
    return old | {
        name: _merged(old.get(name), value, name in KINDS or parent in _PLUGIN_HOLDERS, name)
        for name, value in new.items()
    }
