"""Several recipes, trained and scored side by side."""

from pitviper.comparison.comparing import compare
from pitviper.comparison.outcome import Comparison, Row

__all__ = ["Comparison", "Row", "compare"]
