"""The `registration:` section of a recipe."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field, field_validator, model_validator

from pitviper.imaging.limits import MAX_SIDE
from pitviper.plugin import Strict

_DISTORTION_TERMS = {"pinhole": (0, 4, 5, 8, 12, 14), "fisheye": (0, 4)}

_Number: TypeAlias = Annotated[float, Field(ge=-1e12, le=1e12)]
_Row: TypeAlias = tuple[_Number, _Number, _Number]
_Side: TypeAlias = Annotated[int, Field(ge=1, le=MAX_SIDE)]


def _invertible(rows: tuple[_Row, _Row, _Row]) -> tuple[_Row, _Row, _Row]:
    if np.linalg.matrix_rank(np.array(rows)) < 3:
        raise ValueError("This matrix has no inverse")
    return rows


Matrix3: TypeAlias = Annotated[tuple[_Row, _Row, _Row], AfterValidator(_invertible)]
Size: TypeAlias = tuple[_Side, _Side]


class Lens(Strict):
    """One camera's intrinsic parameters, in OpenCV's conventions."""

    model: Literal["pinhole", "fisheye"] = "pinhole"
    matrix: Matrix3
    """K, in zero-based pixels."""
    distortion: tuple[_Number, ...] = ()
    """k1, k2, p1, p2, k3 and so on for a pinhole; k1 to k4 for a fisheye."""
    size: Size | None = None
    """The width and height at which it was calibrated."""

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        (across, _, _), (below, down, _), last = self.matrix
        if min(across, down) <= 0 or below or last != (0, 0, 1):
            raise ValueError("A camera matrix is [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]")
        if len(self.distortion) not in (counts := _DISTORTION_TERMS[self.model]):
            allowed = " or ".join(map(str, counts[1:]))
            raise ValueError(
                f"A {self.model} lens has {allowed} distortion terms, not {len(self.distortion)}"
            )
        return self


class RegistrationSettings(Strict):
    """How the visible image maps onto the thermal one. Left empty, they already line up."""

    calibration: list[Path] = Field(default=[], max_length=3)
    """A stereo calibration by Bouguet's toolbox, OpenCV, ROS or Kalibr: its file or files."""
    thermal: str | None = Field(default=None, pattern=r"^(left|right|cam\d\d?)$")
    """Which of the calibration's cameras is the thermal one: left, right, or cam0, cam1 and on."""
    visible: str | None = Field(default=None, pattern=r"^(left|right|cam\d\d?)$")
    """Which is the visible one, if it has more than two."""
    homography: Matrix3 | None = None
    """Instead of a calibration: from visible to thermal pixels, undistorted if lenses are given."""
    thermal_lens: Lens | None = None
    """The thermal camera's own parameters. Two lenses with no homography have parallel axes."""
    visible_lens: Lens | None = None
    """The visible camera's own parameters."""
    thermal_size: Size | None = None
    """The width and height of the thermal frames that the registration is for."""
    visible_size: Size | None = None
    """The width and height of the visible frames that it is for."""

    @field_validator("calibration", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Path) else [] if value is None else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        lenses = [lens for lens in (self.thermal_lens, self.visible_lens) if lens]
        if self.calibration and (self.homography or lenses):
            raise ValueError(
                "Give a calibration, or else a homography and lenses. "
                "`--set registration=null` clears what a recipe or model holds"
            )
        if len(lenses) == 1 and not self.homography:
            raise ValueError("One lens alone is no registration: add the other, or a homography")
        if (self.thermal or self.visible) and not self.calibration:
            raise ValueError("`thermal` and `visible` name the cameras of a `calibration`")
        return self
