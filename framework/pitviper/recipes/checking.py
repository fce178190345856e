"""From a document to a recipe, collecting every fault on the way."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from pitviper.errors import PitviperError, redact, suggest
from pitviper.interfaces import Candidate, Classifier, Feature, Filter, Fuser, Sensor, Sink
from pitviper.multiband.pairing import Pairing
from pitviper.multiband.registration.settings import RegistrationSettings
from pitviper.plugin import Plugin, Strict
from pitviper.recipes.documents import Overrides, Reader
from pitviper.recipes.recipe import FusedRecipe, Recipe, SingleRecipe, Stage
from pitviper.recipes.registry import Registry, installed
from pitviper.recipes.settings import Common, Gate, Nms, Rescore, Single, Training
from pitviper.types import BANDS, Band
from pitviper.utils.faults import Key, report
from pitviper.utils.parsing import Document

Settings = TypeVar("Settings", bound=Strict)

SINGLE_SECTIONS: dict[str, type[Strict]] = {"nms": Nms, "training": Training}
FUSED_SECTIONS: dict[str, type[Strict]] = {"registration": RegistrationSettings, "pairing": Pairing}
_STAGE_KEYS = (Feature.kind, Classifier.kind, "rescore")
_SHARED_KEYS = ("sensors", "filters", "sinks")


def read_recipe(
    reference: str | Path, overrides: Overrides = (), registry: Registry | None = None
) -> Recipe:
    """A built-in recipe's name, a recipe file or a model file, checked whole."""
    registry = registry or installed()
    document = Reader(registry).read(reference, overrides)
    checker = _Checker(document, registry, str(reference))
    is_fused = "detectors" in document.data or "fuser" in document.data
    recipe = checker.fused(document.data) if is_fused else checker.single(document.data, ())
    if document.faults:
        raise report(document.faults)
    return recipe


