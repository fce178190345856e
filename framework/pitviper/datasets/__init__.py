"""Labelled data sets, recognised from their layout."""

from pitviper.datasets.loading import load_dataset, person_ids
from pitviper.datasets.selection import for_bands, paired

__all__ = ["for_bands", "load_dataset", "paired", "person_ids"]
