"""Bringing visible frames into the thermal camera's pixels, with one precomputed remap."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.imaging.limits import MAX_SIDE, check_size
from pitviper.multiband.registration.lenses import distort, transform, undistort
from pitviper.multiband.registration.settings import Lens, RegistrationSettings, Size
from pitviper.types import Array, Band

_GRID = 4
"""The map is worked out at every so many pixels, and interpolated between them."""
_OFF_CENTRE = 0.07
"""A principal point further from the middle, as a share of the frame, belongs to another size."""


class _Remap(NamedTuple):
    shrink: int
    whole: Array
    fraction: Array
    covered: Array | None


class Registration:
    """Maps between the two cameras, for things so far away that the baseline does not matter."""

    def __init__(self, settings: RegistrationSettings, origin: str = "The registration") -> None:
        """`settings` are resolved. `origin` is what errors call them."""
        self._origin = origin
        thermal, visible = settings.thermal_lens, settings.visible_lens
        self._lenses: dict[Band, Lens | None] = {"thermal": thermal, "visible": visible}
        self.sizes: dict[Band, Size | None] = {
            "thermal": settings.thermal_size or (thermal.size if thermal else None),
            "visible": settings.visible_size or (visible.size if visible else None),
        }
        self._homography: Array | None = None
        if settings.homography:
            # A homography's sign is arbitrary, and here tells in front from behind.
            matrix = np.array(settings.homography)
            middle = np.array(visible.matrix)[:2, 2] if visible else self.sizes["visible"] or (0, 0)
            depth = matrix[2, :2] @ np.divide(middle, 1 if visible else 2) + matrix[2, 2]
            self._homography = -matrix if depth < 0 else matrix
        elif thermal and visible:
            self._homography = np.array(thermal.matrix) @ np.linalg.inv(visible.matrix)
        self._remap = lru_cache(maxsize=2)(self._prepare)

    @property
    def is_identity(self) -> bool:
        """Whether the bands are taken to line up as they are."""
        return self._homography is None

    def to_thermal(self, points: Array) -> Array:
        """(N, 2) visible pixels as thermal ones; NaN for those with no image there."""
        if self._homography is None:
            return points
        ideal = undistort(self._lenses["visible"], points)
        return distort(self._lenses["thermal"], transform(self._homography, ideal))

    def to_visible(self, points: Array) -> Array:
        """The inverse of `to_thermal`."""
        if self._homography is None:
            return points
        ideal = undistort(self._lenses["thermal"], points)
        return distort(self._lenses["visible"], transform(np.linalg.inv(self._homography), ideal))

    def apply(self, visible: Frame, thermal_size: Size | None) -> Frame:
        """The visible frame as the thermal camera would frame it, at `thermal_size` if known."""
        size = visible.size
        if thermal_size:
            self.check("thermal", thermal_size)
        self.check("visible", size)
        if self._homography is None:
            if thermal_size not in (None, size):
                raise _unregistered(thermal_size or size, size)
            return visible
        remap = self._remap(size, thermal_size or self.sizes["thermal"])
        pixels = visible.pixels
        if remap.shrink > 1:
            width, height = (side // remap.shrink for side in size)
            pixels = pixels[: height * remap.shrink, : width * remap.shrink]
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        image = cv2.remap(
            pixels, remap.whole, remap.fraction, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        return replace(visible, image=image, covered=remap.covered)

    def check(self, band: Band, size: Size) -> None:
        """Refuse frames of another size than the registration was made for."""
        expected, lens = self.sizes[band], self._lenses[band]
        if expected and expected != size:
            other: Band = "visible" if band == "thermal" else "thermal"
            swapped = lens and self.sizes[other] == size
            doubt = " Does `registration.thermal` name the right camera?" if swapped else ""
            raise PitviperError(
                f"{self._origin} is for {band} frames of {_shown(expected)}, and these are "
                f"{_shown(size)}.{doubt} Record at that size, or register the cameras at this one."
            )
        if lens and not expected:
            centre = np.array(lens.matrix)[:2, 2]
            if (np.abs(centre / size - 0.5) > _OFF_CENTRE).any():
                raise PitviperError(
                    f"{self._origin} seems to be for another size of {band} frame, or for the "
                    f"other camera: it puts the middle at ({centre[0]:.0f}, {centre[1]:.0f}), and "
                    f"the frames are {_shown(size)}. If that is right, say so with "
                    f"`--set registration.{band}_size=[{size[0]},{size[1]}]`."
                )

    def _prepare(self, visible_size: Size, thermal_size: Size | None) -> _Remap:
        width, height = thermal_size or self._extent(visible_size)
        check_size(width, height, self._origin)
        # One ring more than the frame, at the places that cv2.resize takes its inputs to be.
        x, y = ((np.arange(-1, side // _GRID + 2) + 0.5) * _GRID - 0.5 for side in (width, height))
        grid = np.dstack(np.meshgrid(x, y))
        coarse = self.to_visible(grid.reshape(-1, 2)).reshape(grid.shape)
        inside = _within(coarse, visible_size)
        if not inside.any():
            raise PitviperError(f"{self._origin} leaves the two cameras' views with no overlap.")
        # Bilinear sampling skips pixels from a step of 2 on, so average them down first.
        steps = np.minimum(*(np.linalg.norm(np.gradient(coarse, axis=a), axis=2) for a in (0, 1)))
        shrink = int(np.clip(np.median(np.nan_to_num(steps[inside])) / _GRID, 1, min(visible_size)))
        far = 4.0 * MAX_SIDE
        coarse = np.nan_to_num(coarse, nan=-far).clip(-far, far).astype(np.float32)
        fine = cv2.resize(coarse, None, fx=_GRID, fy=_GRID)[_GRID:, _GRID:][:height, :width]
        covered = _within(fine, visible_size)
        fine = ((fine + 0.5) / shrink - 0.5).clip(-1, MAX_SIDE)
        whole, fraction = cv2.convertMaps(fine[..., 0], fine[..., 1], cv2.CV_16SC2)
        return _Remap(shrink, whole, fraction, None if covered.all() else covered)

    def _extent(self, visible_size: Size) -> Size:
        """With no thermal frame to go by: thermal pixels as far as the visible view reaches."""
        if lens := self._lenses["thermal"]:
            corner = 2 * np.array(lens.matrix)[:2, 2] + 1
        else:
            reach = self.to_thermal(np.array([(1, 0), (0, 1), (1, 1)]) * visible_size - 0.5)
            corner = np.nan_to_num(reach).max(axis=0) + 0.5
        width, height = np.rint(corner).clip(1, 2 * max(visible_size)).astype(int).tolist()
        return width, height


def overlay(thermal: Frame, visible: Frame) -> Array:
    """A picture to judge registered frames by: the thermal outlines, in red, on the visible."""
    smooth = cv2.GaussianBlur(thermal.grey, (0, 0), max(1, thermal.height / 400))
    across, down = cv2.spatialGradient(smooth)
    strong = max(float(np.percentile(np.abs(across) + np.abs(down), 95)), 8)
    picture = cv2.cvtColor(cv2.createCLAHE(3).apply(visible.grey), cv2.COLOR_GRAY2RGB)
    if visible.covered is not None:
        picture[~visible.covered] = 0
    picture[cv2.Canny(across, down, strong / 2, strong) > 0] = (255, 40, 40)
    return picture


def _within(points: Array, size: Size) -> Array:
    x, y = points[..., 0], points[..., 1]
    return (x >= -0.5) & (y >= -0.5) & (x <= size[0] - 0.5) & (y <= size[1] - 0.5)


def _unregistered(thermal: Size, visible: Size) -> PitviperError:
    across, down = thermal[0] / visible[0], thermal[1] / visible[1]
    scaling = f"[[{across:g},0,{across / 2 - 0.5:g}],[0,{down:g},{down / 2 - 0.5:g}],[0,0,1]]"
    return PitviperError(
        f"The thermal frames are {_shown(thermal)} and the visible ones {_shown(visible)}, and "
        "the recipe has no registration. Make one with `pitviper register`, or name a calibration "
        "in `registration.calibration`. If both show exactly the same view, add "
        f"`--set 'registration.homography={scaling}'`."
    )


def _shown(size: Size) -> str:
    return f"{size[0]}×{size[1]}"
