from typing import Annotated

import typer


def command(
    name: Annotated[str | None, typer.Argument(help="Print this recipe's file.")] = None,
) -> None:
    """List the built-in recipes, or print one."""
    from pitviper.errors import PitviperError, suggest
    from pitviper.recipes.reference import recipe_rows
    from pitviper.recipes.registry import installed
    from pitviper.utils.files import read_text
    from pitviper.utils.tables import table

    registry = installed()
    if name is None:
        print(table(("Recipe", "Made of", "Description"), recipe_rows(registry)))
    elif path := registry.recipe(name):
        print(read_text(path), end="")
    else:
        raise PitviperError(f"No recipe is called {name!r}. {suggest(name, registry.recipe_names)}")
