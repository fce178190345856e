"""MOTChallenge: a folder for each sequence, with gt/gt.txt and either img1/ or one video."""

import configparser
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from pitviper.datasets import names
from pitviper.datasets.labels import (
    MAX_LABEL_BYTES,
    MAX_WHOLE_BYTES,
    Label,
    LabelledFrame,
    Labelling,
    corners,
    numbers,
    occlusion_level,
    rows,
    sort_classes,
)
from pitviper.datasets.samples import make_sample
from pitviper.datasets.splits import several_splits
from pitviper.errors import PitviperError
from pitviper.imaging.reading import image_size, is_video, list_images, natural_key
from pitviper.multiband.file_names import band_in
from pitviper.sample import Sample
from pitviper.types import BANDS, Array, Band
from pitviper.utils.files import read_text

log = logging.getLogger(__name__)

_LABELS, _INFO = "gt/gt.txt", "seqinfo.ini"
_MAX_FRAMES = 1_000_000
# A person on a vehicle, a static person, a distractor and a reflection are neither found nor wrong.
_CLASSES = {-1: "person", 1: "person", 13: "crowd"} | dict.fromkeys((2, 7, 8, 12), "ignore")

_Images: TypeAlias = Mapping[Band, Path | Callable[[], Array]]
_Size: TypeAlias = tuple[int, int] | None


def sequences(path: Path) -> list[Path]:
    """The sequence that the path is or is a part of, or else those that it holds."""
    parts = {"gt.txt": path.parent.parent, "gt": path.parent, "img1": path.parent}
    own = path.parent if path.name == _INFO or is_video(path) else parts.get(path.name, path)
    if (own / _LABELS).is_file():
        return [own]
    found = [
        file.parent.parent
        for depth in ("*", "*/*")
        for file in path.glob(f"{depth}/{_LABELS}")
        if not any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
    ]
    return sorted(found, key=natural_key)


def load(path: Path, folders: Sequence[Path]) -> list[Sample]:
    root = path if folders[0] != path and folders[0].is_relative_to(path) else folders[0].parent
    splits = {names.folder(folder.parent.relative_to(root).parts).split for folder in folders}
    if len(splits) > 1:
        raise several_splits(path, [split for split in splits if split])
    if root == path:
        for left in sorted({file.parent for file in path.glob(f"*/{_INFO}")} - {*folders}):
            log.warning(f"{left} has no {_LABELS}, and will be left out.")
    return [s for folder in folders for s in _samples(folder, folder.relative_to(root).as_posix())]


def _samples(folder: Path, sequence: str) -> list[Sample]:
    info, file = _info(folder / _INFO), folder / _LABELS
    place = str(folder / _INFO)
    stated = (info.get(key, 0) for key in ("seqlength", "imwidth", "imheight"))
    length, width, height = map(round, numbers(stated, place))
    if length > _MAX_FRAMES:
        raise PitviperError(f"{place}: past the limit of {_MAX_FRAMES:,} frames.")
    pictures, size = _pictures(folder, info.get("imdir", "img1"))
    if not pictures and length < 1:
        raise PitviperError(f"{folder}: it has no img1 folder, no video and no seqLength.")
    pictures = pictures or [(f"{number + 1:06}", {}) for number in range(length)]
    if length not in (0, len(pictures)):
        raise PitviperError(
            f"{place}: seqLength is {length}, and there are {len(pictures)} frames."
        )
    if width and size not in (None, (width, height)):
        raise PitviperError(f"{place}: it gives a size of {width, height}, and frames are {size}.")
    size = size or ((width, height) if width else None)
    frames = [LabelledFrame(file, (name,)) for name, _ in pictures]
    classes = _read_labels(file, frames)
    people, doubtful = sort_classes(Labelling(frames, classes), file)
    return [
        make_sample(frame, sequence, name, images, size, people, doubtful)
        for frame, (name, images) in zip(frames, pictures, strict=True)
    ]


def _info(file: Path) -> dict[str, str]:
    if not file.exists():
        return {}
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string("\n".join(map(str.strip, read_text(file, MAX_LABEL_BYTES).split("\n"))))
    except configparser.Error as error:
        raise PitviperError(f"{file}: not a valid INI file: {error.message}") from error
    return {key: value for section in parser.values() for key, value in section.items() if value}


def _pictures(folder: Path, stills: str) -> tuple[list[tuple[str, _Images]], _Size]:
    """Each frame's name and images, and their size."""
    inside = folder / names.parts_of(stills)[-1]
    around = names.folder(folder.parent.parts[-2:]).band
    if inside.is_dir() and (files := list_images(inside)):
        stems = [int(file.stem) for file in files if file.stem.isdecimal()]
        if len(stems) == len(files) and stems[-1] - stems[0] + 1 != len(files):
            raise PitviperError(f"{inside}: its frames' numbers have gaps or repeat.")
        bands = _bands(band_in(inside.name) or around)
        return [(file.name, dict.fromkeys(bands, file)) for file in files], image_size(files[0])
    videos = sorted(filter(is_video, folder.iterdir()))
    if len(videos) > 1:
        both = " and ".join(video.name for video in videos[:2])
        raise PitviperError(f"{folder}: its labels could be for {both}. Keep one video in it.")
    if not videos:
        return [], None
    from pitviper.imaging.video.seeking import VideoFrame, index_of

    index, bands = index_of(videos[0]), _bands(band_in(videos[0].stem) or around)
    return [
        (f"{number + 1:06}", {band: VideoFrame(videos[0], number, band) for band in bands})
        for number in range(index.length)
    ], index.size


def _bands(told: Band | None) -> Sequence[Band]:
    return [told] if told else BANDS


def _read_labels(file: Path, frames: Sequence[LabelledFrame]) -> list[str]:
    """Add each row to its frame, and give the names of the classes."""
    listed = file.with_name("labels.txt")  # as CVAT exports it
    own = dict(enumerate((name for _, name in rows(listed)), 1)) if listed.exists() else {}
    for place, line in rows(file, MAX_WHOLE_BYTES):
        values = numbers(re.split(r"\s*,\s*|\s+", line.rstrip(", ")), place)
        if not 6 <= len(values) <= 10:
            raise PitviperError(
                f"{place}: expected `frame,id,x,y,w,h,consider,class,visibility`, "
                f"not {line[:60]!r}."
            )
        number, _, x, y, width, height, *rest = values
        if not (number.is_integer() and 1 <= number <= len(frames)):
            raise PitviperError(f"{place}: frames count from 1 to {len(frames)}, not {number:g}.")
        # MOT15 has ten columns, of which the last three are a place in the world.
        kind = round(rest[1]) if len(rest) in (2, 3) else -1
        if kind == 0 or (own and kind not in (-1, *own)):
            raise PitviperError(f"{place}: there is no class {kind}. People are class 1.")
        visible = rest[2] if len(rest) == 3 and rest[2] >= 0 else None
        frames[int(number) - 1].labels.append(
            Label(
                own.get(kind) or _CLASSES.get(kind, "other"),
                corners([x - 1, y - 1, width, height], place),
                rest[:1] == [0],
                None if visible is None else occlusion_level(visible),
            )
        )
    return list(own.values()) or ["person"]
