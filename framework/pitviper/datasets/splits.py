"""Keeping a data set's training and test frames apart."""

from collections.abc import Collection
from pathlib import Path

from pitviper.datasets import names
from pitviper.datasets.labels import MAX_WHOLE_BYTES, rows
from pitviper.datasets.layout import Layout
from pitviper.errors import PitviperError
from pitviper.utils.grouping import grouped


def one_split(layout: Layout, path: Path, asked: str | None) -> Layout:
    """The layout with the files of one split: the one asked for, or that the path is in."""
    root = layout.root

    def split_of(file: Path) -> str | None:
        parts = file.relative_to(root).parts
        in_name = names.split_in(file.stem) if file.suffix.lower() == ".json" else None
        return (
            in_name or names.folder(parts if file == path and path.is_dir() else parts[:-1]).split
        )

    images, labels = grouped(layout.images, split_of), grouped(layout.label_files, split_of)
    wanted = asked or split_of(path)
    if path in layout.label_files:  # one file of labels says itself which frames belong
        return layout._replace(
            images=images.get(wanted, layout.images) if wanted else layout.images
        )
    if path in layout.frame_lists:
        return _listed(layout, path)
    present = {split for split in (*images, *labels) if split}
    if not present:
        return _by_lists(layout, path, asked)
    if wanted is None:
        if len(present) > 1 or len(labels) > 1:
            raise several_splits(path, present)
        (wanted,) = present
    if wanted not in present:
        raise absent_split(path, wanted, present)
    if not (files := labels.get(wanted) or labels.get(None)):
        raise PitviperError(f"{path}: its {wanted} split has no labels.")
    return layout._replace(images=images.get(wanted) or images.get(None, []), label_files=files)


def _by_lists(layout: Layout, path: Path, asked: str | None) -> Layout:
    lists = grouped(layout.frame_lists, lambda file: names.split_in(file.stem) or "")
    if asked is None:
        if len(lists) > 1:
            raise several_splits(path, lists)
        return layout
    if asked not in lists:
        raise absent_split(path, asked, lists)
    plain = [file for file in lists[asked] if file.stem.lower() in names.SPLITS]
    files = [file for file in plain if file.parent.name == "Main"] or plain or lists[asked]
    if len(files) > 1:
        raise PitviperError(f"{path}: name one list of frames: {', '.join(map(str, files[:6]))}.")
    return _listed(layout, files[0])


def _listed(layout: Layout, file: Path) -> Layout:
    finder = names.Finder(
        (position, names.key_of(image.relative_to(layout.root).parts))
        for position, image in enumerate(layout.images)
    )
    chosen = set()
    for place, line in rows(file, MAX_WHOLE_BYTES):
        if not (found := finder.find(names.key_of(names.parts_of(line)), partners=True)):
            raise PitviperError(f"{place}: there is no image for {line[:100]!r}.")
        chosen.update(found)
    return layout._replace(images=[layout.images[position] for position in sorted(chosen)])


def several_splits(path: Path, splits: Collection[str]) -> PitviperError:
    choices = " or ".join(str(path / split) for split in sorted(splits))
    return PitviperError(f"{path}: it holds several splits, which must not mix. Name {choices}.")


def absent_split(path: Path, split: str, splits: Collection[str]) -> PitviperError:
    others = f"only {', '.join(sorted(splits))}" if splits else "nor any other"
    return PitviperError(f"{path}: there is no {split} split in it, {others}.")
