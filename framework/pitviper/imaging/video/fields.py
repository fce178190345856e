"""Interlaced video, whose odd and even rows are taken at different times."""

import cv2

from pitviper.types import Array


def one_field(image: Array) -> Array:
    """The even rows, with the odd ones interpolated, so that a walker has no combed outline."""
    whole = image.copy()
    above, below = image[:-2:2], image[2::2]
    if len(below):
        whole[1:-1:2] = cv2.addWeighted(above, 0.5, below, 0.5, 0)
    if len(image) % 2 == 0:
        whole[-1] = image[-2]
    return whole
