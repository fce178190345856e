"""A JSON Schema of recipes, for completion in editors."""

from typing import Any

from pydantic.json_schema import models_json_schema

from pitviper.interfaces import KINDS
from pitviper.plugin import Strict
from pitviper.recipes.checking import FUSED_SECTIONS, SINGLE_SECTIONS
from pitviper.recipes.registry import Registry
from pitviper.recipes.settings import Gate, Rescore, Single
from pitviper.types import BANDS


def recipe_schema(registry: Registry) -> dict[str, Any]:
    """Nothing in it is required, since `extends` may supply any key."""
    sections = SINGLE_SECTIONS | FUSED_SECTIONS
    plugins = [offer.plugin for offer in registry.offers]
    models: list[type[Strict]] = [Single, Gate, Rescore, *sections.values(), *plugins]
    references, root = models_json_schema([(model, "validation") for model in models])
    definitions = root["$defs"]

    def definition(model: type[Strict]) -> dict[str, Any]:
        found = definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]
        found.pop("required", None)
        return found

    for kind in KINDS:
        of_kind = [plugin for plugin in plugins if plugin.kind == kind]
        for plugin in of_kind:
            definition(plugin)["properties"]["use"] = {"const": plugin.name}
        definitions[f"any-{kind}"] = {
            "anyOf": [{"const": p.name, "description": p.summary()} for p in of_kind]
            + [references[plugin, "validation"] for plugin in of_kind]
        }
    role = {kind: {"$ref": f"#/$defs/any-{kind}"} for kind in KINDS}
    stage = {kind: role[kind] for kind in ("feature", "classifier")}
    stage["rescore"] = definition(Rescore)
    named = {"anyOf": [{"enum": registry.recipe_names}, {"type": "string"}]}
    single = {
        "extends": named | {"description": "A recipe or model to start from."},
        **definition(Single)["properties"],
        "sensors": _keys(dict.fromkeys(BANDS, role["sensor"])),
        "filters": {"type": "array", "items": role["filter"]},
        "sinks": {"type": "array", "items": role["sink"]},
        "candidate": role["candidate"],
        **{name: {"anyOf": [schema, {"type": "null"}]} for name, schema in stage.items()},
        "then": {"type": "array", "items": _keys(stage | definition(Gate)["properties"])},
        **{name: definition(model) for name, model in SINGLE_SECTIONS.items()},
    }
    fused = {
        "detectors": {
            "type": ["object", "array"],
            "items": named,
            "additionalProperties": {"anyOf": [named, _keys(single)]},
        },
        "fuser": role["fuser"],
        **{name: definition(model) for name, model in FUSED_SECTIONS.items()},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "pitviper recipe",
        **_keys(single | fused),
        "$defs": definitions,
    }


def _keys(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}
