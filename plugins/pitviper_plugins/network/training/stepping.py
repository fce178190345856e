"""One step of gradient descent, on the CPU or a GPU."""

import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor

from pitviper_plugins.network.training.loss import Loss
from pitviper_plugins.network.training.model import Model
from pitviper_plugins.network.training.optimiser import Optimiser

_STEPS_BEFORE_CAPTURE = 3


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _precision(device: torch.device) -> torch.dtype:
    """Where the hardware has to emulate bfloat16, it is the slower of the two."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = get_host_cpu_features().get("avx512bf16", False)
    return torch.bfloat16 if is_native else torch.float32


class Stepper:
    """A network this small leaves a GPU waiting for Python, so there its step is a CUDA graph."""

    def __init__(self, model: Model, device: torch.device) -> None:
        self.model, self._device, self._precision = model.to(device), device, _precision(device)
        self.optimiser = Optimiser(self.model, self._precision)
        self._loss = Loss(model.architecture).to(device)
        self._total, self._count = torch.zeros((), device=device), 0
        self._inputs: list[Tensor] = []
        self._graph: torch.cuda.CUDAGraph | None = None
        self._stream = torch.cuda.Stream() if device.type == "cuda" else None
        self._taken = 0
        torch.backends.cudnn.benchmark = True

    def step(self, pictures: Tensor, labels: Tensor, learning_rate_factor: float) -> None:
        self.optimiser.set_learning_rate(learning_rate_factor)
        self._count += 1
        if self._stream is None:
            self._descend(pictures, labels)
            return
        self._inputs = self._inputs or [part.to(self._device) for part in (pictures, labels)]
        for held, part in zip(self._inputs, (pictures, labels), strict=True):
            held.copy_(part, non_blocking=True)
        self._taken += 1
        if self._taken <= _STEPS_BEFORE_CAPTURE:  # cuDNN chooses its kernels, on the graph's stream
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._descend(*self._inputs)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            # The loader's thread pins memory meanwhile, which is no part of the graph.
            with torch.cuda.graph(self._graph, None, self._stream, "thread_local"):
                self._descend(*self._inputs)
        self._graph.replay()

    def mean_loss(self) -> float:
        """Since it was last asked for."""
        mean, self._count = self._total.item() / max(self._count, 1), 0
        self._total.zero_()
        return mean

    def _descend(self, pictures: Tensor, labels: Tensor) -> None:
        is_halved = self._precision != torch.float32
        with torch.autocast(self._device.type, torch.bfloat16, is_halved, cache_enabled=False):
            predictions = self.model(pictures)
        loss = self._loss(predictions, labels)
        self.optimiser.step(loss)
        self._total += loss.detach()
