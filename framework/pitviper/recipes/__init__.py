"""Recipes: YAML text, to merged documents, to checked settings."""

from pitviper.recipes.checking import read_recipe
from pitviper.recipes.documents import Overrides
from pitviper.recipes.recipe import FusedRecipe, Recipe, SingleRecipe, Stage

__all__ = ["FusedRecipe", "Overrides", "Recipe", "SingleRecipe", "Stage", "read_recipe"]
