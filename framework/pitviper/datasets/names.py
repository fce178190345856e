"""What a path says of a frame: its band, its split, and the key that its files share."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from pitviper.multiband.file_names import BAND_WORDS, band_in, stem, without_band
from pitviper.types import Band

Key: TypeAlias = tuple[str, ...]

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": "trainval",
}
_LABEL_WORDS = {"label", "labels", "annotation", "annotations", "ann", "anno", "annos", "gt"}
_IMAGE_WORDS = {
    "image",
    "images",
    "img",
    "img1",
    "imgs",
    "jpegimages",
    "pngimages",
    "data",
    "obj",
    "8bit",
}
_LIST_WORDS = {"imagesets", "main"}
_PLAIN_WORDS = _IMAGE_WORDS | _LIST_WORDS | BAND_WORDS.keys() | SPLITS.keys()
_KAIST_SET = re.compile(r"set(0\d|1[01])")
_KAIST_FIRST_TEST_SET = 6
_KAIST_FLATTENED = re.compile(r"(set\d\d)_(v\d{3})_(?:lwir_|visible_)?(i\d{5})(?:_lwir|_visible)?")


class Folder(NamedTuple):
    """What the folders of a path say."""

    key: Key = ()
    """Without the words for bands, splits and kinds of file; what is left names a recording."""
    shown: str = ""
    band: Band | None = None
    split: str | None = None


def words(name: str) -> list[str]:
    text = re.sub(r"(?<!\d)8[_ -]bit", "8bit", name.casefold())
    text = re.sub(rf"({'|'.join(SPLITS)})\d{{4}}\b", r"\1", text)  # val2017
    return re.findall(r"[^\W_]+", text)


def split_in(name: str) -> str | None:
    found = {SPLITS[word] for word in words(name) if word in SPLITS}
    return found.pop() if len(found) == 1 else None


def is_structural(name: str) -> bool:
    """Whether a folder's name tells only what kind of file it holds."""
    return not folder((name,)).key


def holds_labels(name: str) -> bool:
    return bool(_LABEL_WORDS.intersection(words(name)))


@lru_cache(maxsize=4096)
def folder(parts: tuple[str, ...]) -> Folder:
    key, shown, band, split = [], [], None, None
    for part in parts:
        said = words(part)
        rest = [] if holds_labels(part) else [w for w in said if w not in _PLAIN_WORDS]
        if rest:
            key.append("_".join(rest))
            shown.append(part)
        else:
            band = band_in(part) or band
        if kaist := _KAIST_SET.fullmatch(part):
            split = "train" if int(kaist[1]) < _KAIST_FIRST_TEST_SET else "test"
        if said and (said[-1] in SPLITS or all(map(str.isdecimal, rest))):  # not train_station
            split = split_in(part) or split
    return Folder(tuple(key), "/".join(shown), band, split)


def parts_of(text: str) -> tuple[str, ...]:
    """The parts of a path as some label file spells it."""
    return tuple(part for part in re.split(r"[/\\]", text) if part not in ("", ".", "..")) or ("",)


def key_of(parts: tuple[str, ...]) -> Key:
    name = stem(parts[-1])
    flattened = _KAIST_FLATTENED.fullmatch(name)
    return (*folder(parts[:-1]).key, *(flattened.groups() if flattened else [name]))


class Finder:
    """Finds frames by path, though a path may lack the first folders, or have more of them."""

    def __init__(self, keys: Iterable[tuple[int, Key]]) -> None:
        self._whole: dict[tuple[bool, Key], set[int]] = defaultdict(set)
        self._ending: dict[tuple[bool, Key], set[int]] = defaultdict(set)
        for position, exact in keys:
            for loose, key in _spellings(exact):
                self._whole[loose, key].add(position)
                for start in range(1, len(key)):
                    self._ending[loose, key[start:]].add(position)

    def find(self, exact: Key, partners: bool = False) -> list[int]:
        """All that fit best; with `partners`, also those whose names differ only in the band."""
        for loose, key in _spellings(exact)[partners:]:
            for start in range(len(key)):
                if found := self._whole.get((loose, key[start:])):
                    return sorted(found)
            if found := self._ending.get((loose, key)):
                return sorted(found)
        return []


def _spellings(key: Key) -> list[tuple[bool, Key]]:
    return [(False, key), (True, (*key[:-1], without_band(key[-1])))]
