import logging
from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options
from pitviper.errors import PitviperError

log = logging.getLogger(__name__)

LensFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="That camera's own calibration, to undistort it first."),
]


def command(
    thermal: Annotated[str | None, typer.Argument(help="A thermal image, folder or video.")] = None,
    visible: options.Visible = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The recipe to write, with the registration in it.")
    ] = Path("registered.yaml"),
    overlay: Annotated[
        Path | None, typer.Option(help="The picture to judge it by; by default beside --out.")
    ] = None,
    points: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv",
            help="Rows of thermal_x, thermal_y, visible_x, visible_y. Without it, people are used.",
        ),
    ] = None,
    thermal_lens: LensFile = None,
    visible_lens: LensFile = None,
    frames: Annotated[int, typer.Option(min=1, max=10_000, help="Frame pairs to search.")] = 200,
    show: Annotated[
        bool, typer.Option("--show", help="Only draw the registration that the recipe has.")
    ] = False,
    recipe: options.Recipe = None,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    threads: options.Threads = None,
) -> None:
    """Work out how the visible camera lines up with the thermal one."""
    import numpy as np

    from pitviper.detection.fused import FusedDetector
    from pitviper.drawing import write_image
    from pitviper.multiband.registration import warp
    from pitviper.multiband.registration.calibrations import read_lens
    from pitviper.recipes import FusedRecipe, read_recipe
    from pitviper.recipes.registry import with_extras
    from pitviper.training.registration import Survey, is_written_recipe, write_recipe
    from pitviper.types import BANDS
    from pitviper.utils.files import protect_inputs
    from pitviper.utils.ownership import check_output

    picture = overlay or out.with_suffix(".png")
    if picture.suffix.lower() not in (".png", ".jpg", ".jpeg") or picture == out:
        raise PitviperError(f"{picture}: the overlay is a .png or .jpg, and --out a .yaml.")
    changes = [*(overrides or ()), *(() if show else ["registration=null"])]
    choice = options.choose(recipe, model, BANDS, changes, plugins)
    reference, detector = choice.reference, choice.load()
    if not isinstance(detector, FusedDetector) or detector.bands != BANDS:
        raise PitviperError(f"{reference} does not read both bands. Name a recipe such as dual.")
    sensors = options.sensors(thermal, visible, plugins) or detector.recipe.sensors
    if len(sensors) < 2:
        raise PitviperError("Name the thermal footage, and the visible footage with --visible.")
    named = (thermal, visible, reference, points, thermal_lens, visible_lens, *(plugins or ()))
    for output in (picture,) if show else (picture, out):
        protect_inputs(output, [Path(name) for name in named if name])
        # The overlay is judged as it is written, since an unsigned copy of it may be replaced.
        check_output(output, is_written_recipe, overwrite or output == picture)
    files = zip(BANDS, (thermal_lens, visible_lens), strict=True)
    survey = Survey(detector, sensors, {band: read_lens(file) for band, file in files if file})
    if show:
        shown = next(survey.pairs(1))
        registered = detector.registration.apply(shown["visible"], shown["thermal"].size)
        write_image(picture, warp.overlay(shown["thermal"], registered), overwrite)
        log.info(f"Wrote {picture}. Its red thermal outlines should lie on the visible picture's.")
        return
    found, fit, shown = survey.by_points(points) if points else survey.by_people(frames)
    registered = warp.Registration(found).apply(shown["visible"], found.thermal_size)
    write_image(picture, warp.overlay(shown["thermal"], registered), overwrite)
    base = read_recipe(reference, (), with_extras(plugins))
    assert isinstance(base, FusedRecipe)
    write_recipe(out, base, detector.recipe, found)
    log.info(
        f"{len(fit.errors)} pairs of {'points' if points else 'people'} line up to a median of "
        f"{np.median(fit.errors):.1f} thermal pixels.\n"
        f"In {picture}, the red thermal outlines should lie on the visible picture's. "
        f"Then use `--recipe {out}`."
    )
