"""Task-aligned assignment (Feng et al., 2021), and the loss that follows from it.

Every shape is fixed and nothing is read back, so a whole step can be captured as a CUDA graph.
"""

import torch
from torch import Tensor, nn

from pitviper_plugins.network.architecture import MAX_LOG_SIZE, SUBCELLS, Architecture
from pitviper_plugins.network.training.sampler import Role

_REACH = 2
"""A person is predicted from at most this many subcells away from their centre."""
_TOP_K = 10
_SCORE_POWER, _IOU_POWER = 0.5, 6.0
_HEAD_SLACK = 0.5
"""A head also answers for people whose log size is this much nearer to another's anchor."""
_BOX_WEIGHT, _CORNER_WEIGHT = 2.5, 1.0


class Loss(nn.Module):  # type: ignore[misc]
    """Each score should tell how well its box fits a person, and the best boxes fit better."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self._cells = [stride / SUBCELLS for stride in architecture.head_strides]
        steps = torch.arange(-_REACH, _REACH + 1)
        self.register_buffer("neighbours", torch.cartesian_prod(steps, steps))
        self.register_buffer("anchors", torch.tensor([head.anchor for head in architecture.heads]))

    def forward(self, predictions: list[Tensor], labels: Tensor) -> Tensor:
        truth, is_person = labels[..., :4], labels[..., 4] == Role.PERSON
        cell, is_near, logits, xyxy = self._candidates(predictions, truth)
        iou, generalised = _overlaps(xyxy, truth[:, :, None])
        scores = torch.cat([values[:, 0].flatten(1) for values in predictions], dim=1)
        with torch.no_grad():
            targets = _assign(cell, is_near & is_person[..., None], logits, iou, scores)
            wanted = torch.zeros_like(scores).scatter_reduce_(
                1, cell.flatten(1), targets.flatten(1), "amax"
            )
            counted = self._counted(predictions, labels) | (wanted > 0)
        size = (truth[..., 2:] - truth[..., :2]).amax(-1).clamp(min=1)
        corners = (xyxy - truth[:, :, None]).abs().sum(-1) / size[..., None]
        misplaced = (targets * (_BOX_WEIGHT * (1 - generalised) + _CORNER_WEIGHT * corners)).sum()
        return (self._misjudged(scores, wanted, counted) + misplaced) / targets.sum().clamp(min=8)

    def _misjudged(self, scores: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
        surprise = nn.functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none")
        return (surprise * counted).sum()

    def _candidates(self, predictions: list[Tensor], truth: Tensor) -> list[Tensor]:
        """For each box and the subcells round it: their index, whether they may answer for it,
        and the logit and the box that they predict.
        """
        centres = ((truth[..., :2] + truth[..., 2:]) / 2)[:, :, None]
        sizes = (truth[..., 2:] - truth[..., :2]).clamp(min=1)[:, :, None]
        misfit = (sizes.amax(-1) / self.anchors.amax(-1)).log().abs()
        suits = misfit <= misfit.amin(-1, keepdim=True) + _HEAD_SLACK
        found, first = [], 0
        for head, (values, pitch) in enumerate(zip(predictions, self._cells, strict=True)):
            rows, columns = values.shape[2:]
            places = (centres / pitch).long() + self.neighbours
            x, y, points = places[..., 0], places[..., 1], (places + 0.5) * pitch
            is_near = ((points - centres).abs() <= (sizes / 2).clamp(min=pitch * 0.75)).all(-1)
            is_near &= (x >= 0) & (x < columns) & (y >= 0) & (y < rows) & suits[..., head, None]
            cell = y.clamp(0, rows - 1) * columns + x.clamp(0, columns - 1)
            flat = values.flatten(2).mT
            at = flat.gather(1, cell.flatten(1)[..., None].expand(-1, -1, flat.shape[-1]))
            at = at.unflatten(1, cell.shape[1:])
            centre = points + at[..., 1:3] * (pitch * SUBCELLS)
            half = at[..., 3:].clamp(-MAX_LOG_SIZE, MAX_LOG_SIZE).exp() * self.anchors[head] / 2
            xyxy = torch.cat([centre - half, centre + half], dim=-1)
            found.append((cell + first, is_near, at[..., 0], xyxy))
            first += rows * columns
        return [torch.cat(column, dim=2) for column in zip(*found, strict=True)]

    def _counted(self, predictions: list[Tensor], labels: Tensor) -> Tensor:
        """The subcells whose score is known: those on a person, or outside every ignore region."""
        x1, y1, x2, y2, role = labels[..., None].unbind(-2)
        counted = []
        for values, pitch in zip(predictions, self._cells, strict=True):
            y, x = ((torch.arange(n, device=labels.device) + 0.5) * pitch for n in values.shape[2:])
            down = (y > y1 - pitch / 4) & (y < y2 + pitch / 4)
            across = ((x > x1 - pitch / 4) & (x < x2 + pitch / 4)).float()
            people, ignored = (
                (down & (role == kind)).float().mT @ across for kind in (Role.PERSON, Role.IGNORED)
            )
            counted.append(((people > 0) | (ignored == 0)).flatten(1))
        return torch.cat(counted, dim=1)


def _assign(cell: Tensor, allowed: Tensor, logits: Tensor, iou: Tensor, scores: Tensor) -> Tensor:
    """The score that each person asks of each of their candidates; 0 for most."""
    iou = iou.clamp(min=0.01)
    alignment = logits.clamp(min=-12).sigmoid() ** _SCORE_POWER * iou**_IOU_POWER * allowed
    chosen = allowed & (alignment >= alignment.topk(_TOP_K).values[..., -1:])
    # A subcell that two people choose goes to the one whom its box fits better.
    claims = (iou * chosen).flatten(1)
    best = torch.zeros_like(scores).scatter_reduce_(1, cell.flatten(1), claims, "amax")
    chosen &= (claims >= best.gather(1, cell.flatten(1))).view_as(chosen)
    alignment = alignment * chosen
    return alignment / (alignment.amax(-1, True) + 1e-30) * (iou * chosen).amax(-1, True)


def _overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        sides = (high - low).relu()
        return sides[..., 0] * sides[..., 1]

    (low, high), (other_low, other_high) = first.chunk(2, -1), second.chunk(2, -1)
    shared = area(low.maximum(other_low), high.minimum(other_high))
    union = area(low, high) + area(other_low, other_high) - shared + 1e-6
    hull = area(low.minimum(other_low), high.maximum(other_high)) + 1e-6
    return shared / union, shared / union - 1 + union / hull
