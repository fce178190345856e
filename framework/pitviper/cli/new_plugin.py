from pathlib import Path
from typing import Annotated

import typer


def command(
    kind: Annotated[
        str, typer.Argument(help="candidate, feature, classifier, sensor, fuser, filter or sink.")
    ],
    name: Annotated[str, typer.Argument(help="What recipes will call it, such as my-edges.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A new folder; by default pitviper-NAME.")
    ] = None,
) -> None:
    """Write an installable plugin package, with its tests."""
    import shlex

    from pitviper.cli.scaffold import write_package

    folder = out or Path(f"pitviper-{name}")
    module = write_package(kind, name, folder)
    place = shlex.quote(str(folder.absolute()))
    print(f"Wrote {module}. Edit it, then:\n  pip install -e {place}[test]\n  pytest {place}")
