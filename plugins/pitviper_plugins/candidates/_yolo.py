"""The inputs and outputs of YOLO-family exports."""

from pathlib import Path

import cv2
import numpy as np
import yaml

from pitviper import PitviperError, boxes
from pitviper.types import Array, Boxes
from pitviper_plugins import onnx_session

_STRIDE = 32
_MAX_END_TO_END_BOXES = 1000
_PROBED_SIDE = 640
_LARGEST_SHARE = 2
_PERSON_NAMES = ("person", "pedestrian", "people", "human")
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Yolo:
    def __init__(self, path: Path, person: int | str, layout: str, runtime: str) -> None:
        self._path, self._person, self._layout = path, person, layout
        if not path.is_file():
            raise PitviperError(f"{path}: there is no such file.")
        try:
            self._session = onnx_session.start(path, runtime)
            metadata = self._session.get_modelmeta().custom_metadata_map
            # Exporters write Python's repr of a dict or list, which YAML reads too.
            names = yaml.safe_load(metadata.get("names", "[]"))
            self._names = dict(enumerate(names)) if isinstance(names, list) else dict(names)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise PitviperError(f"{path}: not a usable ONNX model: {error}") from error
        self._end_to_end = metadata.get("end2end") == "True" or "'nms': True" in metadata.get(
            "args", ""
        )
        self._input, *others = self._session.get_inputs()
        shape = self._input.shape
        if (
            others
            or len(shape) != 4
            or shape[1] not in (1, 3)
            or self._input.type not in _INPUT_TYPES
        ):
            raise PitviperError(
                f"{path}: expected one float input of shape (batch, 1 or 3, height, width), "
                f"not {self._input.type} {shape}."
            )
        if metadata.get("task") == "obb":
            raise PitviperError(f"{path}: its boxes are rotated. Export a detection network.")
        self._index = self._person_index()
        if layout == "auto" and self._is_rt_detr():
            self._layout = "rt-detr"

    @property
    def stretches(self) -> bool:
        """It is trained on frames stretched to its input, where others take a letterbox."""
        return self._layout == "rt-detr"

    def input_size(self, height: int, width: int, longer: int) -> tuple[int, int]:
        """The export's own size, or the smallest that holds the frame at `longer`."""
        height, width = (longer, longer) if self.stretches else (height, width)
        scale = longer / max(height, width)
        free = (-(-max(round(side * scale), 1) // _STRIDE) * _STRIDE for side in (height, width))
        tall, wide = (
            fixed if isinstance(fixed, int) else side
            for fixed, side in zip(self._input.shape[2:], free, strict=True)
        )
        return tall, wide

    def run(self, image: Array, floor: float) -> tuple[Boxes, Array]:
        """The people in an 8-bit image of the input's size, with their confidences."""
        output = self._output(image)
        rows = output[0]
        layout = self._layout if self._layout != "auto" else self._recognise(output)
        # Older RT-DETR exports give each class's score, and newer ones the best and its class.
        best_only = layout == "rt-detr" and rows.shape[1] == 6 and _has_classes(rows)
        if layout == "end-to-end" or best_only:  # keypoints or mask coefficients may follow
            if rows.shape[1] < 6:
                raise self._unknown(output)
            confidence = rows[:, 4] * (rows[:, 5] == self._class_among(None))
        elif layout == "v5":
            confidence = rows[:, 4] * rows[:, 5 + self._class_among(rows.shape[1] - 5)]
        else:
            rows = rows.T if layout == "v8" and rows.shape[0] < rows.shape[1] else rows
            confidence = rows[:, 4 + self._class_among(rows.shape[1] - 4)]
        kept = confidence >= floor
        found = rows[kept, :4].astype(np.float64)
        if layout == "rt-detr":
            found *= np.tile(image.shape[1::-1], 2)
        xyxy = found if layout == "end-to-end" else boxes.from_centres(found[:, :2], found[:, 2:])
        return xyxy, confidence[kept].astype(np.float64)

    def _output(self, image: Array) -> Array:
        count, channels = self._input.shape[:2]
        if channels == 1 and image.ndim == 3:
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        shape = (count if isinstance(count, int) else 1, channels, *image.shape[:2])
        batch = np.empty(shape, _INPUT_TYPES[self._input.type])
        planes = image if image.ndim == 2 else image.transpose(2, 0, 1)
        np.multiply(planes, np.float32(1 / 255), out=batch)
        output = self._session.run(None, {self._input.name: batch})[0]
        if output.ndim != 3 or (min(output.shape[1:]) < 5 and output.shape[2] != 6):
            raise self._unknown(output)
        return output

    def _is_rt_detr(self) -> bool:
        """Its output has an end-to-end YOLO's shape, but its boxes are shares of the input."""
        rows = self._output(np.zeros(self.input_size(1, 1, _PROBED_SIDE), np.uint8))[0]
        shares = rows[:, :4]
        few = len(rows) <= _MAX_END_TO_END_BOXES and rows.shape[1] < _MAX_END_TO_END_BOXES
        return few and 0 < np.abs(shares).max(initial=0) <= _LARGEST_SHARE

    def _recognise(self, output: Array) -> str:
        count, columns = output.shape[1:]
        few = count <= _MAX_END_TO_END_BOXES
        with_extras = few and 6 < columns < count and _has_classes(output[0])
        if (self._end_to_end and columns >= 6) or (few and columns == 6) or with_extras:
            return "end-to-end"
        if count < columns or columns in (5, 4 + len(self._names)):
            return "v8"
        if not self._names or columns == 5 + len(self._names):
            return "v5"
        raise self._unknown(output)

    def _person_index(self) -> int | None:
        if isinstance(self._person, int):
            return self._person
        by_name = {str(name).lower(): index for index, name in self._names.items()}
        for name in _PERSON_NAMES if self._person == "person" else [self._person.lower()]:
            if name in by_name:
                return int(by_name[name])
        if self._names:
            known = ", ".join(map(str, self._names.values()))
            raise PitviperError(
                f"{self._path}: no class is {self._person!r}. Set `person` to one of {known}."
            )
        return None

    def _class_among(self, classes: int | None) -> int:
        """The person's index, given the number of classes if the output shows it."""
        if self._index is None and classes != 1:
            raise PitviperError(
                f"{self._path}: the network does not name its classes. Set `person` to the index "
                "of the person class (0 for a network trained on COCO)."
            )
        index = self._index or 0
        if index < 0 or (classes is not None and index >= classes):
            raise PitviperError(f"{self._path}: there is no class {index}; it has {classes}.")
        return index

    def _unknown(self, output: Array) -> PitviperError:
        return PitviperError(f"{self._path}: an output of shape {output.shape} is not a YOLO's.")


def _has_classes(rows: Array) -> bool:
    """Whether the sixth column holds class numbers, and not scores."""
    return bool((rows[:, 5] == np.rint(rows[:, 5])).all())
