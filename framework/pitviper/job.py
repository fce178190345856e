"""What a candidate or a feature is trained with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pitviper.plugin import State
from pitviper.sample import Sample
from pitviper.types import Band


@dataclass(frozen=True)
class TrainingJob:
    """The frames to learn from, and what long training needs: checkpoints and validation."""

    datasets: Mapping[str, Sequence[Sample]]
    band: Band
    seed: int
    resumed: State | None = None
    """What an interrupted run of the same job last gave to `checkpoint`."""
    checkpoint: Callable[[State], None] = lambda state: None
    """Keeps these arrays for `train --resume`."""
    validate: Callable[[State], float | None] = lambda state: None
    """The AP50, on held-out frames, of a scored candidate with this state; else None."""

    @property
    def samples(self) -> list[Sample]:
        return [sample for samples in self.datasets.values() for sample in samples]
