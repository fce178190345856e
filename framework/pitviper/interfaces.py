"""The five interfaces of a detector, and the kinds of plugin around them.

    Sensor -> Filter... -> Candidate -> Feature -> Classifier -> Fuser -> Sink...

Each has one or two abstract methods. The others have defaults, and are there for speed or for
plugins that need more. Several threads call a plugin at once, except for a sink and a `sequential`
candidate, of which each stream has its own.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from pitviper import boxes
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.frame import Frame, Frames
from pitviper.job import TrainingJob
from pitviper.pipeline import Pipeline
from pitviper.plugin import Pictures, Plugin
from pitviper.regions import Regions
from pitviper.result import Result
from pitviper.sample import Sample
from pitviper.scanning.views import FeatureView
from pitviper.types import BANDS, Array, Band, Boxes, Indices, Matrix, Scores
from pitviper.utils.files import safe_name


class Sensor(Plugin):
    """Yields the timestamped frames of one band, at their native bit depth."""

    kind = "sensor"

    @classmethod
    def for_source(cls, source: str) -> "Sensor | None":
        """A sensor that reads this command-line source, or None if it is not of its sort."""
        return None

    @abstractmethod
    def frames(self, band: Band) -> Iterator[Frame | PitviperError]:
        """Open the source and read it from the start. Closing the iterator releases it.

        Yield an error for a frame that cannot be read when later ones may be; otherwise raise.
        """

    @property
    def label(self) -> str:
        """What outputs and messages call the source. It holds no password."""
        return self.name

    @property
    def live(self) -> bool:
        """Whether frames arrive in real time, and so can be read only once."""
        return False

    def count(self) -> int | None:
        """How many frames to expect, if that is cheap to know."""
        return None

    def by_file(self, band: Band) -> Mapping[str, Iterator[Frame | PitviperError]]:
        """If the source is a set of files: the frames of each by its name, read on demand."""
        return {}

    def samples(self) -> list[Sample]:
        """Its frames with their true boxes, if it knows them."""
        raise PitviperError(f"{self.label} has no labels.")

    def preview(self, band: Band, count: int) -> list[Frame]:
        """Up to `count` frames that show the scene, best spread over its first minutes."""
        if self.live:
            return []
        return [item for item in islice(self.frames(band), count) if isinstance(item, Frame)]


Sensors: TypeAlias = Mapping[Band, Sensor]
"""The cameras of one stream."""


def label_of(sensors: Sensors) -> str:
    return next(sensors[band].label for band in BANDS if band in sensors)


class Filter(Plugin):
    """Changes a frame before it is searched, in training as in detection. It learns nothing."""

    kind = "filter"

    @abstractmethod
    def apply(self, frame: Frame) -> Array:
        """The new image, of any depth and size."""

    def matrix(self, width: int, height: int) -> Array:
        """If it moves pixels: the 3×3 affine map of box coordinates, from a frame of this size."""
        return np.eye(3)


class Candidate(Plugin):
    """Says where people may be."""

    kind = "candidate"
    scored: ClassVar[bool] = False
    """Its regions come with scores (logits), so a recipe needs no feature or classifier."""
    sequential: ClassVar[bool] = False
    """It remembers earlier frames, so each stream feeds a `clone` of it, one frame at a time."""

    @abstractmethod
    def propose(self, frame: Frame) -> Regions:
        """The regions worth a look."""

    def near(self, frame: Frame, xyxy: Boxes) -> Regions:
        """The proposals around these boxes. Override it to skip the rest of the frame."""
        regions = self.propose(frame)
        return regions.take(np.flatnonzero(boxes.best_overlap(regions.xyxy, xyxy) >= 0.2))

    def suited_to(self, feature: "Feature") -> Self:
        """Itself, with any parameter that the recipe left open set to suit the first feature."""
        return self

    @property
    def preview_frames(self) -> int:
        """How many frames of a recording `start` would like to see."""
        return 0

    def start(self, preview: Sequence[Frame]) -> None:
        """Begin a stream. `preview` is empty for a live one."""

    def fit(self, samples: Sequence[Sample], band: Band, seed: int) -> None:
        """Learn from labelled frames. Called if the plugin overrides `state`."""

    def train(self, job: TrainingJob) -> None:
        """Override this instead of `fit` to balance data sets, or to checkpoint and validate."""
        self.fit(job.samples, job.band, job.seed)

    def explain(self, regions: Regions) -> Pictures:
        return regions.maps


class Feature(Plugin):
    """Describes regions."""

    kind = "feature"

    @abstractmethod
    def describe(self, regions: Regions) -> Matrix:
        """One row of a fixed length for each region; (0, length) for none."""

    def view(self, regions: Regions) -> FeatureView:
        """The same, on demand. Override it to share work between overlapping regions."""
        return FeatureView(regions, self.describe)

    def fit(self, samples: Sequence[Sample], band: Band, seed: int) -> None:
        """Learn from labelled frames. Called if the plugin overrides `state`."""

    def train(self, job: TrainingJob) -> None:
        """Override this instead of `fit` to balance data sets, or to checkpoint and validate."""
        self.fit(job.samples, job.band, job.seed)

    def explain(self, regions: Regions) -> Pictures:
        return {}


class Examples(Protocol):
    """The training frames, as a classifier's own candidate and feature see them."""

    @property
    def seed(self) -> int: ...

    @property
    def mining_rounds(self) -> int:
        """How often the recipe asks for hard negatives to be added."""

    def positives(self) -> Matrix:
        """The labelled people, with the mirrored and shifted copies that the recipe asks for."""

    def negatives(self) -> Matrix:
        """Regions with nobody in them, at random."""

    def hard_negatives(self, classifier: "Classifier") -> Matrix:
        """Regions with nobody in them that `classifier.scan` likes best. There may be none."""


