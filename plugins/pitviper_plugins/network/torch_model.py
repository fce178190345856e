"""A design as a PyTorch module, and the optimiser that trains it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pitviper import State
from pitviper_plugins.network import design
from pitviper_plugins.network.design import Design

_NORM_ROWS = ("weight", "bias", "running_mean", "running_var")


class Model(nn.Module):  # type: ignore[misc]  # PyTorch is optional, so its types are not read
    """Starts at random, or from the weights given."""

    def __init__(self, shape: Design, start: State | None = None) -> None:
        super().__init__()
        self._layers = shape.layers
        self.filters, self.norms = nn.ModuleList(), nn.ModuleList()
        inputs = 1
        for layer in shape.layers:
            geometry = (layer.kernel, layer.stride, layer.padding)
            self.filters.append(nn.Conv2d(inputs, layer.channels, *geometry, bias=False))
            self.norms.append(nn.BatchNorm2d(layer.channels, design.NORM_EPSILON, momentum=0.02))
            nn.init.orthogonal_(self.filters[-1].weight)
            nn.init.constant_(self.norms[-1].weight, 0.3 if layer.shortcut else 1)
            inputs = layer.channels
        self.head = nn.Conv2d(inputs, design.VALUES * design.GUESSES, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.zeros_(self.head.bias)
        self.head.bias.data[: design.GUESSES] = -4  # people are rare
        for key, parts in self._parts().items() if start else ():
            for part, rows in zip(parts, (start or {})[key].reshape(len(parts), -1), strict=True):
                part.data.copy_(torch.tensor(rows).view_as(part))
        self.to(memory_format=torch.channels_last)

    def forward(self, values: Tensor) -> Tensor:
        """From (N, 1, H, W) pictures to (N, VALUES, H/8, W/8) guesses."""
        earlier = []
        for layer, filters, norm in zip(self._layers, self.filters, self.norms, strict=True):
            earlier.append(values)
            values = norm(filters(values))
            if layer.shortcut:
                values = values.add_(earlier[-layer.shortcut])
            values = values.relu_()
        with torch.autocast("cpu", enabled=False):
            return torch.pixel_shuffle(self.head(values.float()), design.STRIDE // design.CELL)

    def weights(self) -> State:
        return {
            key: (torch.stack(parts) if len(parts) > 1 else parts[0]).detach().numpy().copy()
            for key, parts in self._parts().items()
        }

    def _parts(self) -> dict[str, list[Tensor]]:
        parts = {"head": [self.head.weight], "bias": [self.head.bias]}
        for index, (filters, norm) in enumerate(zip(self.filters, self.norms, strict=True)):
            parts[f"filters{index}"] = [filters.weight]
            parts[f"norm{index}"] = [getattr(norm, row) for row in _NORM_ROWS]
        return parts


class Optimiser:
    """Muon for the inner filters, and AdamW for the rest.

    Muon steps along the orthogonalised momentum. PyTorch's own takes no convolution filters.
    """

    _MUON_RATE, _MUON_DECAY, _MOMENTUM = 0.02, 0.04, 0.92
    _ADAM_RATE = 0.004

    def __init__(self, model: Model, precision: torch.dtype) -> None:
        self._model, self._precision = model, precision
        self._inner: Sequence[Tensor] = [filters.weight for filters in model.filters[1:]]
        self._momenta = [torch.zeros_like(weight) for weight in self._inner]
        rest = [p for p in model.parameters() if all(p is not inner for inner in self._inner)]
        self._adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def step(self, loss: Tensor, pace: float) -> None:
        """Descend, at `pace` times the full learning rate."""
        self._model.zero_grad()
        loss.backward()
        self._adam.param_groups[0]["lr"] = pace * self._ADAM_RATE
        self._adam.step()
        rate = pace * self._MUON_RATE
        for weight, momentum in zip(self._inner, self._momenta, strict=True):
            momentum.lerp_(weight.grad, 1 - self._MOMENTUM)
            # With channels last, these are views: one row for each filter.
            ahead = weight.grad.lerp(momentum, self._MOMENTUM).permute(0, 2, 3, 1).flatten(1)
            rows = weight.data.permute(0, 2, 3, 1).view(len(weight), -1)
            rows.mul_(1 - rate * self._MUON_DECAY)
            rows.sub_(_orthogonalised(ahead.to(self._precision)), alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1 (Jordan et al., 2024)."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
