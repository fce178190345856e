"""Learning from the other band: a person has one shape in both, and labels are scarce."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pitviper.datasets import for_bands
from pitviper.errors import PitviperError
from pitviper.recipes import FusedRecipe, Recipe
from pitviper.sample import Sample
from pitviper.types import BANDS, Array, Band


def borrow(samples: Sequence[Sample], recipe: Recipe) -> list[Sample]:
    """The frames of the band that the recipe does not read, in grey, as if they were of its own."""
    if isinstance(recipe, FusedRecipe):
        raise PitviperError(f"--other-band is for one band's detector, and {recipe.name} is fused.")
    own = recipe.settings.band
    (other,) = (band for band in BANDS if band != own)
    if not (usable := for_bands(samples, [other])):
        raise PitviperError(f"--other-band: the data set has no {other} images.")
    return [replace(s, images={own: partial(_grey, s, other)}) for s in usable]


def _grey(sample: Sample, band: Band) -> Array:
    return sample.frame(band).grey
