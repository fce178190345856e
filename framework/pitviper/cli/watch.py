import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options
from pitviper.errors import PitviperError
from pitviper.utils.console import leaving_stalled_readers
from pitviper.utils.interrupts import until_interrupted

log = logging.getLogger(__name__)


def command(
    recipe: Annotated[
        str | None,
        typer.Argument(
            metavar="[RECIPE]", help="A name or file. By default the bands given choose."
        ),
    ] = None,
    thermal: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Instead of the recipe's thermal sensor.")
    ] = None,
    visible: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Instead of the recipe's visible sensor.")
    ] = None,
    model: options.Model = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Append to this .jsonl instead of printing.")
    ] = None,
    view: Annotated[bool, typer.Option("--view", help="Serve a live page on loopback.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's; 0 for any.")] = 8642,
    seconds: Annotated[
        float | None, typer.Option(min=0, max=1e9, help="Stop after this long.")
    ] = None,
    min_score: options.MinScore = None,
    min_height: options.MinHeight = None,
    overwrite: options.Overwrite = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    threads: options.Threads = None,
) -> None:
    """Find people in live cameras, until Ctrl-C."""
    from pitviper.streams.live.watch import Watch
    from pitviper.web.live import serving

    if recipe and ("://" in recipe or recipe.startswith("/dev/")):
        raise PitviperError(f"{recipe}: this is no recipe. Give it with --thermal or --visible.")
    given = options.sensors(thermal, visible, plugins)
    detector = options.choose(recipe, model, list(given), overrides, plugins, min_height).load()
    if not (sensors := {**detector.recipe.sensors, **given}):
        raise PitviperError(
            f"{detector.recipe.name} has no `sensors:`. Give --thermal or --visible; "
            "`--thermal simulated:` needs no camera."
        )
    watch = Watch(detector, sensors, options.sinks(plugins, out), min_score, overwrite)
    with ExitStack() as stack:
        stack.enter_context(until_interrupted())
        stack.enter_context(leaving_stalled_readers(watch.rig.stopped))
        if view:
            log.info(f"The live page is at {stack.enter_context(serving(watch, port))}")
        watch.run(seconds)
    counts = (f"{b}: {f.received} frames, {f.dropped} dropped" for b, f in watch.rig.feeds.items())
    log.info(f"{watch.results} results; {'; '.join(counts)}.")
    if watch.failed:
        raise PitviperError("A source gave no frames, or could not be read whole: see above.")
