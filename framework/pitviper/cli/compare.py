import logging
from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options, scoring
from pitviper.errors import PitviperError, printable

log = logging.getLogger(__name__)


def command(
    context: typer.Context,
    recipes: Annotated[
        list[str],
        typer.Argument(metavar="RECIPE...", help="Recipes or models. --swap varies each of them."),
    ],
    test: Annotated[
        list[Path], typer.Option(metavar="DATASET", help="Labelled data; several are pooled.")
    ],
    train: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DATASET",
            help="Without it, protocol osu trains on each sequence's first three frames, and the "
            "others use the recipes' own weights.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FOLDER", help="Write results.csv and report.html."),
    ] = None,
    swap: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Try each plugin or value. Several make a grid."),
    ] = None,
    samples: Annotated[
        str | None,
        typer.Option(metavar="10,20,50", help="Train on so many people, and as much background."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of every recipe's training.")] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Use the recipes' own weights under protocol osu too.")
    ] = False,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Do not start from the recipes' own models.")
    ] = False,
    protocol: scoring.Protocol = "caltech",
    iou: scoring.Iou = None,
    min_score: scoring.MinScore = None,
    paired: scoring.Paired = False,
    degrade: scoring.Degrade = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    jobs: options.Jobs = 1,
    cluster: options.Cluster = None,
    threads: options.Threads = None,
) -> None:
    """Train and score recipes, or a grid of swaps, side by side."""
    import json

    from pitviper.comparison import compare, grid, report, tables
    from pitviper.utils.cluster import Workers
    from pitviper.utils.ownership import locked

    sizes = [] if samples is None else [size.strip() for size in samples.split(",")]
    if not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise PitviperError(f"--samples takes whole numbers, as in 10,20,50, not {samples!r}.")
    if out:
        report.check(out, overwrite)
        context.with_resource(locked(out / report.REPORT_NAME))
    comparison = compare(
        recipes,
        test,
        train or (),
        swaps=grid.parse_swaps(swap or ()),
        samples=[int(size) for size in sizes],
        seed=seed,
        shipped=shipped,
        from_scratch=from_scratch,
        protocol=protocol,
        iou=iou,
        min_score=min_score,
        paired=paired,
        degrade=degrade or (),
        overrides=overrides or (),
        plugins=plugins or (),
        workers=Workers(jobs, cluster),
    )
    # The files first: the reader of standard output may have gone.
    if out:
        report.write(comparison, out)
        log.info(f"Wrote {out / report.CSV_NAME} and {out / report.REPORT_NAME}.")
    if as_json:
        print(json.dumps(comparison.summary()))
        return
    shown = [tables.overview(comparison), *([] if out else tables.details(comparison))]
    print(printable("\n".join(comparison.notes)), *(table.text() for table in shown), sep="\n\n")
