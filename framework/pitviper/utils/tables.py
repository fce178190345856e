"""Tables as text."""

import sys
from collections.abc import Iterable, Sequence

from pitviper.errors import printable


def table(header: Sequence[str], rows: Iterable[Sequence[str]], names: int | None = None) -> str:
    """Prose is wrapped to fit a terminal. Figures, after the first `names` columns, never are."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=None, pad_edge=False, header_style=None)
    for position, title in enumerate(header):
        is_figure = names is not None and position >= names
        shown.add_column(
            Text(printable(title)), overflow="fold", justify="right" if is_figure else "left"
        )
    for row in rows:
        shown.add_row(*(Text(printable(cell)) for cell in row))  # a user's brackets are not markup
    console = Console(width=None if names is None and sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(shown)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
