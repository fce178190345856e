"""Reading the calibration files of Bouguet's toolbox, OpenCV, ROS, Kalibr and Gyroflow."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from pydantic import ValidationError

from pitviper.errors import PitviperError
from pitviper.multiband.registration.fields import read_fields
from pitviper.multiband.registration.settings import Lens, RegistrationSettings
from pitviper.types import Array

_SIDES = {"left": 0, "right": 1}
_MODELS = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", "none", ""), "pinhole"),
    **dict.fromkeys(("equidistant", "equi", "fisheye"), "fisheye"),
}
# OpenCV's names are only a convention. These are of its samples and of its functions' arguments.
_OPENCV_MATRICES = ("M", "K", "cameraMatrix", "camera_matrix")
_OPENCV_DISTORTIONS = ("D", "distCoeffs", "dist_coeffs", "distortion_coefficients")


class Camera(NamedTuple):
    lens: Lens
    rotation: Array
    """From axes that the rig's cameras share into this camera's."""
    note: str = ""


def resolve(settings: RegistrationSettings) -> RegistrationSettings:
    """The same registration, with the calibration's numbers in place of its files."""
    if not settings.calibration:
        return settings
    with _reading(settings.calibration):
        cameras = _rig([read_fields(path) for path in settings.calibration])
        thermal, visible = _choose(cameras, settings)
        rotation = thermal.rotation @ visible.rotation.T
        if rotation[2, 2] <= 0:
            raise ValueError("the two cameras face away from each other")
        homography = np.array(thermal.lens.matrix) @ rotation @ np.linalg.inv(visible.lens.matrix)
        return RegistrationSettings(
            homography=homography.tolist(),
            thermal_lens=thermal.lens,
            visible_lens=visible.lens,
            thermal_size=settings.thermal_size,
            visible_size=settings.visible_size,
        )


def read_lens(path: Path) -> Lens:
    """One camera's own calibration."""
    with _reading([path]):
        fields = read_fields(path)
        if "fisheye_params" in fields:
            found, size = fields["fisheye_params"], fields["calib_dimension"]
            matrix, terms = found["camera_matrix"], found["distortion_coeffs"]
            return _lens(matrix, terms, "fisheye", (size["w"], size["h"]))
        if "KK" in fields:
            return _lens(fields["KK"], fields["kc"], size=(fields["nx"], fields["ny"]))
        if "cam0" in fields and "cam1" not in fields:
            return _kalibr(fields)[0].lens
        return _named_lens(fields)


@contextmanager
def _reading(paths: Sequence[Path]) -> Iterator[None]:
    names = " and ".join(map(str, paths))
    try:
        yield
    except KeyError as error:
        raise PitviperError(f"{names}: the calibration has no {error}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        cause = [*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")]
        raise PitviperError(f"{names}: {': '.join(cause)}.") from error
    except ValueError as error:
        raise PitviperError(f"{names}: {error}.") from error
    except (TypeError, AttributeError, IndexError, OverflowError) as error:
        raise PitviperError(f"{names}: a value is of the wrong kind ({error}).") from error


def _rig(files: list[dict[str, Any]]) -> list[Camera]:
    fields = {key: value for file in files for key, value in file.items()}
    if "cam0" in fields:
        return _kalibr(fields)
    if "KK_left" in fields:
        return _bouguet(fields)
    if "rectification_matrix" in fields:
        return _ros(files)
    if any(f"{name}1" in fields for name in _OPENCV_MATRICES) or "R" in fields:
        return _opencv(fields)
    raise ValueError(
        "not a stereo calibration by Bouguet's toolbox (KK_left), OpenCV (M1, D1, M2, D2, R), "
        "ROS (camera_info) or Kalibr (cam0). One camera's own goes to `pitviper register`"
    )


def _bouguet(fields: Mapping[str, Any]) -> list[Camera]:
    # The toolbox loads the right camera last, so the one size that it keeps is that camera's.
    size = (fields["nx"], fields["ny"]) if "nx" in fields else None
    return [
        Camera(_lens(fields["KK_left"], fields["kc_left"]), np.eye(3)),
        Camera(_lens(fields["KK_right"], fields["kc_right"], size=size), _rotation(fields["R"])),
    ]


def _opencv(fields: Mapping[str, Any]) -> list[Camera]:
    if "R" not in fields or not any(f"{name}1" in fields for name in _OPENCV_MATRICES):
        raise ValueError(
            "OpenCV's calibration needs M1, D1, M2, D2 and R. If they are in two files, list "
            "both: `calibration: [intrinsics.yml, extrinsics.yml]`"
        )
    return [
        Camera(_named_lens(fields, "1"), np.eye(3)),
        Camera(_named_lens(fields, "2"), _rotation(fields["R"])),
    ]


