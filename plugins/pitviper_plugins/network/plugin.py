"""What the candidate and the feature that hold a network have in common."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import ClassVar

from pydantic import Field

from pitviper import Adjustable, PitviperError, Plugin, Sample, State
from pitviper.types import Band
from pitviper_plugins.network.design import Design
from pitviper_plugins.network.runtime import Network


class NetworkPlugin(Plugin):
    """Trains, stores and restores one network."""

    fine_tunes = True
    design: ClassVar[Design]
    steps_for_a_frame: ClassVar[int]

    steps: Adjustable[int | None] = Field(default=None, ge=1, le=10**7)
    """Batches to train on. By default, as many as suit the number of frames."""

    _network: Network | None = None

    @property
    def network(self) -> Network:
        if self._network is None:
            raise PitviperError(f"The {self.kind} {self.name} has not been trained.")
        return self._network

    def fit(self, samples: Sequence[Sample], band: Band, seed: int) -> None:
        if not any(len(sample.people) for sample in samples):
            raise PitviperError("The training frames have nobody in them to learn from.")
        if find_spec("torch") is None:
            raise PitviperError(
                f"Training the {self.kind} {self.name} needs PyTorch: pip install torch"
            )
        from pitviper_plugins.network.training import train

        steps = self.steps or self.steps_for_a_frame * min(max(len(samples), 80), 2000)
        start = self._network.weights if self._network else None
        self.restore(train(self.design, samples, band, steps, seed, start))

    def state(self) -> State:
        return self.network.weights

    def restore(self, state: State) -> None:
        self._network = Network(self.design, state)
