"""Pictures of misses and false alarms."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pitviper import boxes
from pitviper.comparison.outcome import Comparison, Row
from pitviper.drawing import as_rgb
from pitviper.evaluation.matching import FALSE_ALARM
from pitviper.frame import Frame
from pitviper.recipes import SingleRecipe
from pitviper.regions import Regions
from pitviper.sample import spread
from pitviper.types import BANDS, Band
from pitviper.utils.grouping import grouped

_PICTURES = 16
_SIDE = 112
_CONTEXT = 1.7
_COLOURS = {"miss": (0, 200, 255), "false alarm": (255, 110, 0)}


class Mistake(NamedTuple):
    kind: str
    frame: int
    band: Band
    box: tuple[float, ...]


class Picture(NamedTuple):
    jpeg: bytes
    frame: str
    caption: str


class Gallery(NamedTuple):
    misses: list[Picture]
    false_alarms: list[Picture]


def galleries(comparison: Comparison) -> list[Gallery]:
    """For each row, misses from all over the test set and the most confident false alarms."""
    chosen = [_mistakes(row) for row in comparison.rows]
    everything = {mistake for row in chosen for mistake, _ in row}
    jpegs: dict[Mistake, bytes] = {}
    for (position, band), mistakes in grouped(everything, lambda m: (m.frame, m.band)).items():
        sample = comparison.samples[position]
        if bands := [b for b in (band, *BANDS) if b in sample.images]:
            frame = sample.frame(bands[0])
            jpegs |= {mistake: _picture(frame, mistake) for mistake in mistakes}

    def pictures(row: Sequence[tuple[Mistake, str]], kind: str) -> list[Picture]:
        return [
            Picture(jpegs[mistake], comparison.samples[mistake.frame].name, caption)
            for mistake, caption in row
            if mistake.kind == kind and mistake in jpegs
        ]

    return [Gallery(pictures(row, "miss"), pictures(row, "false alarm")) for row in chosen]


def _mistakes(row: Row) -> list[tuple[Mistake, str]]:
    evaluation, outcome = row.evaluation, row.evaluation.outcomes[0]
    band = row.recipe.settings.band if isinstance(row.recipe, SingleRecipe) else BANDS[0]
    scores = dict(zip(outcome.tolist(), evaluation.scores.tolist(), strict=True))
    mistakes = []
    for person in spread(np.flatnonzero(~evaluation.reached).tolist(), _PICTURES):
        why = f"scored {scores[person]:.3f}" if person in scores else "no box"
        if person not in scores and row.candidates:
            why = "rejected" if row.candidates.reached[person] else "not proposed"
        frame, box = evaluation.people.frame[person], evaluation.people.xyxy[person]
        mistakes.append((Mistake("miss", int(frame), band, tuple(box)), why))
    wrong = np.flatnonzero(evaluation.counted & (outcome == FALSE_ALARM))
    for at in wrong[np.argsort(-evaluation.scores[wrong], kind="stable")[:_PICTURES]]:
        frame, box = evaluation.detections.frame[at], evaluation.detections.xyxy[at]
        caption = f"scored {evaluation.scores[at]:.3f}"
        mistakes.append((Mistake("false alarm", int(frame), band, tuple(box)), caption))
    return mistakes


def _picture(frame: Frame, mistake: Mistake) -> bytes:
    box = boxes.as_boxes(mistake.box)
    side = _CONTEXT * max(float(boxes.sizes(box).max()), 1)
    around = boxes.from_centres(boxes.centres(box), [(side, side)])
    crop = as_rgb(Regions(frame, around).crops(_SIDE, _SIDE, frame.pixels)[0])
    places = np.vstack([box.reshape(2, 2), (0, 0), frame.size]) - around[:, :2]
    first, last, (left, top), (right, bottom) = (
        np.rint(places * _SIDE / side).clip(0, _SIDE).astype(int).tolist()
    )
    picture = np.zeros_like(crop)  # past the frame's edge
    picture[top:bottom, left:right] = crop[top:bottom, left:right]
    cv2.rectangle(picture, first, last, _COLOURS[mistake.kind])
    return cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()
