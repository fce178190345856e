"""Finding the installed plugins and recipes."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import TypeAlias

import pluggy

from pitviper import hooks
from pitviper.errors import PitviperError, suggest
from pitviper.interfaces import KINDS, Sensor, Sink
from pitviper.plugin import Plugin
from pitviper.utils.grouping import grouped

Extra: TypeAlias = str | Path | type[Plugin]
"""A plugin that is not installed: a Python file, or a class."""


@dataclass(frozen=True)
class Offer:
    plugin: type[Plugin]
    package: str
    """The distribution that provides it, or the name of a loose file."""


class Registry:
    """The plugins and recipes on offer. One broken package does not stop the others."""

    def __init__(self, extras: Iterable[Extra] = ()) -> None:
        self.offers: list[Offer] = []
        self.failures: list[str] = []
        self._recipes: dict[str, list[tuple[Path, str]]] = {}
        for entry in entry_points(group=hooks.GROUP):
            package = entry.dist.name if entry.dist else entry.module
            if cause := self._add(entry.load, package):
                self.failures.append(f"{entry.value} (package {package}) failed to load: {cause}")
        for extra in extras:
            if isinstance(extra, type):
                self.offers.append(Offer(_checked(extra), extra.__module__))
            elif cause := self._add(partial(_run_file, Path(extra)), Path(extra).name):
                raise PitviperError(f"{extra}: this plugin failed to load: {cause}")
        self.offers.sort(key=lambda offer: (offer.plugin.kind, offer.plugin.name, offer.package))

    def names(self, kind: str) -> list[str]:
        return [offer.plugin.name for offer in self.offers if offer.plugin.kind == kind]

    def find(self, kind: str, name: str) -> Offer:
        found = [o for o in self.offers if (o.plugin.kind, o.plugin.name) == (kind, name)]
        if len(found) > 1:
            raise _clash(kind, name, [offer.package for offer in found])
        if not found:
            others = [o.plugin.kind for o in self.offers if o.plugin.name == name]
            hint = f"That is a {others[0]}." if others else suggest(name, self.names(kind))
            raise PitviperError(" ".join([f"No {kind} is called {name!r}. {hint}", *self.failures]))
        return found[0]

    def sensor_for(self, source: str) -> Sensor:
        """The sensor that reads a file, folder, device or URL."""
        for offer in self.offers:
            if issubclass(offer.plugin, Sensor) and (sensor := offer.plugin.for_source(source)):
                return sensor
        cause = "no sensor reads it" if Path(source).exists() else "there is no such file or folder"
        raise PitviperError(f"{source}: {cause}.")

    def sink_for(self, option: str, path: Path | None) -> Sink:
        """The sink that writes `--out`, `--render` or `--explain`."""
        for offer in self.offers:
            if issubclass(offer.plugin, Sink) and (sink := offer.plugin.for_option(option, path)):
                return sink
        raise PitviperError(f"{path}: --{option} ends in .jsonl, .csv or .json (COCO results).")

    def clashes(self) -> list[str]:
        """A message for each name that two packages offer. Using such a name is an error."""
        by_name = grouped(self.offers, lambda offer: (offer.plugin.kind, offer.plugin.name))
        return [
            str(_clash(*key, [offer.package for offer in offers]))
            for key, offers in by_name.items()
            if offers[1:]
        ]

    @property
    def recipe_names(self) -> list[str]:
        return sorted(self._recipes)

    def recipe(self, name: str) -> Path | None:
        found = self._recipes.get(name, [])
        if len(found) > 1:
            raise _clash("recipe", name, [package for _, package in found])
        return found[0][0] if found else None

    def anchored(self, reference: str) -> str:
        """A recipe's name or file, spelled so that it means the same in any working folder."""
        is_file = not self.recipe(reference) and Path(reference).is_file()
        return str(Path(reference).absolute()) if is_file else reference

    def _add(self, load: Callable[[], object], package: str) -> str | None:
        """Take what one module offers, or give the cause of its failure."""
        manager = pluggy.PluginManager(hooks.GROUP)
        manager.add_hookspecs(hooks)
        try:
            provider = load()
            if not isinstance(provider, type):
                manager.register(provider, "provider")
                manager.check_pending()
            if not manager.hook.pitviper_plugins.get_hookimpls():
                manager.register(_default_hook(provider), "default")
            plugins = [_checked(p) for given in manager.hook.pitviper_plugins() for p in given]
            recipes = [Path(r) for given in manager.hook.pitviper_recipes() for r in given]
        except (Exception, SystemExit) as error:
            return f"{type(error).__name__}: {error}"
        if not plugins and not recipes:
            return "it offers nothing. A plugin is a subclass of an interface, with a `name`."
        known = {offer.plugin for offer in self.offers}
        self.offers += [Offer(plugin, package) for plugin in plugins if plugin not in known]
        for path in recipes:
            self._recipes.setdefault(path.stem, []).append((path, package))
        return None


@cache
def installed() -> Registry:
    return Registry()


def with_extras(extras: Iterable[Extra] | None) -> Registry:
    return Registry(extras) if extras else installed()


def _default_hook(provider: object) -> object:
    if isinstance(provider, ModuleType):
        plugins = [
            value
            for value in vars(provider).values()
            if isinstance(value, type)
            and issubclass(value, Plugin)
            and "name" in vars(value)
            and (value.__module__ + ".").startswith(provider.__name__ + ".")
        ]
    else:
        plugins = [provider] if isinstance(provider, type) else []
    return SimpleNamespace(pitviper_plugins=hooks.hookimpl(lambda: plugins))


def _checked(plugin: type[Plugin]) -> type[Plugin]:
    if not issubclass(plugin, tuple(KINDS.values())) or not hasattr(plugin, "name"):
        raise PitviperError(f"{plugin.__name__} must subclass an interface, and have a `name`.")
    if inspect.isabstract(plugin):
        missing = ", ".join(sorted(plugin.__abstractmethods__))
        raise PitviperError(f"{plugin.__name__} does not implement {missing}.")
    return plugin


def _run_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"pitviper_file_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise FileNotFoundError("there is no such Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _clash(kind: str, name: str, packages: list[str]) -> PitviperError:
    return PitviperError(
        f"The {kind} {name!r} is offered by both {' and '.join(packages)}. Remove or rename one."
    )
