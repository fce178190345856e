"""YAML as people type it, with the line of every key."""

import re
import string
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import yaml

from pitviper.utils.faults import Fault, Key, Place, report

MAX_BYTES = 2**17
MAX_DEPTH = 20
MAX_VALUES = 10_000
"""Counted with aliases expanded."""

# YAML 1.2's scalars. In PyYAML's 1.1, `1e-3` is text, `010` is eight and `no` is false.
_NUMBER = r"[-+]?(\d[\d_]{0,30}\.?\d*|\.\d+)([eE][-+]?\d+)?"
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


class _Loader(yaml.BaseLoader):
    # A backslash between double quotes is a Windows path far more often than an escape.
    ESCAPE_REPLACEMENTS: ClassVar = {  # type: ignore[misc]
        **{
            character: f"\\{character}" for character in string.printable if character not in "\r\n"
        },
        "\\": "\\",
        '"': '"',
    }


@dataclass
class Document:
    """Plain data, where each key of it was written, and the faults found so far."""

    data: Any = None
    places: dict[Key, Place] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)
    """From a model: the package behind each plugin."""

    def place(self, key: Key) -> Place:
        """Where the key was written, or else the nearest key above it."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, Place())

    def fault(self, key: Key, message: str) -> None:
        self.faults.append(Fault(self.place(key), key, message))


def parse(text: str, file: Path | None) -> Document:
    document = Document(places={(): Place(file)})
    try:
        root = yaml.compose(without_tabs(text, file), _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = Place(file, mark.line + 1 if mark and file else None)
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise report([Fault(place, (), f"Not valid YAML: {cause}.")]) from error
    except yaml.YAMLError as error:
        raise report([Fault(Place(file), (), "Not YAML: it holds control characters.")]) from error
    except RecursionError as error:
        raise _too_large(file) from error
    if root is not None:
        document.data = _build(root, (), document, file)
    return document


def without_tabs(text: str, file: Path | None) -> str:
    indents = re.findall(r"^[ \t]+(?=[^\s#])", text, re.MULTILINE)
    if {" ", "\t"} <= {indent[0] for indent in indents}:
        tabbed = next(n for n, line in enumerate(text.splitlines(), 1) if line.startswith("\t"))
        message = "This line is indented with a tab and others with spaces. Use spaces throughout."
        raise report([Fault(Place(file, tabbed), (), message)])
    return text.replace("\t", "    ").replace("\N{NO-BREAK SPACE}", " ")


def _build(node: yaml.Node, key: Key, document: Document, file: Path | None) -> Any:
    if len(key) > MAX_DEPTH or len(document.places) + len(document.faults) > MAX_VALUES:
        raise _too_large(file)
    if node.tag.rpartition(":")[2] not in ("str", "seq", "map"):
        document.fault(key, f"A recipe is plain data, and takes no tag such as {node.tag}.")
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _scalar(node.value)
    is_list = isinstance(node, yaml.SequenceNode)
    children: dict[str | int, Any] = {}
    for position, entry in enumerate(node.value):
        label, value = (entry, entry) if is_list else entry
        place = Place(file, label.start_mark.line + 1 if file else None)
        name = position if is_list else label.value
        if not isinstance(name, str | int):
            document.faults.append(Fault(place, key, "A key must be a name."))
        elif name in children:
            message = f"This key is repeated; it first stands at {document.place((*key, name))}."
            document.faults.append(Fault(place, (*key, name), message))
        else:
            document.places[(*key, name)] = place
            children[name] = _build(value, (*key, name), document, file)
    return list(children.values()) if is_list else children


def _scalar(text: str) -> Any:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if not re.fullmatch(_NUMBER, text, re.ASCII) or len(text) > 40:
        return text
    digits = text.replace("_", "")
    return int(digits) if digits.lstrip("+-").isdigit() else float(digits)


def _too_large(file: Path | None) -> Exception:
    limits = f"Past the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values, aliases included."
    return report([Fault(Place(file), (), limits)])
