"""From a network's predictions, at every scale of a frame, to one box for each person."""

from collections.abc import Iterator

import cv2
import numpy as np

from pitviper import Frame, boxes, sigmoid
from pitviper.types import Array, Boxes, Scores
from pitviper_plugins.network import inputs
from pitviper_plugins.network.architecture import Architecture, Pyramid, Voting
from pitviper_plugins.network.runtime import Network

_TILE = 1280
_MAX_IN_A_TILE = 3000
_AT_ONCE = 64
_WITHIN = 0.85
_NOBODY = (boxes.as_boxes(), np.empty(0))


def scan(network: Network, picture: Array, zoom: float) -> tuple[Boxes, Scores]:
    """Everyone in a picture, which is first resized by `zoom`."""
    pyramid, voting = rules_of(network.architecture)
    height, width = picture.shape
    found = [_NOBODY]
    for position, level in enumerate(_levels(inputs.resize(picture, zoom), network.architecture)):
        across, down = width / level.shape[1], height / level.shape[0]
        sizes = (pyramid.smallest_reduced, pyramid.sizes[1]) if position else pyramid.sizes
        # Every other level is mirrored, so that their mistakes have less in common.
        mirrored = position % 2
        for xyxy, logits in _tiles(network, cv2.flip(level, 1) if mirrored else level, *sizes):
            placed = xyxy * (across, down, across, down)
            found.append((boxes.mirror(placed, width) if mirrored else placed, logits))
    xyxy, logits = map(np.concatenate, zip(*found, strict=True))
    xyxy, logits = vote(xyxy, logits, voting)
    if not pyramid.drops_parts:
        return xyxy, logits
    giants = network.architecture.size_of(boxes.sizes(xyxy)) * zoom > pyramid.sizes[1]
    within = boxes.overlaps(xyxy, xyxy[giants], "first") > _WITHIN
    whole = ~(within & (logits[:, None] < logits[giants])).any(axis=1)
    return xyxy[whole], logits[whole]


def look_near(network: Network, frame: Frame, xyxy: Boxes) -> tuple[Boxes, Scores]:
    """The people who overlap these boxes, from one small picture of each box."""
    _, voting = rules_of(network.architecture)
    found = [_NOBODY]
    for start in range(0, len(xyxy), _AT_ONCE):
        asked = xyxy[start : start + _AT_ONCE]
        pictures, windows = inputs.close_ups(frame, asked, network.architecture)
        picture, seen, logits = network.predict(pictures, voting.floor)
        zoom = boxes.heights(windows)[picture, None] / pictures.shape[1]
        seen = seen * zoom + np.tile(windows[picture, :2], 2)
        central = boxes.paired_overlaps(seen, asked[picture]) >= 0.2
        found.append((seen[central], logits[central]))
    xyxy, logits = map(np.concatenate, zip(*found, strict=True))
    return vote(xyxy, logits, voting)


def rules_of(architecture: Architecture) -> tuple[Pyramid, Voting]:
    assert architecture.pyramid and architecture.voting
    return architecture.pyramid, architecture.voting


def vote(xyxy: Boxes, logits: Scores, rules: Voting) -> tuple[Boxes, Scores]:
    """NMS with box voting: each person's weighted box, and the mean of their best logits.

    A person draws several predictions that agree and clutter seldom does, so this ranks better
    than the single best logit.
    """
    leaders = boxes.suppress(xyxy, logits, rules.nms)
    # From left to right, so that a block of leaders meets only the predictions in its own strip.
    leaders = leaders[np.argsort(xyxy[leaders, 0], kind="stable")]
    merged, support = np.empty((len(leaders), 4)), np.empty(len(leaders))
    for start in range(0, len(leaders), _AT_ONCE):
        block = slice(start, start + _AT_ONCE)
        leading = xyxy[leaders[block]]
        strip = (xyxy[:, 2] > leading[0, 0]) & (xyxy[:, 0] < leading[:, 2].max())
        allies = boxes.overlaps(leading, xyxy[strip]) > rules.allies
        allies &= logits[strip] <= logits[leaders[block], None]
        say = allies * sigmoid(logits[strip]) ** 2
        merged[block] = say @ xyxy[strip] / say.sum(axis=1, keepdims=True)
        blanks = np.full((len(say), rules.voters), rules.silence)
        ballots = np.hstack([np.where(allies, logits[strip], rules.silence), blanks])
        support[block] = np.partition(ballots, -rules.voters)[:, -rules.voters :].mean(axis=1)
    return merged, rules.gain * support


def _levels(picture: Array, architecture: Architecture) -> Iterator[Array]:
    """The picture, and smaller ones until whoever fills the last is within reach."""
    pyramid, _ = rules_of(architecture)

    def is_large(level: Array) -> bool:
        return bool(architecture.size_of(np.array(level.shape[::-1])) >= pyramid.last)

    yield picture
    while is_large(picture):
        height, width = (max(side // pyramid.step, 1) for side in picture.shape)
        yield (picture := inputs.shrink(picture, (width, height)))
        if pyramid.between and is_large(picture):
            yield inputs.resize(picture, pyramid.step**-0.5)


def _tiles(
    network: Network, level: Array, smallest: float, largest: float
) -> Iterator[tuple[Boxes, Scores]]:
    """The predictions in each tile. Tiles bound the memory, and overlap so that no seam shows."""
    architecture, (height, width) = network.architecture, level.shape
    stride, floor = architecture.stride, rules_of(architecture)[1].floor
    margin = stride * int(np.ceil(max(largest / 2 + stride, 128) / stride))
    padded = cv2.copyMakeBorder(
        level, 0, -height % stride, 0, -width % stride, cv2.BORDER_REPLICATE
    )
    for top, bottom, upper, lower in _spans(padded.shape[0], margin):
        for left, right, first, last in _spans(padded.shape[1], margin):
            tile = inputs.normalise(padded[top:bottom, left:right])
            _, xyxy, logits = network.predict(tile[None], floor)
            if not len(logits):
                continue
            xyxy += (left, top, left, top)
            (x, y), sizes = boxes.centres(xyxy).T, architecture.size_of(boxes.sizes(xyxy))
            mine = (x >= first) & (x < last) & (y >= upper) & (y < lower)
            kept = np.flatnonzero(mine & (sizes > smallest) & (sizes < largest))
            if len(kept) > _MAX_IN_A_TILE:
                kept = kept[np.argpartition(-logits[kept], _MAX_IN_A_TILE)[:_MAX_IN_A_TILE]]
            yield xyxy[kept], logits[kept]


def _spans(length: int, margin: int) -> Iterator[tuple[int, int, float, float]]:
    """Along one side: where each tile starts and ends, and the centres that it answers for."""
    for start in range(0, max(length - margin, 1), _TILE):
        end = start + _TILE + margin
        yield (
            max(start - margin, 0),
            end,
            start or -np.inf,
            end - margin if end < length else np.inf,
        )
