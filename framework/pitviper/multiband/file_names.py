"""Pairing two bands' files by name."""

import re
import unicodedata
from collections.abc import Sequence

from pitviper.imaging.reading import IMAGE_SUFFIXES
from pitviper.types import Band
from pitviper.utils.grouping import unique

BAND_WORDS: dict[str, Band] = {
    **dict.fromkeys(("thermal", "infrared", "ir", "inf", "lwir", "tir", "previewdata"), "thermal"),
    **dict.fromkeys(("visible", "visual", "vis", "vi", "rgb", "color", "colour"), "visible"),
}
# As the last letter of a name: DJI_0001_T and DJI_0001_W, or 4201i and 4201v.
_BAND_LETTERS: dict[str, Band] = {"t": "thermal", "i": "thermal", "v": "visible", "w": "visible"}
_MARK = re.compile(rf"(?<![a-z])(?:{'|'.join(BAND_WORDS)})(?![a-z])|(?<=[\d_-])[tivw]$")
_SEPARATORS = re.compile(r"[\s_-]+")


def stem(name: str) -> str:
    """A name without its image extension, letter case or way of composing accents."""
    text = unicodedata.normalize("NFC", name).casefold()
    head, dot, tail = text.rpartition(".")
    return head if dot + tail in IMAGE_SUFFIXES else text


def band_in(name: str) -> Band | None:
    """The band that a name speaks of, if it speaks of exactly one."""
    bands = {BAND_WORDS.get(mark) or _BAND_LETTERS[mark] for mark in _MARK.findall(stem(name))}
    return bands.pop() if len(bands) == 1 else None


def without_band(name: str) -> str:
    """What partners' names share: FLIR_1_PreviewData.jpeg and FLIR_1_RGB.jpg give flir_1."""
    return _SEPARATORS.sub("_", _MARK.sub("", stem(name))).strip("_")


def pair_by_name(
    thermal: Sequence[str], visible: Sequence[str]
) -> list[tuple[int | None, int | None]]:
    """The positions of partners in two lists of file names, with None for a missing partner.

    Each name appears once: the thermal ones in their order, then the visible ones left over.
    Names pair by stem, or else by stem without its band; a name that fits several fits none.
    """
    partner: dict[int, int] = {}
    alone = dict.fromkeys(range(len(visible)))
    for key in (stem, without_band):
        theirs = unique(alone, [key(name) for name in visible].__getitem__)
        waiting = (at for at in range(len(thermal)) if at not in partner)
        ours = unique(waiting, [key(name) for name in thermal].__getitem__)
        for shared in ours.keys() & theirs.keys():
            partner[ours[shared]] = theirs[shared]
            del alone[theirs[shared]]
    return [*((at, partner.get(at)) for at in range(len(thermal))), *((None, at) for at in alone)]
