"""Figures as text."""

from collections.abc import Mapping
from typing import NamedTuple

from pitviper.evaluation.protocols import Protocol
from pitviper.evaluation.scoring import Evaluation
from pitviper.utils.tables import table


class Column(NamedTuple):
    title: str
    format: str = ".0f"
    higher_is_better: bool = False


COLUMNS = {
    "frames": Column("frames"),
    "people": Column("people"),
    "ignored": Column("ignored"),
    "miss_rate": Column("miss rate %", ".2f"),
    "ap": Column("AP", ".3f", True),
    "ap50": Column("AP50", ".3f", True),
    "found": Column("found"),
    "false_alarms": Column("false alarms"),
    "errors": Column("errors"),
    "sensitivity": Column("sensitivity", ".1%"),
    "ppv": Column("PPV", ".1%"),
    "precision": Column("precision", ".1%"),
}


def keys_for(protocol: Protocol) -> list[str]:
    """The figures that a protocol reports."""
    if protocol.headline == "errors":
        return ["found", "false_alarms", "sensitivity", "ppv", "precision"]
    precision = "ap50" if protocol.ious == (0.5,) else "ap"
    first = ["ap", "ap50"] if len(protocol.ious) > 1 else ["miss_rate", precision]
    return [*first, "found", "false_alarms"]


def shown(key: str, value: float | None, sign: str = "") -> str:
    return "-" if value is None else format(value, sign + COLUMNS[key].format)


def shown_interval(key: str, interval: tuple[float, float] | None, sign: str = "") -> str:
    return " to ".join(shown(key, end, sign) for end in interval) if interval else "-"


def describe(evaluation: Evaluation) -> str:
    protocol, intervals = evaluation.protocol, evaluation.intervals
    keys = ["frames", "people", "ignored", *keys_for(protocol)]

    def row(name: str, figures: Mapping[str, float | None]) -> list[str]:
        return [name, *(shown(key, figures[key]) for key in keys)]

    rows = [["", *(COLUMNS[key].title for key in keys)], row("all", evaluation.figures)]
    rows.append(
        ["95% interval", *(shown_interval(k, intervals[k]) if k in intervals else "" for k in keys)]
    )
    rows += [row(name, figures) for name, figures in evaluation.parts]
    counts = "Counts are of every detection"
    if evaluation.min_score is not None:
        counts = f"Counts are at scores of {evaluation.min_score:g} or more"
    return f"{rules(protocol)}. {counts}.\n{table(rows[0], rows[1:], names=1)}"


def rules(protocol: Protocol) -> str:
    ious = " to ".join(f"{iou:g}" for iou in sorted({protocol.ious[0], protocol.ious[-1]}))
    return f"Protocol {protocol.name}, IoU {ious}"
