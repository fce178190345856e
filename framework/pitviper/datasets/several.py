"""Several data sets, each under a short name."""

from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from pitviper.datasets.loading import load_dataset
from pitviper.errors import PitviperError
from pitviper.sample import Sample

Dataset: TypeAlias = str | Path | Sequence[Sample]


def load_named(datasets: Iterable[Dataset], split: str = "train") -> dict[str, Sequence[Sample]]:
    """`split` is the one to take of those that a data.yaml describes."""
    named: dict[str, Sequence[Sample]] = {}
    for position, given in enumerate(datasets, 1):
        if isinstance(given, str | Path):
            named[short_name(Path(given), named)] = load_dataset(given, split)
        else:
            named[f"samples {position}"] = given
    if not named:
        raise PitviperError("Give at least one data set.")
    return named


def short_name(path: Path, taken: Container[str] = ()) -> str:
    """Enough to recognise a data set by, and not the user's whole path."""
    parts = path.resolve().parts
    generic = parts[-1].lower().startswith(("train", "val", "test")) or path.is_file()
    name = "/".join(parts[-2:] if generic else parts[-1:])
    while name in taken:
        name += "'"
    return name
