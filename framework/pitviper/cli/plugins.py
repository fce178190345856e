import logging
from typing import Annotated

import typer

from pitviper.cli import options

log = logging.getLogger(__name__)


def command(
    name: Annotated[str | None, typer.Argument(help="Show this plugin's parameters.")] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of recipes, for editors.")
    ] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference page.")] = False,
    plugins: options.Plugins = None,
) -> None:
    """List the installed plugins, or describe one."""
    import inspect
    import json

    from pitviper.errors import PitviperError, suggest
    from pitviper.recipes import reference
    from pitviper.recipes.registry import with_extras
    from pitviper.recipes.schema import recipe_schema
    from pitviper.utils.tables import table

    registry = with_extras(plugins)
    for problem in (*registry.failures, *registry.clashes()):
        log.warning(f"Warning: {problem}")
    if schema:
        print(json.dumps(recipe_schema(registry), indent=1))
    elif markdown:
        print(reference.markdown(registry))
    elif name is None:
        rows = [
            (o.plugin.kind, o.plugin.name, o.package, o.plugin.summary()) for o in registry.offers
        ]
        print(table(("Kind", "Name", "Package", "Summary"), rows))
    else:
        offers = [offer for offer in registry.offers if offer.plugin.name == name]
        if not offers:
            names = {offer.plugin.name for offer in registry.offers}
            raise PitviperError(f"No plugin is called {name!r}. {suggest(name, names)}")
        for offer in offers:
            plugin = offer.plugin
            print(f"{plugin.kind} {name}, from {offer.package}; bands: {', '.join(plugin.bands)}\n")
            print(inspect.cleandoc(plugin.__doc__ or ""), end="\n\n")
            if plugin.model_fields:
                header = ("Parameter", "Values", "Default", "Meaning")
                print(table(header, reference.parameters(plugin)))
                print()
