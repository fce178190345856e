"""Errors that a user can mend."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from pitviper.urls import redact as redact

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NO_MEMORY = re.compile(
    r"Insufficient memory|bad_alloc|bad allocation|(Failed to|can't|Cannot) allocate memory"
    r"|can't start new thread"
)


class PitviperError(Exception):
    """A mistake in what the user gave. The message names the file and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal obeys none of them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def is_out_of_memory(error: BaseException) -> bool:
    """Libraries written in C++ raise errors of their own for it."""
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def suggest(given: str, valid: Iterable[str]) -> str:
    """Point from a wrong name to the nearest valid one, or to all of them."""
    names = sorted(valid)
    by_lower = {name.lower(): name for name in names}
    if nearest := get_close_matches(given.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Valid names: {', '.join(names)}." if names else "There are none."
