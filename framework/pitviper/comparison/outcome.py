"""What a comparison found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pitviper.comparison.grid import Entry
from pitviper.evaluation import Evaluation, resampling
from pitviper.evaluation.protocols import Protocol
from pitviper.evaluation.tables import COLUMNS
from pitviper.recipes import Recipe
from pitviper.sample import Sample


@dataclass(frozen=True, eq=False)
class Row:
    entry: Entry
    recipe: Recipe
    evaluation: Evaluation
    candidates: Evaluation | None
    """Every proposal, scored as a detection. None without one candidate stage to score."""
    ms_per_frame: float

    @cached_property
    def stages(self) -> dict[str, Evaluation]:
        """The whole detector, its candidate alone, and what follows among the people proposed."""
        if self.candidates is None:
            return {"detector": self.evaluation}
        return {
            "detector": self.evaluation,
            "candidates": self.candidates,
            "classification": self.evaluation.among(self.candidates.reached),
        }


@dataclass(frozen=True, eq=False)
class Comparison:
    protocol: Protocol
    rows: Sequence[Row]
    samples: Sequence[Sample]
    """The frames that were scored."""
    notes: Sequence[str]
    """What was trained and tested on."""

    @cached_property
    def best(self) -> Row:
        key = self.protocol.headline
        sign = -1 if COLUMNS[key].higher_is_better else 1
        return min(self.rows, key=lambda row: sign * (row.evaluation.figures[key] or 0))

    def behind_best(self, row: Row) -> tuple[float, float] | None:
        """The 95% interval of a row's headline figure minus the best row's, on the same draws."""
        key = self.protocol.headline
        return resampling.interval(
            row.evaluation.resampled[key] - self.best.evaluation.resampled[key]
        )

    def verdict(self, row: Row) -> str:
        if row is self.best:
            return "best"
        low, high = self.behind_best(row) or (0, 0)
        return "within noise" if low <= 0 <= high else "worse"

    def summary(self) -> list[dict[str, Any]]:
        """As plain data."""
        return [
            {
                "recipe": row.entry.name,
                **row.evaluation.summary(),
                "ms_per_frame": row.ms_per_frame,
                "minus_best": self.behind_best(row),
                "verdict": self.verdict(row),
                **{name: part.summary() for name, part in row.stages.items() if name != "detector"},
            }
            for row in self.rows
        ]
