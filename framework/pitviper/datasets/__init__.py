"""Labelled data sets, recognised from their layout."""

from pitviper.datasets.loading import load_dataset, person_ids
from pitviper.datasets.samples import inside
from pitviper.datasets.selection import for_bands, paired
from pitviper.datasets.several import Dataset, load_named, short_name

__all__ = [
    "Dataset",
    "for_bands",
    "inside",
    "load_dataset",
    "load_named",
    "paired",
    "person_ids",
    "short_name",
]
