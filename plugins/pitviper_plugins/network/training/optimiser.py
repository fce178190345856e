"""Muon for the inner filters, and Adam for the rest.

Muon steps along the orthogonalised momentum. PyTorch's own takes no convolution filters.
"""

import torch
from torch import Tensor

from pitviper import State
from pitviper_plugins.network.training.model import Model


class Optimiser:
    """Its learning rates are tensors, so that a captured CUDA graph follows the schedule."""

    _MUON_RATE, _MUON_DECAY, _MOMENTUM = 0.012, 0.04, 0.92
    _ADAM_RATE = 0.003

    def __init__(self, model: Model, precision: torch.dtype) -> None:
        self._model, self._precision = model, precision
        self._inner = [filters.weight for filters in model.filters[1:]]
        self._momenta = [torch.zeros_like(weight) for weight in self._inner]
        rest = [p for p in model.parameters() if all(p is not inner for inner in self._inner)]
        device = rest[0].device
        self._factor, self._adam_rate = (torch.zeros((), device=device) for _ in range(2))
        self._adam = torch.optim.AdamW(
            rest,
            self._adam_rate,
            betas=(0.9, 0.98),
            weight_decay=0.01,
            fused=True,
            capturable=device.type == "cuda",
        )

    def set_learning_rate(self, factor: float) -> None:
        self._factor.fill_(factor)
        self._adam_rate.fill_(factor * self._ADAM_RATE)

    def step(self, loss: Tensor) -> None:
        self._model.zero_grad()
        loss.backward()
        self._adam.step()
        rate = self._factor * self._MUON_RATE
        shrinkage = 1 - rate * self._MUON_DECAY
        for weight, momentum in zip(self._inner, self._momenta, strict=True):
            momentum.lerp_(weight.grad, 1 - self._MOMENTUM)
            # With channels last, these are views: one row for each filter.
            ahead = weight.grad.lerp(momentum, self._MOMENTUM).permute(0, 2, 3, 1).flatten(1)
            rows = weight.data.permute(0, 2, 3, 1).view(len(weight), -1)
            rows.mul_(shrinkage).addcmul_(
                _orthogonalised(ahead.to(self._precision)), rate, value=-1
            )

    def state(self) -> State:
        held = {f"momentum{index}": tensor for index, tensor in enumerate(self._momenta)} | {
            f"adam/{index}/{key}": tensor
            for index, moments in self._adam.state_dict()["state"].items()
            for key, tensor in moments.items()
        }
        return {key: tensor.numpy(force=True).copy() for key, tensor in held.items()}

    def restore(self, state: State) -> None:
        for index, momentum in enumerate(self._momenta):
            momentum.copy_(torch.tensor(state[f"momentum{index}"]))
        for index, weight in enumerate(self._adam.param_groups[0]["params"]):
            like = {"step": self._factor, "exp_avg": weight, "exp_avg_sq": weight}
            self._adam.state[weight] = {
                key: torch.empty_like(like[key]).copy_(torch.tensor(state[f"adam/{index}/{key}"]))
                for key in like
            }


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1 (Jordan et al., 2024)."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
