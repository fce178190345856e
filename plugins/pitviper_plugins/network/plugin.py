"""What the candidate and the feature that hold a network have in common."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pitviper import Adjustable, PitviperError, Plugin, Sample, State, TrainingJob
from pitviper.types import Band
from pitviper_plugins.network.architecture import Architecture, built_in, read
from pitviper_plugins.network.runtime import Network
from pitviper_plugins.onnx_session import Runtime

_COUNTED_FRAMES = (80, 2000)
_FROM_SCRATCH = 3
"""Times as many steps as fine-tuning takes."""


class NetworkPlugin(Plugin):
    """Trains, stores and restores one network."""

    fine_tunes = True
    steps_for_a_frame: ClassVar[int]

    architecture: Path | None = None
    """A YAML file that describes the network to train, in place of the built-in one."""
    steps: Adjustable[int | None] = Field(default=None, ge=1, le=10**7)
    """Batches to train on. By default, as many as suit the number of frames."""
    batch: Adjustable[int | None] = Field(default=None, ge=2, le=4096)
    """Crops in a batch. By default, as many as suit the CPU or the GPU."""
    runtime: Runtime = "cpu"
    """The ONNX Runtime execution provider, such as `cuda`, `openvino` or `coreml`."""
    int8: Adjustable[bool | None] = None
    """Run in 8-bit integers, if the model allows. By default, only on the `cpu` runtime."""

    _network: Network | None = None

    @property
    def network(self) -> Network:
        if self._network is None:
            raise PitviperError(f"The {self.kind} {self.name} has not been trained.")
        return self._network

    def fit(self, samples: Sequence[Sample], band: Band, seed: int) -> None:
        self.train(TrainingJob({"": samples}, band, seed))

    def train(self, job: TrainingJob) -> None:
        if not any(len(sample.people) for sample in job.samples):
            raise PitviperError("The training frames have nobody in them to learn from.")
        if find_spec("torch") is None:
            raise PitviperError(
                f"Training the {self.kind} {self.name} needs PyTorch: pip install torch"
            )
        from pitviper_plugins.network.training.loop import Schedule, train

        frames = min(max(len(job.samples), _COUNTED_FRAMES[0]), _COUNTED_FRAMES[1])
        steps = self.steps_for_a_frame * frames
        if self._network:
            architecture, start = self._network.architecture, self._network.weights
        else:
            architecture = read(self.architecture) if self.architecture else built_in(self.kind)
            steps, start = _FROM_SCRATCH * steps, None
        self._check(architecture)
        self.restore(train(architecture, job, Schedule(self.steps or steps, self.batch), start))

    def state(self) -> State:
        return {**self.network.weights, **self.network.architecture.state()}

    def restore(self, state: State) -> None:
        described = "architecture" in state
        architecture = Architecture.of(state) if described else built_in(f"{self.kind}-format-1")
        self._check(architecture)
        int8 = self.runtime == "cpu" if self.int8 is None else self.int8
        self._network = Network(architecture, state, self.kind == "feature", int8, self.runtime)

    def _check(self, architecture: Architecture) -> None:
        if self.kind == "candidate" and not (architecture.pyramid and architecture.voting):
            raise PitviperError("a candidate's architecture needs a `pyramid` and `voting`")
