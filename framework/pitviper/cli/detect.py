from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options


def command(
    thermal: Annotated[
        list[str] | None,
        typer.Argument(metavar="[THERMAL]...", help="Images, folders, videos or streams."),
    ] = None,
    visible: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE", help="Visible footage: one for each thermal source, or alone."
        ),
    ] = None,
    recipe: options.Recipe = None,
    model: options.Model = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Write .jsonl, .csv or .json (COCO) instead of printing."),
    ] = None,
    render: Annotated[
        Path | None, typer.Option(help="Annotated frames: a folder, an image or a video (.mp4).")
    ] = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save what each stage saw.")
    ] = None,
    min_score: options.MinScore = None,
    min_height: options.MinHeight = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on an interrupted run with the same --out.")
    ] = False,
    overwrite: options.Overwrite = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    threads: options.Threads = None,
    jobs: options.Jobs = 1,
    cluster: options.Cluster = None,
) -> None:
    """Find people, and print one line of JSON for each frame."""
    from pitviper.streams.batch import Batch
    from pitviper.utils.cluster import Workers

    recordings = options.recordings(thermal, visible, plugins)
    bands = list(recordings[0]) if recordings else []
    choice = options.choose(recipe, model, bands, overrides, plugins, min_height)
    sinks = options.sinks(plugins, out, render=render, explain=explain)
    batch = Batch(*choice, min_score)
    raise typer.Exit(batch.run(recordings, sinks, resume, Workers(jobs, cluster), overwrite))