class _Checker:
    """A part with a fault comes back as None, and the recipe around it is never handed out."""

    def __init__(self, document: Document, registry: Registry, name: str) -> None:
        self._document, self._registry, self._name = document, registry, name
        self._packages: dict[str, str] = {}

    def single(self, data: dict[str, Any], key: Key) -> SingleRecipe:
        others = (*_SHARED_KEYS, Candidate.kind, *_STAGE_KEYS, "then", *SINGLE_SECTIONS)
        own = self._settings(Single, data, key, others)
        band = data.get("band", "thermal")
        candidate = self._plugin(Candidate, data.get("candidate"), (*key, Candidate.kind), band)
        stages = []
        if any(data.get(name) is not None for name in (Feature.kind, Classifier.kind, "then")):
            stages.append(self._stage(data, key, band, None))
        elif candidate is not None and not candidate.scored:
            message = (
                f"{candidate.name} does not score its regions: add a feature and a classifier."
            )
            self._document.fault((*key, Candidate.kind), message)
        for position, later in enumerate(self._shaped(list, data.get("then"), (*key, "then"))):
            where = (*key, "then", position)
            node = self._shaped(dict, later, where)
            gate = self._settings(Gate, node, where, _STAGE_KEYS)
            stages.append(self._stage(node, where, band, gate))
        if candidate is not None and stages and stages[0].feature is not None:
            candidate = candidate.suited_to(stages[0].feature)
        return SingleRecipe(
            **self._common(data, key, band) | self._sections(SINGLE_SECTIONS, data, key),
            settings=own,
            candidate=candidate,
            stages=tuple(stages),
        )

    def fused(self, data: dict[str, Any]) -> FusedRecipe:
        others = (*_SHARED_KEYS, "detectors", Fuser.kind, *FUSED_SECTIONS)
        own = self._settings(Common, data, (), others)
        detectors = {}
        for name, member in self._shaped(dict, data.get("detectors"), ("detectors",)).items():
            key = ("detectors", name)
            node = self._shaped(dict, member, key)
            if "detectors" in node:
                self._document.fault(key, "A fuser takes single-band detectors, not fused ones.")
                continue
            detectors[name] = self.single(node, key)
            if name in BANDS and node.get("band", "thermal") != name:
                self._document.fault(key, f"This detector does not read the {name} band.")
        if not data.get("detectors"):
            self._document.fault(("detectors",), "A fuser needs detectors.")
        fuser = self._plugin(Fuser, data.get("fuser"), (Fuser.kind,))
        if fuser is not None and not self._document.faults:
            members = {
                n: (r.settings.band, [*r.filters, *r.plugins.values()])
                for n, r in detectors.items()
            }
            for fault in fuser.validate_detectors(members):
                self._document.fault((Fuser.kind,), fault)
        return FusedRecipe(
            **self._common(data, (), *BANDS) | self._sections(FUSED_SECTIONS, data, ()),
            settings=own,
            detectors=detectors,
            fuser=fuser,
        )

    def _common(self, data: dict[str, Any], key: Key, *bands: Band) -> dict[str, Any]:
        sensors = {}
        for band, node in self._shaped(dict, data.get("sensors"), (*key, "sensors")).items():
            where = (*key, "sensors", band)
            if band not in BANDS:
                self._document.fault(where, f"Unknown band. {suggest(band, BANDS)}")
            sensors[band] = self._plugin(Sensor, node, where, band)
        return {
            "name": self._name,
            "packages": self._packages,
            "sensors": sensors,
            "filters": self._plugins(Filter, data.get("filters"), (*key, "filters"), *bands),
            "sinks": self._plugins(Sink, data.get("sinks"), (*key, "sinks")),
        }

    def _sections(
        self, sections: dict[str, type[Strict]], data: dict[str, Any], key: Key
    ) -> dict[str, Any]:
        return {
            name: self._settings(kind, self._shaped(dict, data.get(name), where), where)
            for name, kind in sections.items()
            for where in [(*key, name)]
        }

    def _stage(self, data: dict[str, Any], key: Key, band: Band, gate: Gate | None) -> Stage:
        optional: dict[str, Any] = {} if data.get("rescore") is None else {"rescore": Rescore}
        return Stage(
            self._plugin(Feature, data.get("feature"), (*key, "feature"), band),
            self._plugin(Classifier, data.get("classifier"), (*key, "classifier"), band),
            gate,
            **self._sections(optional, data, key),
        )

    def _plugins(self, kind: type[Plugin], given: Any, key: Key, *bands: Band) -> tuple[Any, ...]:
        nodes = enumerate(self._shaped(list, given, key))
        return tuple(self._plugin(kind, node, (*key, at), *bands) for at, node in nodes)

    def _plugin(self, interface: type[Plugin], given: Any, key: Key, *bands: Band) -> Any:
        kind, node = interface.kind, {"use": given} if isinstance(given, str) else given
        if not isinstance(node, dict) or not isinstance(name := node.get("use"), str):
            names = ", ".join(self._registry.names(kind))
            found = "It is missing" if given is None else f"Got {_shown(given)}"
            message = f"{found}. Name a {kind}, alone or as `use:` with parameters: {names}."
            self._document.fault(key, message)
            return None
        try:
            offer = self._registry.find(kind, name)
        except PitviperError as error:
            message = str(error)
            package = self._document.packages.get(f"{kind} {name}")
            if package and name not in self._registry.names(kind):
                remedy = "Add `--plugin` with" if package.endswith(".py") else "Install the package"
                message = f"This model needs the {kind} {name!r}. {remedy} {package}. {message}"
            self._document.fault((*key, "use") if isinstance(given, dict) else key, message)
            return None
        for band in (band for band in bands if band in BANDS and band not in offer.plugin.bands):
            needed = " or ".join(offer.plugin.bands)
            message = f"{name} works on the {needed} band only, and here the band is {band}."
            self._document.fault(key, message)
        self._packages[f"{kind} {name}"] = offer.package
        return self._settings(offer.plugin, node, key, ("use",))

    def _settings(
        self, kind: type[Settings], data: dict[str, Any], key: Key, others: Iterable[str] = ()
    ) -> Settings:
        """Validate the keys of `data` that are not among `others`."""
        valid = [*kind.model_fields, *others]
        for name in data.keys() - valid:
            message = f"Unknown key, set to {_shown(data[name])}. {suggest(name, valid)}"
            self._document.fault((*key, name), message)
        try:
            return kind.model_validate(
                {name: value for name, value in data.items() if name in kind.model_fields},
                context=lambda name, path: self._document.place((*key, name)).anchor(path),
            )
        except ValidationError as error:
            for detail in error.errors():
                message = detail["msg"].removeprefix("Value error, ").rstrip(".") + "."
                if detail["loc"] and detail["type"] != "missing":
                    message += f" Got {_shown(detail['input'])}."
                if detail["type"] == "literal_error":
                    choices = detail["ctx"]["expected"].split("'")[1::2]
                    hint = suggest(str(detail["input"]), choices)
                    message += f" {hint}" if hint.endswith("?") else ""
                self._document.fault((*key, *detail["loc"]), message)
        except PitviperError as error:
            self._document.fault(key, str(error))
        return cast(Settings, None)

    def _shaped(self, shape: type, value: Any, key: Key) -> Any:
        if value is not None and not isinstance(value, shape):
            wanted = "a list" if shape is list else "keys and values"
            self._document.fault(key, f"Expected {wanted}. Got {_shown(value)}.")
        return value if isinstance(value, shape) else shape()


def _shown(value: Any) -> str:
    # Redact before shortening, which could cut a URL so that its password is not recognised.
    text = redact(repr(value))
    return text if len(text) <= 80 else f"{text[:77]}..."
