"""From a thermal picture that was saved in colour back to one channel, warmer being brighter."""

from functools import cache

import cv2
import numpy as np

from pitviper.errors import PitviperError
from pitviper.imaging import tone
from pitviper.imaging.palettes import NAMES, RED_IS_COLD, palette
from pitviper.types import Array

_GLANCE, _STUDY = 24, 64  # samples along each side
_GREY_CHROMA = 2
_SOME_GREY, _MOSTLY, _NEARLY_ALL = 0.1, 0.6, 0.9
_VIVID_CHROMA, _OFF_HUE = 128, 12
# How far colours may lie from a palette, or from a ramp of brightness, as a share of their chroma.
_PALETTE_SLACK, _RAMP_SLACK = 0.25, 0.07
_COMPRESSION_NOISE = 3
_OVERLAY_DISTANCE = 60
_HANDICAPS = [1.15 if name == RED_IS_COLD else 1 for name in NAMES]
_RAMP_HANDICAP = 1.5  # it is fitted to the picture
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_one_channel(rgb: Array, name: str) -> Array:
    """Undo grey stored as colour, a tint or a palette. A colour photograph is refused."""
    glance = _sample(rgb, _GLANCE)
    if (glance[..., :2] == glance[..., 1:]).all():
        return _brightest_channel(rgb)
    colours = tone.to_eight_bits(_sample(rgb, _STUDY)).reshape(-1, 3).astype(np.float32)
    red, green, blue = colours.T
    high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    # Black and white belong to every palette, and to borders and lettering.
    telling = (high > 24) & (low < 240)
    colours, chroma = colours[telling], (high - low)[telling]
    if len(colours) < _GLANCE or _is_painted_grey(colours, chroma):
        return _brightest_channel(rgb)
    vividness = float(np.percentile(chroma, 75))
    if vividness > _COMPRESSION_NOISE and (found := _palette_of(colours, vividness, name)):
        return _levels(tone.to_eight_bits(rgb), found)
    return cv2.cvtColor(_for_opencv(rgb), cv2.COLOR_RGB2GRAY)


def _is_painted_grey(colours: Array, chroma: Array) -> bool:
    """Mostly grey, or grey but for an isotherm of one vivid colour, however large."""
    grey = chroma <= _GREY_CHROMA
    if grey.mean() >= _MOSTLY:
        return True
    if grey.mean() < _SOME_GREY or not (vivid := chroma > _VIVID_CHROMA).any():
        return False
    paint = np.median(colours[vivid], axis=0)
    painted = np.linalg.norm(colours - paint, axis=1) < _OVERLAY_DISTANCE
    # Compression blends the paint into the grey around it, which keeps its hue.
    tints, hue = colours - colours.mean(1, keepdims=True), paint - paint.mean()
    hue /= max(float(np.linalg.norm(hue)), 1)
    blended = np.linalg.norm(tints - (tints @ hue).clip(0)[:, None] * hue, axis=1) < _OFF_HUE
    return bool(painted[vivid].mean() >= _MOSTLY and blended.mean() >= _NEARLY_ALL)


def _palette_of(colours: Array, vividness: float, name: str) -> str | None:
    """None if brightness alone fixes the colour, as in sepia and most unlisted palettes."""
    cells = (colours // 16) @ [256, 16, 1]
    _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
    # Rare colours count for more than their area: people are few pixels, at the hot end.
    distinct, area, votes = colours[firsts], counts / counts.sum(), np.sqrt(counts)
    from_palettes = _distances_from_palettes(distinct).clip(0, _OVERLAY_DISTANCE)
    from_ramp = _distances_from_a_ramp(distinct, counts).clip(0, _OVERLAY_DISTANCE)
    best = int((from_palettes @ votes * _HANDICAPS).argmin())
    is_ramp = from_ramp @ area <= _COMPRESSION_NOISE / 2 + _RAMP_SLACK * vividness
    if is_ramp and _RAMP_HANDICAP * from_ramp @ votes < from_palettes[best] @ votes:
        return None
    if from_palettes[best] @ area <= _PALETTE_SLACK * vividness:
        return NAMES[best]
    if is_ramp:
        return None
    raise PitviperError(
        f"{name} looks like a colour photograph, not a thermal image. Give it with "
        "--visible (in Python, `visible=`). If it is thermal, save it as white-hot grey."
    )


def _sample(image: Array, side: int) -> Array:
    rows, columns = (max(1, length // side) for length in image.shape[:2])
    return image[rows // 2 :: rows, columns // 2 :: columns]


def _for_opencv(rgb: Array) -> Array:
    return rgb if rgb.dtype in (np.uint8, np.uint16) else rgb.astype(np.float32)


def _brightest_channel(rgb: Array) -> Array:
    """Grey as it is. An isotherm that paints the hottest parts red leaves them bright."""
    red, green, blue = cv2.split(_for_opencv(rgb))
    return np.maximum(np.maximum(red, green, out=red), blue, out=red)


def _distances_from_a_ramp(colours: Array, counts: Array) -> Array:
    """How far each colour's tint is from the mean tint of those as bright as it."""
    luma = colours @ _LUMA
    tints, weights = colours - luma[:, None], np.exp(-(((luma - luma[:, None]) / 6) ** 2)) * counts
    return np.linalg.norm(tints - weights @ tints / weights.sum(1, keepdims=True), axis=1)


def _distances_from_palettes(colours: Array) -> Array:
    """(palettes, colours)."""
    squares = (_stops() ** 2).sum(2)[..., None] - 2 * _stops() @ colours.T
    return np.sqrt((squares.min(1) + (colours**2).sum(1)).clip(0))


@cache
def _stops() -> Array:
    return np.stack([palette(name)[::3] for name in NAMES])


def _levels(rgb: Array, name: str) -> Array:
    red, green, blue = cv2.split(rgb >> 2)
    return _table(name).take((red.astype(np.uint32) << 6 | green) << 6 | blue)


@cache
def _table(name: str) -> Array:
    """The nearest level of the palette, for each colour of six bits a channel."""
    centres = np.arange(1.5, 256, 4, dtype=np.float32)[:, None]
    red, green, blue = ((centres - channel) ** 2 for channel in palette(name).T)
    green_and_blue = green[:, None] + blue
    return np.array([(green_and_blue + row).argmin(2) for row in red], np.uint8).ravel()
