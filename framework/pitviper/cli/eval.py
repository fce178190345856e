import logging
from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options, scoring
from pitviper.errors import PitviperError

log = logging.getLogger(__name__)


def command(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Labelled data; several are pooled.")
    ],
    recipe: options.Recipe = None,
    model: options.Model = None,
    detections: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Score .jsonl, .csv, .json (COCO) or .txt (KAIST)."),
    ] = None,
    protocol: scoring.Protocol = "caltech",
    iou: scoring.Iou = None,
    min_score: scoring.MinScore = None,
    paired: scoring.Paired = False,
    degrade: scoring.Degrade = None,
    curves: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the curves as pictures.")
    ] = None,
    as_json: options.Json = False,
    min_height: options.MinHeight = None,
    overwrite: options.Overwrite = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    threads: options.Threads = None,
) -> None:
    """Score a detector, or a file of detections, against labels."""
    import json

    from pitviper.evaluation import evaluate, plots, tables

    if detections and (recipe or model or overrides or min_height):
        raise PitviperError("Give either a detector, with --recipe or --model, or --detections.")
    if curves:
        plots.check_curves(curves, overwrite)
    evaluation = evaluate(
        detections or options.choose(recipe, model, [], overrides, plugins, min_height).load(),
        *datasets,
        protocol=protocol,
        iou=iou,
        min_score=min_score,
        paired=paired,
        degrade=degrade or (),
    )
    if not evaluation.figures["people"] and (ignored := evaluation.figures["ignored"]):
        log.warning(
            f"Protocol {protocol} ignores all {ignored} people. For small ones, use coco or osu."
        )
    print(json.dumps(evaluation.summary()) if as_json else tables.describe(evaluation))
    if curves:
        name = detections[0].name if detections else Path(model or recipe or "default").name
        plots.save_curves({name: evaluation}, curves, overwrite)