class Survivors(NamedTuple):
    """The regions of a view that a classifier lets through."""

    indices: Indices
    scores: Scores


class Classifier(Plugin):
    """Learns from features and scores them: higher is more like a person, and 0 is undecided."""

    kind = "classifier"

    @abstractmethod
    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        """Learn from rows and their boolean labels, forgetting what was learned before."""

    @abstractmethod
    def score(self, features: Matrix) -> Scores:
        """One score for each row; minus infinity rejects it outright."""

    def scan(self, view: FeatureView) -> Survivors:
        """The regions that are not rejected, and their scores. Override it to read in place."""
        scores = np.empty(len(view))
        for indices, features in view.chunks():
            scores[indices] = self.score(features)
        alive = np.flatnonzero(scores > -np.inf)
        return Survivors(alive, scores[alive])

    def train(self, examples: Examples) -> None:
        """Fit on people and background, then again with the mistakes added."""
        positives, negatives = examples.positives(), examples.negatives()
        for rounds_left in range(examples.mining_rounds, -1, -1):
            is_person = np.arange(len(positives) + len(negatives)) < len(positives)
            self.fit(np.vstack([positives, negatives]), is_person, examples.seed)
            if not rounds_left or not len(mistakes := examples.hard_negatives(self)):
                return
            negatives = np.vstack([negatives, mistakes])

    def explain(self, view: FeatureView) -> Pictures:
        return {}


class Fuser(Plugin):
    """Makes one result from several detectors."""

    kind = "fuser"

    @abstractmethod
    def fuse(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Detections:
        """Find the people in registered frames of one size, with scores between 0 and 1.

        Each detector reads `frames[detector.band]`, and that band may be absent.
        """

    def validate_detectors(self, stages: Mapping[str, tuple[Band, Sequence[Plugin]]]) -> list[str]:
        """Why it cannot fuse these detectors, each given as its band and its plugins in order."""
        return []

    def explain(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Pictures:
        return {}


class Run(NamedTuple):
    """What a sink is opened for."""

    recordings: Sequence[Sensors] = ()
    other_inputs: Sequence[Path] = ()
    """The recipe and plugin files."""
    live: bool = False
    """It has no end, and adds to what earlier runs wrote."""
    resume: bool = False
    part: str = ""
    """For a sink that needs pixels: a name for this recording, if there are several."""
    stills: bool = False
    """Each recording is one image, and no two have the same name."""
    overwrite: bool = False
    """It may replace files that pitviper did not write."""
    fingerprint: str = ""
    """Stands for its recipe, weights and threshold, so that a resumed run can be told apart."""

    @property
    def sources(self) -> list[str]:
        return [label_of(sensors) for sensors in self.recordings]

    @property
    def parts(self) -> list[str]:
        """The `part` of each recording."""
        named = (f"{n}-{safe_name(Path(source).stem)}" for n, source in enumerate(self.sources, 1))
        return list(named) if self.recordings[1:] else [self.part]

    def inputs(self) -> list[Path]:
        """The files and folders that the user named."""
        named = [Path(sensor.label) for sensors in self.recordings for sensor in sensors.values()]
        return [*named, *self.other_inputs]

    def files(self) -> Iterator[Path]:
        """The resolved path of every file that the recordings read."""
        for band, sensor in (item for sensors in self.recordings for item in sensors.items()):
            source = Path(sensor.label)
            names = sensor.by_file(band) if source.is_dir() else [""]
            yield from ((source / name).resolve() for name in names)


class Sink(Plugin):
    """Takes results in order."""

    kind = "sink"
    needs: ClassVar[Literal["boxes", "pixels", "explanations"]] = "boxes"
    """For more than boxes, it is opened for each recording, in the process that reads it."""
    slow: ClassVar[bool] = False
    """It is fed through a bounded queue. If that fills, a recording waits and a live run skips."""

    @classmethod
    def for_option(cls, option: str, path: Path | None) -> "Sink | None":
        """The sink for `out`, `render` or `explain` of the command line, if it is of its sort."""
        return None

    def check(self, run: Run) -> None:
        """Refuse the whole run before any of it is read or written."""

    def open(self, run: Run) -> AbstractContextManager[object]:
        """Hold what `write` needs. It is left with an exception if the run is cut short."""
        return nullcontext()

    @abstractmethod
    def write(self, result: Result) -> None:
        """Take the next result."""

    def first_frame(self, source: str) -> int | None:
        """Once it is open to resume: the frame to take up a source at. None if it cannot tell."""
        return None


KINDS: dict[str, type[Plugin]] = {
    interface.kind: interface
    for interface in (Sensor, Filter, Candidate, Feature, Classifier, Fuser, Sink)
}
