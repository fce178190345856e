import logging
from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options

log = logging.getLogger(__name__)


def command(
    context: typer.Context,
    recipe: Annotated[str, typer.Argument(help="A recipe, or a model to fine-tune.")],
    datasets: Annotated[list[Path], typer.Argument(help="Labelled data, in any known layout.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write.")],
    positives_only: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATASET", help="Partly labelled data: it gives no background."),
    ] = None,
    other_band: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATASET", help="Data of the other band, to learn from as grey."),
    ] = None,
    first: Annotated[
        int | None, typer.Option(min=1, help="Use only each sequence's first frames (OSU: 3).")
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Do not start from the recipe's own model.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint of an interrupted run.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="Short for --set training.seed.")] = None,
    overwrite: options.Overwrite = False,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    threads: options.Threads = None,
) -> None:
    """Train a recipe on labelled frames, and write a model."""
    import time
    from dataclasses import replace

    from pitviper.datasets import load_dataset, short_name
    from pitviper.recipes import model_file, read_recipe
    from pitviper.recipes.registry import with_extras
    from pitviper.sample import Sample, recordings
    from pitviper.training import Trainer
    from pitviper.training.borrowing import borrow
    from pitviper.training.checkpoints import Checkpoints
    from pitviper.utils.files import protect_inputs
    from pitviper.utils.ownership import check_output, locked

    started = time.monotonic()
    changes = list(overrides or ())
    if seed is not None:
        changes += options.for_each_detector(recipe, changes, plugins, f"training.seed={seed}")
    checked = read_recipe(recipe, changes, with_extras(plugins))
    partly_labelled, borrowed = positives_only or [], other_band or []
    paths = [*datasets, *dict.fromkeys([*partly_labelled, *borrowed])]
    sources = [Path(recipe), *paths, *(plugins or ())]
    protect_inputs(out, [p for p in sources if not (p.is_dir() and out.suffix == ".pitviper")])
    check_output(out, model_file.has_header, overwrite)
    context.with_resource(locked(out))
    checkpoints = Checkpoints(out.with_name(f"{out.name}.checkpoint"), resume)
    named: dict[str, list[Sample]] = {}
    for path in paths:
        samples = [
            replace(sample, exhaustive=False) if path in partly_labelled else sample
            for recording in recordings(load_dataset(path, "train"))
            for sample in recording[:first]
        ]
        named[short_name(path, named)] = borrow(samples, checked) if path in borrowed else samples
    Trainer(named, from_scratch, checkpoints).train(checked).save(out)
    checkpoints.path.unlink(missing_ok=True)
    log.info(f"Wrote {out} after {time.monotonic() - started:.0f} s. Use it with --model.")
