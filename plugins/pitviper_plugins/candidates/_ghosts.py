"""Ghosts: people who were taken into the background and have since left."""

from collections.abc import Iterator

import cv2
import numpy as np

from pitviper.types import Array

_FADED = 0.5
"""A ghost's outline keeps less than this share of its strength in the picture."""
_LIMIT = 100
_MARGIN = 4
_RIM, _SURROUND = np.ones((5, 5), np.uint8), np.ones((2 * _MARGIN + 1,) * 2, np.uint8)


def ghosts(difference: Array, change: Array, saliency: Array, floor: float) -> Array:
    """A mask of the patches whose outline is in the background and not in the picture.

    A ghost has the opposite sign to the person who left it, so the two part even where they touch.
    """
    found = np.zeros(difference.shape, np.uint8)
    for differs in _levels(difference, floor):
        outlines, _ = cv2.findContours(differs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        for outline in sorted((o for o in outlines if len(o) >= 12), key=len)[-_LIMIT:]:
            on_outline = outline[:, 0, 1], outline[:, 0, 0]
            strength = change[on_outline].mean()
            if strength < 0.7 * floor or saliency[on_outline].mean() > _FADED * strength:
                continue
            x, y, width, height = cv2.boundingRect(outline)
            left, top = max(x - _MARGIN, 0), max(y - _MARGIN, 0)
            around = np.s_[top : y + height + _MARGIN, left : x + width + _MARGIN]
            patch, body = np.abs(difference[around]), np.zeros_like(found[around])
            cv2.drawContours(body, [outline], 0, (1,), cv2.FILLED, offset=(-left, -top))
            rimmed = cv2.dilate(body, _RIM)
            # A post that someone hides has lost its outline too, but its surround has changed.
            surround = cv2.dilate(body, _SURROUND) - rimmed
            if cv2.mean(patch, surround)[0] < 0.4 * cv2.mean(patch, body)[0]:
                found[around] |= rimmed
    return found.view(bool)


def _levels(difference: Array, floor: float) -> Iterator[Array]:
    """Masks of each sign: just above the noise, and above the halo that may join two patches."""
    for signed in (difference, -difference):
        yield (signed > 2 * floor).view(np.uint8)
        if (high := 0.45 * signed.max()) > 3 * floor:
            yield (signed > high).view(np.uint8)
