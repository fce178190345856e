"""Find people in thermal and thermal-plus-visible imagery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import Field as Field

    from pitviper.comparison import compare as compare
    from pitviper.dataset import Sample as Sample
    from pitviper.datasets import load_dataset as load_dataset
    from pitviper.detections import Detections as Detections
    from pitviper.detector import Detector as Detector
    from pitviper.errors import PitviperError as PitviperError
    from pitviper.evaluation import evaluate as evaluate
    from pitviper.frame import Frame as Frame
    from pitviper.hooks import hookimpl as hookimpl
    from pitviper.images import read_image as read_image
    from pitviper.interfaces import Candidate as Candidate
    from pitviper.interfaces import Classifier as Classifier
    from pitviper.interfaces import Feature as Feature
    from pitviper.interfaces import Fuser as Fuser
    from pitviper.interfaces import Sensor as Sensor
    from pitviper.loading import load as load
    from pitviper.plugin import Adjustable as Adjustable
    from pitviper.regions import Regions as Regions
    from pitviper.running import stream as stream
    from pitviper.training import train as train

# Imported on first use, so that `pitviper --help` does not wait for NumPy and OpenCV.
_HOMES = {
    "Adjustable": "pitviper.plugin",
    "Candidate": "pitviper.interfaces",
    "Classifier": "pitviper.interfaces",
    "Detections": "pitviper.detections",
    "Detector": "pitviper.detector",
    "Feature": "pitviper.interfaces",
    "Field": "pydantic",
    "Frame": "pitviper.frame",
    "Fuser": "pitviper.interfaces",
    "PitviperError": "pitviper.errors",
    "Regions": "pitviper.regions",
    "Sample": "pitviper.dataset",
    "Sensor": "pitviper.interfaces",
    "compare": "pitviper.comparison",
    "evaluate": "pitviper.evaluation",
    "hookimpl": "pitviper.hooks",
    "load": "pitviper.loading",
    "load_dataset": "pitviper.datasets",
    "read_image": "pitviper.images",
    "stream": "pitviper.running",
    "train": "pitviper.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pitviper' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
