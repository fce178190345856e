"""The largest image that is read."""

from pitviper.errors import PitviperError

MAX_PIXELS = 2**26
MAX_IMAGE_BYTES = 2**30
"""For any file but a TIFF, which may hold many frames and is read in parts."""
MAX_SIDE = 2**15 - 2  # OpenCV's warps index with 16 bits


def check_size(width: int, height: int, name: str = "The image") -> None:
    """Refuse a frame past the limits. Readers call this before they decode."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise PitviperError(
            f"{name}: {width}×{height} is past the limit of {MAX_PIXELS:,} pixels, "
            f"and {MAX_SIDE:,} on a side."
        )
