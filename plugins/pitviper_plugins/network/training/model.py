"""An architecture as a PyTorch module."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from pitviper import State
from pitviper.types import Array
from pitviper_plugins.network import inputs
from pitviper_plugins.network.architecture import (
    HEAD_CHANNELS,
    NORM_EPSILON,
    SUBCELLS,
    Architecture,
    head_keys,
)

_NORM_ROWS = ("weight", "bias", "running_mean", "running_var")
_PRIOR_LOGIT = -6.0
"""People are rare."""
_CLIPPED_SHARE = 1e-5


class Model(nn.Module):  # type: ignore[misc]  # PyTorch is optional, so its types are not read
    """Starts at random, or from the weights given."""

    def __init__(self, architecture: Architecture, start: State | None = None) -> None:
        super().__init__()
        self.architecture = architecture
        self.filters, self.norms, self.heads = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for index, layer in enumerate(architecture.layers):
            reads = architecture.channels(architecture.source(index))
            geometry = (layer.kernel, layer.stride, layer.padding)
            self.filters.append(nn.Conv2d(reads, layer.channels, *geometry, bias=False))
            self.norms.append(nn.BatchNorm2d(layer.channels, NORM_EPSILON, momentum=0.02))
            nn.init.orthogonal_(self.filters[-1].weight)
            nn.init.constant_(self.norms[-1].weight, 0.4 if layer.add else 1)
        for head in architecture.heads:
            reads = architecture.channels(architecture.index_of(head.input))
            self.heads.append(nn.Conv2d(reads, HEAD_CHANNELS, 1))
            nn.init.normal_(self.heads[-1].weight, std=0.01)
            nn.init.zeros_(self.heads[-1].bias)
            self.heads[-1].bias.data[: SUBCELLS**2] = _PRIOR_LOGIT
        for key, parts in self._parts().items() if start else ():
            for part, rows in zip(parts, (start or {})[key].reshape(len(parts), -1), strict=True):
                part.data.copy_(torch.tensor(rows).view_as(part))
        self.to(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """From (N, H, W) quantised pictures to each head's (N, VALUES, rows, columns)."""
        outputs = self._outputs(pictures)[1]
        read = [outputs[self.architecture.index_of(h.input)] for h in self.architecture.heads]
        with torch.autocast(pictures.device.type, enabled=False):
            return [
                torch.pixel_shuffle(head(values.float()), SUBCELLS)
                for head, values in zip(self.heads, read, strict=True)
            ]

    def _outputs(self, pictures: Tensor) -> tuple[list[Tensor], dict[int, Tensor]]:
        """Each layer's values before its shortcut, and its output."""
        contrast = (pictures.float() - inputs.INPUT_ZERO) * inputs.INPUT_STEP
        filtered, outputs = [], {-1: contrast[..., None].permute(0, 3, 1, 2)}
        for index, layer in enumerate(self.architecture.layers):
            values = self.norms[index](
                self.filters[index](outputs[self.architecture.source(index)])
            )
            filtered.append(values)
            if layer.add:
                other = outputs[self.architecture.index_of(layer.add)]
                if other.shape != values.shape:
                    other = nn.functional.interpolate(other, values.shape[2:]).to(values.dtype)
                values = values + other
            outputs[index] = values.relu()
        return filtered, outputs

    def ranges(self, batches: Iterable[Tensor]) -> Array:
        """(layers, 2): how far a layer's values reach, before its shortcut and after its ReLU."""

        def reach(values: Tensor) -> float:
            flat = values.abs().flatten()
            return max(flat.topk(1 + int(_CLIPPED_SHARE * len(flat))).values[-1].item(), 1e-3)

        found = []
        self.eval()
        with torch.no_grad():
            for pictures in batches:
                filtered, outputs = self._outputs(pictures)
                found.append([(reach(v), reach(outputs[at])) for at, v in enumerate(filtered)])
        self.train()
        return np.max(found, axis=0).astype(np.float32)

    def weights(self) -> dict[str, Array]:
        return {
            key: (torch.stack(parts) if len(parts) > 1 else parts[0]).numpy(force=True).copy()
            for key, parts in self._parts().items()
        }

    def _parts(self) -> dict[str, list[Tensor]]:
        parts: dict[str, list[Tensor]] = {}
        for index, head in enumerate(self.heads):
            parts |= dict(zip(head_keys(index), ([head.weight], [head.bias]), strict=True))
        for index, (filters, norm) in enumerate(zip(self.filters, self.norms, strict=True)):
            parts[f"filters{index}"] = [filters.weight]
            parts[f"norm{index}"] = [getattr(norm, row) for row in _NORM_ROWS]
        return parts