def _ros(files: list[dict[str, Any]]) -> list[Camera]:
    if len(files) != 2:
        raise ValueError("ROS keeps each camera in a file: `calibration: [left.yaml, right.yaml]`")
    cameras = [
        Camera(
            _named_lens(f), _rotation(f["rectification_matrix"]).T, str(f.get("camera_name", ""))
        )
        for f in files
    ]
    has_baseline = any(_numbers(f["projection_matrix"], 3, 4)[:, 3].any() for f in files)
    if not has_baseline and all((camera.rotation == np.eye(3)).all() for camera in cameras):
        raise ValueError(
            "each camera was calibrated alone, so nothing says how one is turned against the "
            "other. Find that with `pitviper register --thermal-lens FILE --visible-lens FILE`"
        )
    return cameras


def _kalibr(fields: Mapping[str, Any]) -> list[Camera]:
    cameras: list[Camera] = []
    rotation = np.eye(3)
    while (node := fields.get(name := f"cam{len(cameras)}")) is not None:
        if str(node["camera_model"]).lower() != "pinhole":
            raise ValueError(
                f"{name} is of the model {node['camera_model']!r}; only pinhole is read"
            )
        if cameras:
            rotation = _rotation(_numbers(node["T_cn_cnm1"], 4, 4)[:3, :3]) @ rotation
        across, down, x, y = _numbers(node["intrinsics"], 4)
        matrix = [[across, 0, x], [0, down, y], [0, 0, 1]]
        terms, model = node.get("distortion_coeffs"), node["distortion_model"]
        lens = _lens(matrix, terms, model, node["resolution"])
        cameras.append(Camera(lens, rotation, str(node.get("rostopic", ""))))
    return cameras


def _named_lens(fields: Mapping[str, Any], number: str = "") -> Lens:
    """A lens as ROS and OpenCV name its parts."""

    def first(names: Sequence[str]) -> Any:
        present = [name + number for name in names if name + number in fields]
        return fields[present[0] if present else names[0] + number]

    matrix, terms = first(_OPENCV_MATRICES), first(_OPENCV_DISTORTIONS)
    model = fields.get(f"distortion_model{number}", fields.get("distortion_model"))
    if model is None and "fisheye_model" in fields:
        model = "fisheye" if fields["fisheye_model"] else "none"
    if model is None and _numbers(terms, -1).size == 4 and _numbers(terms, -1)[2:].any():
        raise ValueError(
            "four distortion terms may be a pinhole's or a fisheye's. Say which in the file: "
            f"`distortion_model{number}: radtan` or `distortion_model{number}: fisheye`"
        )
    size = fields.get(f"imageSize{number}", fields.get("imageSize"))
    if "image_width" in fields:
        size = fields["image_width"], fields["image_height"]
    return _lens(matrix, terms, model or "", size)


def _lens(matrix: Any, terms: Any, model: str = "", size: Any = None) -> Lens:
    if model not in _MODELS:
        raise ValueError(f"the distortion model {model!r} is not read; use radtan or equidistant")
    return Lens.model_validate(
        {
            "model": _MODELS[model],
            "matrix": _numbers(matrix, 3, 3).tolist(),
            "distortion": _numbers(() if terms is None else terms, -1).tolist(),
            "size": None if size is None else _numbers(size, 2).tolist(),
        }
    )


def _numbers(value: Any, *shape: int) -> Array:
    array = np.array(value["data"] if isinstance(value, dict) else value, np.float64)
    if -1 not in shape and array.size != np.prod(shape):
        raise ValueError(f"{'×'.join(map(str, shape))} numbers were expected, not {array.size}")
    if not np.isfinite(array).all():
        raise ValueError("a number is missing or is not finite")
    return array.reshape(shape)


def _rotation(value: Any) -> Array:
    numbers = _numbers(value, -1)
    matrix = cv2.Rodrigues(numbers)[0] if numbers.size == 3 else _numbers(numbers, 3, 3)
    if np.abs(matrix).max() > 2 or not np.allclose(matrix @ matrix.T, np.eye(3), atol=5e-3):
        raise ValueError(f"{matrix.round(3).tolist()} is not a rotation")
    return matrix


def _choose(cameras: list[Camera], settings: RegistrationSettings) -> tuple[Camera, Camera]:
    if len(cameras) < 2:
        raise ValueError("it holds one camera, and two are needed")
    named = [name for name in (settings.thermal, settings.visible) if name]
    chosen = [_SIDES[name] if name in _SIDES else int(re.sub(r"\D", "", name)) for name in named]
    if len(cameras) == 2 and len(chosen) == 1:
        chosen.insert(1 if settings.thermal else 0, 1 - chosen[0])
    if len(set(chosen) & set(range(len(cameras)))) < 2:
        names = list(_SIDES) if len(cameras) == 2 else [f"cam{n}" for n in range(len(cameras))]
        choices = (f"{n} ({c.note})" if c.note else n for n, c in zip(names, cameras, strict=True))
        keys = "`registration.thermal`" + (" and `registration.visible`" if cameras[2:] else "")
        raise ValueError(f"say which camera is which: set {keys} to {' or '.join(choices)}")
    return cameras[chosen[0]], cameras[chosen[1]]
