"""Options that `eval` and `compare` share."""

from typing import Annotated

import typer

Protocol = Annotated[
    str, typer.Option(metavar="caltech|kaist|osu|coco", help="The rules to score by.")
]
Iou = Annotated[
    float | None, typer.Option(help="The overlap that finds a person; by default the protocol's.")
]
MinScore = Annotated[
    float | None,
    typer.Option(help="The threshold for counting; by default the recipe's. Curves ignore it."),
]
Paired = Annotated[bool, typer.Option("--paired", help="Score only frames that have both bands.")]
Degrade = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BAND=FAULT",
        help="Spoil a band of the test frames: dark, saturated, noise, frozen, missing or shift:N.",
    ),
]
