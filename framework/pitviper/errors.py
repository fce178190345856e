"""Errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class PitviperError(Exception):
    """A mistake in what the user gave. The message names the file and the cause."""


def suggest(given: str, valid: Iterable[str]) -> str:
    """Point from a wrong name to the nearest valid one, or to all of them."""
    names = sorted(valid)
    if nearest := get_close_matches(given.lower(), names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Valid names: {', '.join(names)}." if names else "There are none."
