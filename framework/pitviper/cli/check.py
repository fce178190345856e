import logging
from typing import Annotated

import typer

from pitviper.cli import options

log = logging.getLogger(__name__)


def command(
    recipe: Annotated[str, typer.Argument(help="A recipe's name or file, or a model.")],
    resolved: Annotated[
        bool, typer.Option("--resolved", help="Print it with every default filled in.")
    ] = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
) -> None:
    """Report every fault of a recipe, and whether it needs training."""
    import yaml

    from pitviper.detection.loading import UntrainedError, load
    from pitviper.errors import printable, redact
    from pitviper.recipes import read_recipe
    from pitviper.recipes.reference import composition
    from pitviper.recipes.registry import with_extras

    checked = read_recipe(recipe, overrides or (), with_extras(plugins))
    try:
        used = load(recipe, overrides or (), plugins or ()).trained_on
        sets = ", ".join(f"{data.name} ({data.frames} frames)" for data in used)
        state = f"Ready to run, trained on {sets}." if used else "Ready to run."
    except UntrainedError as error:
        state = str(error)
    if resolved:
        text = yaml.safe_dump(checked.data(), sort_keys=False, allow_unicode=True, width=1000)
        print(redact(text), end="")
    verdict = f"{recipe} is sound: {composition(checked)}.\n{state}"
    (log.info if resolved else print)(printable(verdict))
