from pathlib import Path
from typing import Annotated

import typer

from pitviper.cli import options


def command(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")] = Path(
        "pitviper-demo"
    ),
    dataset: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Instead, write a small labelled set to practise on."),
    ] = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
) -> None:
    """Find the people in a simulated street, and draw them."""
    from pitviper.streams import demo

    if dataset:
        demo.write_dataset(dataset)
        print(f"Wrote {dataset / 'train'} and {dataset / 'test'}.")
    else:
        print(demo.run(out, overwrite))
