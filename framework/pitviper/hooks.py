"""The contract between the core and the packages that extend it.

A package names a module in the entry-point group `pitviper`. A module that does not implement
`pitviper_plugins` offers the named plugin classes that it defines.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pitviper.plugin import Plugin

GROUP = "pitviper"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def pitviper_plugins() -> "Sequence[type[Plugin]] | None":
    """Return subclasses of the kinds in `interfaces.py`."""


@hookspec
def pitviper_recipes() -> Sequence[Path] | None:
    """Return recipe files. Each becomes known by its name without the extension."""
