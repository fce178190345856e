"""Bringing the keys of older recipes and models up to date.

Recipes state no version, so every step runs on everything, and leaves today's keys alone. A plugin
moves its own parameters, in `Plugin.migrate`.
"""

from contextlib import suppress
from typing import Any

from pitviper.errors import PitviperError
from pitviper.interfaces import KINDS
from pitviper.plugin import rename
from pitviper.recipes.registry import Registry
from pitviper.utils.parsing import Document

# By the key of the mapping that they are in; "" is a detector's top level.
RENAMED = {
    "": {"suppression": "nms"},
    "then": {"best": "top_k"},
    "training": {"mirror": "flip"},
}
_KIND_UNDER = {kind: kind for kind in KINDS} | {"filters": "filter", "sinks": "sink"}


def migrate(document: Document, registry: Registry) -> None:
    """What is wrong with it is left for the checker, which still finds each key's line."""
    _migrate(document.data, registry)
    names = {old: new for renamed in RENAMED.values() for old, new in renamed.items()}
    for key, place in list(document.places.items()):
        document.places[tuple(names.get(str(part), part) for part in key)] = place


def _migrate(node: Any, registry: Registry, key: str = "", owner: Any = None) -> None:
    if isinstance(node, list):
        for item in node:
            _migrate(item, registry, key, owner)
    elif isinstance(node, dict) and key in _KIND_UNDER:
        with suppress(PitviperError):
            registry.find(_KIND_UNDER[key], str(node.get("use"))).plugin.migrate(node, owner)
    elif isinstance(node, dict):
        rename(node, RENAMED.get(key, {}))
        for name, value in list(node.items()):
            inner = {"detectors": "", "sensors": "sensor"}.get(key, str(name))
            _migrate(value, registry, inner, node)
