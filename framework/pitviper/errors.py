"""Errors that a user can mend."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class PitviperError(Exception):
    """A mistake in what the user gave. The message names the file and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


def redact(text: str) -> str:
    """The text without the credentials of any URL in it."""
    text = re.sub(r"://[^\s/@:]{0,256}(:\S{0,256})?@", "://***@", text)
    return re.sub(r"(?i)([?&;_](?:password|passwd|pass|pwd|token|key)=)[^\s&;'\"]+", r"\1***", text)


def suggest(given: str, valid: Iterable[str]) -> str:
    """Point from a wrong name to the nearest valid one, or to all of them."""
    names = sorted(valid)
    by_lower = {name.lower(): name for name in names}
    if nearest := get_close_matches(given.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Valid names: {', '.join(names)}." if names else "There are none."
