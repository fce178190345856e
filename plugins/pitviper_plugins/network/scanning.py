"""From a network's guesses, at every scale of a frame, to one box for each person."""

from collections.abc import Iterator

import cv2
import numpy as np

from pitviper import Frame, boxes, sigmoid
from pitviper.types import Array, Boxes, Scores
from pitviper_plugins.network import inputs
from pitviper_plugins.network.design import STRIDE
from pitviper_plugins.network.runtime import Network

FLOOR, _SILENCE = -1.8, -2.5
"""Guesses that score below the first are dropped, and a missing vote counts as the second."""
_SHORTEST, _TALLEST = 22, 120
"""The heights taken from one level. They overlap, so most people are seen in several."""
_LAST_LEVEL = 100
"""A frame this low is not reduced again: whoever fills it is within reach."""
_TILE, _MARGIN = 1280, 128
_MOST_IN_A_TILE = 3000
_CLOSE_UP, _CLOSE_UP_PERSON = (112, 80), 64
_RIVAL, _ALLY = 0.5, 0.55
"""Above these IoUs, a weaker guess is the same person, and has a say in the box."""
_VOTERS = 3
_LOG_ODDS = 2.0
"""A focal loss leaves scores about half as far from 0 as log-odds would be."""
_AT_ONCE = 64
_NOBODY = (boxes.as_boxes(), np.empty(0))
_BLANKS = np.full((_AT_ONCE, _VOTERS), _SILENCE)


def scan(network: Network, picture: Array, zoom: float) -> tuple[Boxes, Scores]:
    """Everyone in a picture, which is first resized by `zoom`."""
    height, width = picture.shape
    found = [_NOBODY]
    for position, level in enumerate(_pyramid(inputs.resize(picture, zoom))):
        across, down = width / level.shape[1], height / level.shape[0]
        # Every other level is mirrored, so that their mistakes have less in common.
        mirrored = position % 2
        for xyxy, scores in _tiles(network, cv2.flip(level, 1) if mirrored else level):
            placed = xyxy * (across, down, across, down)
            found.append((boxes.mirror(placed, width) if mirrored else placed, scores))
    return vote(*(np.concatenate(column) for column in zip(*found, strict=True)))


def look_near(network: Network, frame: Frame, xyxy: Boxes) -> tuple[Boxes, Scores]:
    """The people who overlap these boxes, from one small picture of each box."""
    found = [_NOBODY]
    for start in range(0, len(xyxy), _AT_ONCE):
        asked = xyxy[start : start + _AT_ONCE]
        pictures, windows = inputs.close_ups(frame, asked, _CLOSE_UP, _CLOSE_UP_PERSON)
        picture, seen, scores = network.guess(pictures, FLOOR)
        zoom = boxes.heights(windows)[picture, None] / _CLOSE_UP[0]
        seen = seen * zoom + np.tile(windows[picture, :2], 2)
        central = boxes.paired_overlaps(seen, asked[picture]) >= 0.2
        found.append((seen[central], scores[central]))
    return vote(*(np.concatenate(column) for column in zip(*found, strict=True)))


def vote(xyxy: Boxes, scores: Scores) -> tuple[Boxes, Scores]:
    """Merge the guesses at each person: their weighted box, and the mean of the best scores.

    A person draws several guesses that agree and clutter seldom does, so this ranks better than
    the single best score.
    """
    leaders = boxes.suppress(xyxy, scores, _RIVAL)
    # From left to right, so that a block of leaders meets only the guesses in its own strip.
    leaders = leaders[np.argsort(xyxy[leaders, 0], kind="stable")]
    merged, support = np.empty((len(leaders), 4)), np.empty(len(leaders))
    for start in range(0, len(leaders), _AT_ONCE):
        block = slice(start, start + _AT_ONCE)
        leading = xyxy[leaders[block]]
        strip = (xyxy[:, 2] > leading[0, 0]) & (xyxy[:, 0] < leading[:, 2].max())
        allies = boxes.overlaps(leading, xyxy[strip]) > _ALLY
        allies &= scores[strip] <= scores[leaders[block], None]
        say = allies * sigmoid(scores[strip]) ** 2
        merged[block] = say @ xyxy[strip] / say.sum(axis=1, keepdims=True)
        ballots = np.hstack([np.where(allies, scores[strip], _SILENCE), _BLANKS[: len(say)]])
        support[block] = np.partition(ballots, -_VOTERS)[:, -_VOTERS:].mean(axis=1)
    return merged, _LOG_ODDS * support


def _pyramid(picture: Array) -> Iterator[Array]:
    """The picture, and from half its size down, two levels to the octave.

    The level left out would cost as much as all the smaller ones.
    """
    yield picture
    while len(picture) >= _LAST_LEVEL:
        yield (picture := inputs.halve(picture))
        if len(picture) >= _LAST_LEVEL:
            yield inputs.resize(picture, 0.5**0.5)


def _tiles(network: Network, level: Array) -> Iterator[tuple[Boxes, Scores]]:
    """The guesses in each tile. Tiles bound the memory, and overlap so that seams do not show."""
    height, width = level.shape
    padded = cv2.copyMakeBorder(
        level, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE
    )
    for top, bottom, upper, lower in _spans(padded.shape[0]):
        for left, right, first, last in _spans(padded.shape[1]):
            tile = inputs.normalise(padded[top:bottom, left:right])
            _, xyxy, scores = network.guess(tile[None], FLOOR)
            if not len(scores):
                continue
            xyxy += (left, top, left, top)
            (x, y), heights = boxes.centres(xyxy).T, boxes.heights(xyxy)
            mine = (x >= first) & (x < last) & (y >= upper) & (y < lower)
            kept = np.flatnonzero(mine & (heights > _SHORTEST) & (heights < _TALLEST))
            if len(kept) > _MOST_IN_A_TILE:
                kept = kept[np.argpartition(-scores[kept], _MOST_IN_A_TILE)[:_MOST_IN_A_TILE]]
            yield xyxy[kept], scores[kept]


def _spans(length: int) -> Iterator[tuple[int, int, float, float]]:
    """Along one side: where each tile starts and ends, and the centres that it answers for."""
    for start in range(0, max(length - _MARGIN, 1), _TILE):
        end = start + _TILE + _MARGIN
        yield (
            max(start - _MARGIN, 0),
            end,
            start or -np.inf,
            end - _MARGIN if end < length else np.inf,
        )
