"""How wrong a network's guesses are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pitviper import boxes
from pitviper.types import Array, Boxes, Indices
from pitviper_plugins.network import design
from pitviper_plugins.network.lessons import Lesson, Role

_REACH, _LEAST_REACH = (0.25, 0.14), 6
"""Cells this near a person's centre answer for them: shares of the box, and at least pixels."""
_FRINGE = 1.6
"""Cells up to this many reaches away are not quite wrong to answer too."""


class Targets(NamedTuple):
    """What a batch of lessons asks of each cell."""

    points: Array
    """(cells, 2): where the cells are."""
    weights: Array
    """(lessons, cells): how much each cell's score counts."""
    empty: Array
    """(lessons, cells): whether a cell is known to be outside everyone's box."""
    answering: tuple[Indices, Indices]
    """The lessons and cells that answer for a person."""
    xyxy: Boxes
    """That person, for each of them."""


def assign(lessons: Sequence[Lesson]) -> Targets:
    """Give each cell near a person's centre to the nearest such person."""
    rows, columns = (np.arange(design.CELL / 2, n, design.CELL) for n in lessons[0].picture.shape)
    points = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
    xyxy = np.vstack([lesson.xyxy for lesson in lessons])
    roles = np.concatenate([lesson.roles for lesson in lessons])[:, None]
    owner = np.repeat(np.arange(len(lessons)), [len(lesson.xyxy) for lesson in lessons])
    centres, sizes = boxes.centres(xyxy), boxes.sizes(xyxy)
    across, down = (np.abs(points[:, axis] - centres[:, axis, None]) for axis in (0, 1))
    reach = np.maximum(sizes * _REACH, _LEAST_REACH)
    reaches = np.maximum(across / reach[:, :1], down / reach[:, 1:])
    inside = (across < sizes[:, :1] / 2) & (down < sizes[:, 1:] / 2)

    def cells(of_boxes: Array) -> tuple[Indices, Indices]:
        box, cell = np.nonzero(of_boxes)
        return owner[box], cell

    empty = np.repeat([[lesson.exhaustive] for lesson in lessons], len(points), axis=1)
    weights = empty.astype(np.float32)
    empty[cells(inside)] = False
    weights[cells(inside & (roles == Role.PERSON))] = 1
    weights[cells((reaches < _FRINGE) & (roles == Role.PERSON))] = 0.3
    weights[cells((reaches < _FRINGE) & (roles == Role.DOUBTFUL))] = 0
    weights[cells(inside & (roles == Role.IGNORED))] = 0

    box, cell = np.nonzero((reaches <= 1) & (roles == Role.PERSON))
    by_distance = np.argsort(np.hypot(across[box, cell], 0.6 * down[box, cell]), kind="stable")
    _, first = np.unique((owner[box] * len(points) + cell)[by_distance], return_index=True)
    box, cell = box[by_distance[first]], cell[by_distance[first]]
    # Tall people have more cells, and should not count for more.
    weights[owner[box], cell] = (design.TYPICAL_SIZE[1] / sizes[box, 1]).clip(0.4, 1)
    return Targets(points, weights, empty, (owner[box], cell), xyxy[box])


def loss(guesses: Tensor, targets: Targets) -> Tensor:
    """A focal loss that makes each score tell how well its box fits, plus the boxes' errors."""
    guesses = guesses.flatten(2)
    lesson, cell = (torch.from_numpy(index) for index in targets.answering)
    weights = torch.from_numpy(targets.weights)
    wanted = torch.from_numpy(targets.xyxy).float()
    values = guesses[lesson, :, cell]
    centres = torch.from_numpy(targets.points).float()[cell] + values[:, 1:3] * design.STRIDE
    sizes = values[:, 3:].clamp(-design.LOG_SIZE_LIMIT, design.LOG_SIZE_LIMIT).exp()
    sizes = sizes * torch.tensor(design.TYPICAL_SIZE)
    low, high = centres - sizes / 2, centres + sizes / 2
    wanted_sizes = wanted[:, 2:] - wanted[:, :2]
    shared = _area((high.minimum(wanted[:, 2:]) - low.maximum(wanted[:, :2])).relu())
    overlap = shared / (_area(sizes) + _area(wanted_sizes) - shared)
    off = (torch.cat([low, high], dim=1) - wanted).abs().sum(dim=1) / wanted_sizes[:, 1]
    misplaced = ((1 - overlap + off) * weights[lesson, cell]).sum()

    scores = guesses[:, 0]
    fit = torch.zeros_like(scores)
    fit[lesson, cell] = ((overlap.detach() - 0.2) / 0.6).clamp(0.1, 1)
    surprise = torch.nn.functional.binary_cross_entropy_with_logits(scores, fit, reduction="none")
    misjudged = (surprise * ((scores.sigmoid() - fit).abs() + 1e-4) ** 1.5 * weights).sum()
    return (misjudged + misplaced) / weights[lesson, cell].sum().clamp(min=8)


def _area(sizes: Tensor) -> Tensor:
    return sizes[:, 0] * sizes[:, 1]
