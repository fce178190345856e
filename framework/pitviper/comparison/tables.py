"""A comparison as tables, for the terminal, the report and a spreadsheet."""

import csv
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TextIO

from pitviper.comparison.outcome import Comparison, Row
from pitviper.evaluation import Evaluation
from pitviper.evaluation.tables import COLUMNS, keys_for, rules, shown, shown_interval
from pitviper.recipes import SingleRecipe
from pitviper.utils.files import spreadsheet_text
from pitviper.utils.grouping import grouped
from pitviper.utils.tables import table

_COUNTS = ("people", "found", "false_alarms", "sensitivity", "ppv")


class Table(NamedTuple):
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many columns at the left hold names."""

    def text(self) -> str:
        return f"{self.title}\n{table(self.header, self.rows, self.names)}"


def overview(comparison: Comparison) -> Table:
    protocol, figures = comparison.protocol, comparison.best.evaluation.figures
    first = protocol.headline
    keys = keys_for(protocol)
    keys += [key for key in ("miss_rate", "ap") if first == "errors"]
    keys = [key for key in keys if key != first]
    header = ["recipe", COLUMNS[first].title, "95% interval", "minus the best", "verdict"]
    rows = [
        [
            row.entry.name,
            shown(first, row.evaluation.figures[first]),
            shown_interval(first, row.evaluation.intervals[first]),
            ""
            if row is comparison.best
            else shown_interval(first, comparison.behind_best(row), "+"),
            comparison.verdict(row),
            *(shown(key, row.evaluation.figures[key]) for key in keys),
            f"{row.ms_per_frame:.2f}",
        ]
        for row in comparison.rows
    ]
    return Table(
        f"{rules(protocol)}: {figures['frames']} frames, {figures['people']} people, "
        f"{figures['ignored']} ignored",
        "Intervals come from resampling blocks of test frames. A recipe is within noise of the "
        "best when the interval of their difference holds 0. They leave out the luck of training: "
        "try another --seed for that. Counts are at each recipe's threshold, and errors are misses "
        "plus false alarms. Times are medians for each recipe run alone, without decoding.",
        [*header, *(COLUMNS[key].title for key in keys), "ms a frame"],
        rows,
    )


def details(comparison: Comparison) -> list[Table]:
    """Figures for each sequence, and for the two stages apart."""
    whole = {row.entry.name: row.evaluation for row in comparison.rows}
    staged = [row for row in comparison.rows if row.candidates]
    tables = []
    if comparison.best.evaluation.parts:
        keys = ["frames", "people", *keys_for(comparison.protocol)]
        tables.append(_by_part("Each part of the test set", "", "recipe", whole, keys))
    if staged:
        tables += [
            _by_part(
                "The candidate stage alone",
                "Every proposal counts as a detection. PPV is 1 - false alarms / people.",
                "candidate",
                _distinct_candidates(staged),
                ("frames", *_COUNTS),
            ),
            _by_part(
                "Classification of the candidates",
                "Only the people whom the candidate stage found count here.",
                "recipe",
                {row.entry.name: row.stages["classification"] for row in staged},
                _COUNTS,
            ),
        ]
    return tables


def write_csv(comparison: Comparison, file: TextIO) -> None:
    """A line for each recipe, stage and part of the test set."""
    estimates = list(comparison.best.evaluation.intervals)
    ends = [f"{key}_{end}" for key in (*estimates, "minus_best") for end in ("low", "high")]
    table = csv.DictWriter(
        file, ["recipe", "stage", "part", *COLUMNS, "min_score", "ms_per_frame", "verdict", *ends]
    )
    table.writeheader()
    for row in comparison.rows:
        for stage, evaluation in row.stages.items():
            line = {"recipe": spreadsheet_text(row.entry.name), "stage": stage}
            overall: dict[str, object] = {"part": "all", "min_score": evaluation.min_score}
            if stage == "detector":
                intervals = {**evaluation.intervals, "minus_best": comparison.behind_best(row)}
                overall |= {"ms_per_frame": row.ms_per_frame, "verdict": comparison.verdict(row)}
                values = [end for interval in intervals.values() for end in interval or ("", "")]
                overall |= zip(ends, values, strict=True)
            table.writerow({**line, **evaluation.figures, **overall})
            for part, figures in evaluation.parts:
                table.writerow({**line, "part": spreadsheet_text(part), **figures})


def _by_part(
    title: str, note: str, subject: str, evaluations: Mapping[str, Evaluation], keys: Sequence[str]
) -> Table:
    rows = [
        ["" if position else name, part, *(shown(key, figures[key]) for key in keys)]
        for name, evaluation in evaluations.items()
        for position, (part, figures) in enumerate([("all", evaluation.figures), *evaluation.parts])
    ]
    return Table(title, note, [subject, "part", *(COLUMNS[key].title for key in keys)], rows, 2)


def _distinct_candidates(rows: Sequence[Row]) -> dict[str, Evaluation]:
    """Named after the plugin, and after the first recipe that has it if they are not all alike."""
    stages = [
        (row.recipe.candidate.name, row.entry.name, row.candidates)
        for row in rows
        if row.candidates and isinstance(row.recipe, SingleRecipe)
    ]
    groups = grouped(stages, lambda stage: (stage[0], stage[2].detections.xyxy.tobytes())).values()
    named = {}
    for (plugin, recipe, evaluation), *others in groups:
        users = f" of {recipe}" + (f" and {len(others)} more" if others else "")
        named[plugin + (users if len(groups) > 1 else "")] = evaluation
    return named
