"""The result for one frame."""

from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pitviper import boxes
from pitviper.errors import PitviperError
from pitviper.types import Array, Band, Boxes, Scores

if TYPE_CHECKING:
    import supervision


@dataclass(eq=False)
class Detections:
    """People as parallel arrays. `Detections()` is nobody."""

    xyxy: Boxes = field(default_factory=boxes.as_boxes)
    confidence: Scores = field(default_factory=lambda: np.empty(0))
    bands: Mapping[Band, str] = field(default_factory=dict)
    """From a detector with two cameras, the state of each: ok, missing, dark and so on."""
    tracker_id: Array | None = None
    """Each person's identity over time."""
    data: Mapping[str, Array | list[Any]] = field(default_factory=dict)
    """Any other columns, each with an entry for each person."""

    def __post_init__(self) -> None:
        xyxy = np.asarray(self.xyxy, np.float64)
        self.confidence = np.asarray(self.confidence, np.float64)
        self.xyxy = xyxy if xyxy.size else boxes.as_boxes()
        if self.confidence.ndim != 1 or self.xyxy.shape != (len(self.confidence), 4):
            raise PitviperError(
                "Detections need xyxy of shape (N, 4) and confidence of shape (N,), "
                f"not {xyxy.shape} and {self.confidence.shape}."
            )
        if self.tracker_id is not None:
            self.tracker_id = np.asarray(self.tracker_id, np.intp)
        for name, column in (("tracker_id", self.tracker_id), *self.data.items()):
            if column is not None and len(column) != len(self):
                raise PitviperError(f"{name} has {len(column)} entries for {len(self)} boxes.")

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, chosen: int | slice | list[int] | Array) -> Self:
        rows = [chosen] if isinstance(chosen, int | np.integer) else chosen

        def of(column: Any) -> Any:
            if isinstance(column, list):
                return [column[row] for row in np.arange(len(self))[rows]]
            return None if column is None else column[rows]

        return replace(
            self,
            xyxy=self.xyxy[rows],
            confidence=self.confidence[rows],
            tracker_id=of(self.tracker_id),
            data={name: of(column) for name, column in self.data.items()},
        )

    def above(self, min_score: float) -> Self:
        return self[self.confidence >= min_score]

    def suppressed(self, overlap: float, measure: boxes.Measure = "union") -> Self:
        """NMS: without the boxes that overlap a better one by more than `overlap`; best first."""
        return self[boxes.suppress(self.xyxy, self.confidence, overlap, measure)]

    def to_supervision(self) -> "supervision.Detections":
        import supervision

        return supervision.Detections(
            xyxy=self.xyxy.copy(),
            confidence=self.confidence.copy(),
            class_id=np.zeros(len(self), int),
            tracker_id=copy(self.tracker_id),
            data={**deepcopy(self.data), "class_name": np.full(len(self), "person")},
        )

    @classmethod
    def from_supervision(cls, detections: "supervision.Detections") -> Self:
        """Take every box as a person, with confidence 1 where none is given."""
        confidence = detections.confidence
        return cls(
            np.array(detections.xyxy, np.float64),
            np.ones(len(detections)) if confidence is None else np.array(confidence, np.float64),
            tracker_id=copy(detections.tracker_id),
            data={name: copy(v) for name, v in detections.data.items() if name != "class_name"},
        )
