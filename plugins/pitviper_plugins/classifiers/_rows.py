"""Checks on the rows that a classifier is given."""

from pitviper import PitviperError
from pitviper.types import Matrix


def require(classifier: str, found: int, fewest: int, what: str) -> None:
    if found < fewest:
        raise PitviperError(
            f"{classifier} needs at least {fewest} {what} to train on, and has {found}."
        )


def check_length(classifier: str, features: Matrix, trained: int) -> None:
    if features.shape[1] != trained:
        raise PitviperError(
            f"{classifier} was trained on {trained} features, and is given {features.shape[1]}."
        )
