"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from pitviper.errors import PitviperError
from pitviper.utils.parallel import limit_threads

if TYPE_CHECKING:
    from pitviper.detection.detector import Detector
    from pitviper.interfaces import Sensors, Sink
    from pitviper.types import Band


def _limit(count: int | None) -> int | None:
    limit_threads(count)
    return count


Threads = Annotated[
    int | None,
    typer.Option(min=1, max=1024, callback=_limit, help="Threads to use; by default, every core."),
]
"""Applied while parsing, before NumPy is imported; the command need not read it."""
Recipe = Annotated[
    str | None,
    typer.Option("--recipe", "-r", metavar="NAME|FILE", help="By default the bands given choose."),
]
Model = Annotated[Path | None, typer.Option("--model", "-m", help="A trained model file.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a value of the recipe."),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Also offer the plugins in this file."),
]
MinScore = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="By default the recipe's; 0 gives all that a curve needs."),
]
MinHeight = Annotated[
    int | None,
    typer.Option(min=1, help="The shortest people to look for, in pixels. Smaller is slower."),
]
Visible = Annotated[
    str | None, typer.Option(metavar="SOURCE", help="The visible footage of the same moments.")
]
Jobs = Annotated[int, typer.Option(min=1, max=1024, help="Work in this many processes.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster of this scheduler.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that pitviper did not write.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Choice(NamedTuple):
    """The arguments of `pitviper.load`."""

    reference: str
    overrides: list[str]
    plugins: list[Path]

    def load(self) -> "Detector":
        from pitviper.detection.loading import load

        return load(*self)


def choose(
    recipe: str | None,
    model: Path | None,
    bands: Sequence["Band"],
    overrides: list[str] | None,
    plugins: list[Path] | None,
    min_height: int | None = None,
) -> Choice:
    """The detector that the options name, or else the default one for these bands."""
    if recipe and model:
        raise PitviperError("Give --recipe or --model, not both. A model holds its own recipe.")
    if model and not model.is_file():
        raise PitviperError(f"{model}: there is no such model file.")
    default = "dual" if len(bands) > 1 else bands[0] if bands else "thermal"
    reference = str(model.absolute() if model else recipe or default)
    changes = list(overrides or ())
    if min_height:
        setting = f"candidate.min_height={min_height}"
        changes += for_each_detector(reference, changes, plugins, setting)
    return Choice(reference, changes, plugins or [])


def for_each_detector(
    reference: str, overrides: list[str], plugins: list[Path] | None, setting: str
) -> list[str]:
    """The setting as overrides for every detector of the recipe that the options name."""
    from pitviper.recipes import read_recipe, recipe
    from pitviper.recipes.registry import with_extras

    return recipe.for_each_detector(
        read_recipe(reference, overrides, with_extras(plugins)), setting
    )


def recordings(
    thermal: list[str] | None, visible: list[str] | None, plugins: list[Path] | None
) -> list["Sensors"]:
    """The sensors of each recording named on the command line."""
    from pitviper.recipes.registry import with_extras

    given: dict[Band, list[str] | None] = {"thermal": thermal, "visible": visible}
    sources = {band: names for band, names in given.items() if names}
    if len({len(names) for names in sources.values()}) > 1:
        raise PitviperError("Give one --visible for each thermal source, in the same order.")
    registry = with_extras(plugins)
    return [
        {band: registry.sensor_for(name) for band, name in zip(sources, names, strict=True)}
        for names in zip(*sources.values(), strict=True)
    ]


def sensors(thermal: str | None, visible: str | None, plugins: list[Path] | None) -> "Sensors":
    """Those of one recording."""
    named = recordings([thermal] if thermal else None, [visible] if visible else None, plugins)
    return named[0] if named else {}


def sinks(plugins: list[Path] | None, out: Path | None, **others: Path | None) -> list["Sink"]:
    """One for `--out`, or else for standard output, and one for each other option given."""
    from pitviper.recipes.registry import with_extras

    targets = {"out": out} | {option: path for option, path in others.items() if path}
    registry = with_extras(plugins)
    return [registry.sink_for(option, path) for option, path in targets.items()]
