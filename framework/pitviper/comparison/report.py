"""Writing a comparison's CSV file and its self-contained HTML report."""

import base64
from pathlib import Path

import jinja2
import yaml

from pitviper.comparison import tables
from pitviper.comparison.galleries import galleries
from pitviper.comparison.outcome import Comparison
from pitviper.detection.detector import portable
from pitviper.evaluation import plots
from pitviper.evaluation.tables import COLUMNS
from pitviper.utils.files import atomic
from pitviper.utils.grouping import grouped
from pitviper.utils.ownership import begins_with, check_output

CSV_NAME, REPORT_NAME = "results.csv", "report.html"
_CURVES_A_PLOT = 10


def check(folder: Path, overwrite: bool) -> None:
    check_output(folder / CSV_NAME, begins_with(rb"recipe,stage,part,"), overwrite)
    is_report = begins_with(rb"(?s)\s*<!DOCTYPE html>.{,500}<title>pitviper comparison<")
    check_output(folder / REPORT_NAME, is_report, overwrite)


def write(comparison: Comparison, folder: Path) -> None:
    text = page(comparison)  # first, so that its failure leaves the old pair of files
    with (
        atomic(folder / CSV_NAME) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        tables.write_csv(comparison, file)
    with atomic(folder / REPORT_NAME) as partial:
        partial.write_text(text, "utf-8", "replace")


def page(comparison: Comparison) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["yaml"] = lambda data: yaml.safe_dump(
        data, sort_keys=False, allow_unicode=True
    )
    return environment.get_template("report.html.jinja").render(
        comparison=comparison,
        portable=portable,
        overview=tables.overview(comparison),
        details=tables.details(comparison),
        headline=COLUMNS[comparison.protocol.headline],
        bars=_bars(comparison),
        curves=_curves(comparison),
        galleries=zip(comparison.rows, galleries(comparison), strict=True),
    )


def _bars(comparison: Comparison) -> list[list[float]]:
    """Each row's interval and headline figure, as percentages of one scale that starts at 0."""
    key = comparison.protocol.headline
    marks = [
        [*(row.evaluation.intervals[key] or (0, 0)), row.evaluation.figures[key] or 0]
        for row in comparison.rows
    ]
    top = max(map(max, marks)) or 1
    return [[round(100 * value / top, 1) for value in row] for row in marks]


def _curves(comparison: Comparison) -> list[dict[str, bytes]]:
    """SVG pictures by title. A training size has its own, and none has more lines than colours."""
    sets = []
    for rows in grouped(comparison.rows, lambda row: row.entry.samples).values():
        for start in range(0, len(rows), _CURVES_A_PLOT):
            lines = {row.entry.name: row.evaluation for row in rows[start : start + _CURVES_A_PLOT]}
            sets.append({t: plots.draw(kind, lines, "svg") for kind, t in plots.TITLES.items()})
    return sets
