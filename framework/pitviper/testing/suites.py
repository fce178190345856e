"""The checks for each of the five kinds."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any, cast

import numpy as np

from pitviper import boxes
from pitviper.detection.filtering import warp
from pitviper.detections import Detections
from pitviper.errors import redact
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Candidate, Classifier, Feature, Filter, Fuser, Run, Sensor, Sink
from pitviper.regions import Regions
from pitviper.result import Result
from pitviper.scanning.views import FeatureView
from pitviper.streams.loop import raising
from pitviper.streams.outputs import Outputs
from pitviper.testing import scene
from pitviper.testing.suite import Suite, frame_at, require, require_same
from pitviper.types import BANDS, Array, Boxes, Matrix

_DEPTHS = ("16-bit", "float")
_REGIONS = np.vstack([scene.people(3), boxes.as_boxes([120, 20, 150, 80, 30.5, 90.25, 52, 140])])
_BORDER = boxes.as_boxes(
    [
        [-10, -20, 16, 42],
        [scene.WIDTH - 12, scene.HEIGHT - 30, scene.WIDTH + 14, scene.HEIGHT + 32],
        [0, 0, scene.WIDTH, scene.HEIGHT],
        [scene.WIDTH - 1, scene.HEIGHT - 1, scene.WIDTH, scene.HEIGHT],
    ]
)


class CandidateSuite(Suite[Candidate]):
    def train(self, plugin: Candidate) -> None:
        if plugin.learns:
            plugin.fit(scene.samples(), self.band, 0)

    def output(self, plugin: Candidate) -> Array:
        return self._watch(plugin, lambda step: frame_at(self.band, step))

    def _watch(self, plugin: Candidate, frame: Callable[[int], Frame]) -> Array:
        plugin.start([frame(step) for step in range(scene.LENGTH)][: plugin.preview_frames])
        proposed = []
        for step in range(3):
            regions = plugin.propose(frame(step))
            require(isinstance(regions, Regions), f"It gave {type(regions).__name__}, not Regions.")
            require(np.isfinite(regions.xyxy).all(), "A box holds NaN or infinity.")
            require((boxes.sizes(regions.xyxy) > 0).all(), "A box is not x1 < x2 and y1 < y2.")
            if plugin.scored and len(regions):
                shape = None if regions.scores is None else regions.scores.shape
                require(shape == (len(regions),), "It is `scored`, but gave no score for each box.")
            proposed.append(regions.xyxy)
        return np.vstack(proposed)

    def check_takes_every_depth(self) -> None:
        """Frames may be 8-bit, 16-bit or float; `frame.pixels` is always 8-bit."""
        for depth in _DEPTHS:
            self._watch(self.trained, lambda m: frame_at(self.band, m, depth))  # noqa: B023

    def check_leaves_its_input_alone(self) -> None:
        """Frames are shared, and may be read-only."""
        self._watch(self.trained, lambda step: frame_at(self.band, step, read_only=True))

    def check_takes_blank_and_tiny_frames(self) -> None:
        """A blank frame, or one smaller than a person, is no error."""
        for shape in ((scene.HEIGHT, scene.WIDTH), (1, 1), (3, 200)):
            blank = np.zeros(shape, np.uint8)
            self._watch(self.trained, lambda _: Frame(blank, self.band))  # noqa: B023

    def check_needs_no_preview(self) -> None:
        """A live source has no preview."""
        self.trained.start([])
        self.trained.propose(frame_at(self.band, 0))


class FeatureSuite(Suite[Feature]):
    def train(self, plugin: Feature) -> None:
        if plugin.learns:
            plugin.fit(scene.samples(), self.band, 0)

    def output(self, plugin: Feature) -> Array:
        return self._describe(_REGIONS, plugin=plugin)

    def _describe(
        self, xyxy: Boxes, frame: Frame | None = None, plugin: Feature | None = None
    ) -> Matrix:
        rows = (plugin or self.trained).describe(Regions(frame or frame_at(self.band, 3), xyxy))
        require(isinstance(rows, np.ndarray), f"It gave {type(rows).__name__}, not an array.")
        fits = rows.ndim == 2 and len(rows) == len(xyxy)
        require(fits, f"It gave shape {rows.shape} for {len(xyxy)} regions, not one row each.")
        require(np.isfinite(rows).all(), "It gave NaN or infinity.")
        return rows

    def _require_usual_length(self, rows: Matrix) -> None:
        usual = self._describe(_REGIONS).shape[1]
        require(rows.shape[1] == usual, f"Its rows had {rows.shape[1]} values, not {usual}.")

    def check_takes_an_empty_batch(self) -> None:
        """No regions give an array of shape (0, length)."""
        self._require_usual_length(self._describe(boxes.as_boxes()))

    def check_takes_regions_at_the_border(self) -> None:
        """Regions may reach past the frame, or be one pixel; `regions.crops` copes with both."""
        self._require_usual_length(self._describe(_BORDER))

    def check_takes_a_blank_frame(self) -> None:
        """A region with nothing in it has a row like any other: beware of dividing by zero."""
        blank = Frame(np.zeros((scene.HEIGHT, scene.WIDTH), np.uint8), self.band)
        self._require_usual_length(self._describe(_REGIONS, blank))

    def check_takes_every_depth(self) -> None:
        """A scene gives like rows as 8-bit, 16-bit or float; `frame.pixels` sees to that."""
        usual = self._describe(_REGIONS)
        for depth in _DEPTHS:
            gap = np.linalg.norm(self._describe(_REGIONS, frame_at(self.band, 3, depth)) - usual)
            require(gap <= 0.2 * np.linalg.norm(usual), f"The {depth} frame gave other rows.")

    def check_leaves_its_input_alone(self) -> None:
        """Frames are shared, and may be read-only."""
        self._describe(_REGIONS, frame_at(self.band, 3, read_only=True))

    def check_rows_are_independent(self) -> None:
        """A region's row does not depend on the others in its batch, nor on how it is asked for."""
        together = self._describe(_REGIONS)
        alone = np.vstack([self._describe(box[None]) for box in _REGIONS])
        require_same(together, alone, "Rows differ when described one at a time.")
        view = self.trained.view(Regions(frame_at(self.band, 3), _REGIONS))
        require_same(together[[2, 0]], view.take(np.array([2, 0])), "`view` differs.")


def _examples(seed: int) -> tuple[Matrix, Array]:
    """People are alike, and background is not."""
    rng = np.random.default_rng(seed)
    is_person = np.arange(120) % 2 == 0
    people = np.linspace(0.05, 1, 16) ** 2 + rng.normal(0, 0.02, (120, 16))
    rows = np.where(is_person[:, None], np.abs(people), rng.random((120, 16)))
    return rows.astype(np.float32), is_person


class ClassifierSuite(Suite[Classifier]):
    def train(self, plugin: Classifier) -> None:
        plugin.fit(*_examples(0), 0)

    def output(self, plugin: Classifier) -> Array:
        return self._score(_examples(1)[0], plugin)

    def _score(self, rows: Matrix, plugin: Classifier | None = None) -> Array:
        scores = (plugin or self.trained).score(rows)
        fits = isinstance(scores, np.ndarray) and scores.shape == (len(rows),)
        require(fits, f"It gave shape {np.shape(scores)} for {len(rows)} rows, not one score each.")
        require(not np.isnan(scores).any(), "It gave NaN.")
        return scores

    def check_scores_people_higher(self) -> None:
        """A higher score means more like a person."""
        rows, is_person = _examples(1)
        scores = self._score(rows)
        right = np.mean(scores[is_person, None] > scores[~is_person])
        require(right > 0.8, f"On an easy problem a person won only {right:.0%} of the pairs.")

    def check_takes_empty_batches_and_zeros(self) -> None:
        """No rows give no scores, and a row of zeros gives a score."""
        self._score(np.empty((0, 16), np.float32))
        self._score(np.zeros((1, 16), np.float32))

    def check_leaves_its_input_alone(self) -> None:
        """Features are shared, and may be read-only."""
        rows, is_person = _examples(0)
        rows.flags.writeable = is_person.flags.writeable = False
        plugin = self.plugin.untrained()
        plugin.fit(rows, is_person, 0)
        self._score(rows, plugin)

    def check_rows_are_independent(self) -> None:
        """A row's score does not depend on the others in its batch, nor on how it is asked for."""
        rows = _examples(1)[0][:6]
        together = self._score(rows)
        alone = np.concatenate([self._score(row[None]) for row in rows])
        require_same(together, alone, "Scores differ when asked for one at a time.")
        regions = Regions(frame_at(self.band, 0), [[x, 0, x + 9, 20] for x in range(len(rows))])
        survivors = self.trained.scan(
            FeatureView(regions, lambda r: rows[r.xyxy[:, 0].astype(int)])
        )
        require_same(together[survivors.indices], survivors.scores, "`scan` differs.")


class SensorSuite(Suite[Sensor]):
    def output(self, plugin: Sensor) -> Array:
        frames = self._read(plugin)
        return np.array([len(frames)] if plugin.live else [frame.image.sum() for frame in frames])

    def _read(self, plugin: Sensor) -> list[Frame]:
        reading = plugin.frames(self.band)
        require(isinstance(reading, Iterator), "`frames` gave no iterator: use `yield`.")
        with closing(cast(Any, reading)):
            frames: list[Any] = list(islice(reading, 4))
        require(frames, "It gave no frames.")
        for frame in frames:
            require(isinstance(frame, Frame), f"It gave {type(frame).__name__}, not a Frame.")
        return frames

    def check_frames_are_in_order(self) -> None:
        """Frames carry the band asked for, a rising index, and times that do not fall."""
        frames = self._read(self.trained)
        require(all(frame.band == self.band for frame in frames), "A frame has another band.")
        require((np.diff([frame.index for frame in frames]) > 0).all(), "The index does not rise.")
        times = [frame.time for frame in frames if frame.time is not None]
        require(times == sorted(times), "Time runs backwards.")

    def check_frames_keep_their_pixels(self) -> None:
        """Several frames are worked on at once, so each needs an array of its own."""
        first, *rest = self._read(self.trained)
        shared = any(np.shares_memory(first.image, frame.image) for frame in rest)
        require(not shared, "A buffer is used again.")

    def check_label_holds_no_password(self) -> None:
        """The label goes into outputs: pass URLs through `pitviper.redact`."""
        require(self.trained.label == redact(self.trained.label), "It holds credentials.")


class FuserSuite(Suite[Fuser]):
    def output(self, plugin: Fuser) -> Array:
        return self._fuse({band: frame_at(band, 3) for band in BANDS}, plugin)

    def _fuse(self, frames: Frames, plugin: Fuser | None = None) -> Array:
        plugin = plugin or self.trained
        people = plugin.fuse(self.detectors or scene.detectors(), frames)
        require(isinstance(people, Detections), f"It gave {type(people).__name__}, not Detections.")
        within = (people.confidence >= 0) & (people.confidence <= 1)
        require(within.all(), "A score is not between 0 and 1.")
        return np.column_stack([people.xyxy, people.confidence])

    def check_takes_a_missing_band(self) -> None:
        """Either camera may be away."""
        for band in BANDS:
            self._fuse({band: frame_at(band, 3)})

    def check_takes_an_empty_scene(self) -> None:
        """Detectors may find nobody."""
        blank = np.zeros((scene.HEIGHT, scene.WIDTH), np.uint8)
        require(not len(self._fuse({b: Frame(blank, b) for b in BANDS})), "It found someone.")

    def check_takes_every_depth_read_only(self) -> None:
        """Frames may be 8-bit, 16-bit or float, and read-only."""
        for depth in _DEPTHS:
            self._fuse({band: frame_at(band, 3, depth, read_only=True) for band in BANDS})


class FilterSuite(Suite[Filter]):
    def output(self, plugin: Filter) -> Array:
        return self._apply(frame_at(self.band, 3), plugin).image

    def _apply(self, frame: Frame, plugin: Filter | None = None) -> Frame:
        image = (plugin or self.trained).apply(frame)
        require(isinstance(image, np.ndarray), f"It gave {type(image).__name__}, not an array.")
        require(np.isfinite(image).all(), "It gave NaN or infinity.")
        return Frame(image, frame.band)

    def check_takes_every_band_and_depth_read_only(self) -> None:
        """Frames may be 8-bit, 16-bit or float, blank, and read-only."""
        for band in self.plugin.bands:
            self._apply(Frame(np.zeros((scene.HEIGHT, scene.WIDTH), np.uint8), band))
            for depth in _DEPTHS:
                self._apply(frame_at(band, 3, depth, read_only=True))

    def check_boxes_follow_the_pixels(self) -> None:
        """`matrix` says where `apply` moves things, so that boxes can be brought back."""
        frame = frame_at(self.band, 3)
        matrix, after = self.trained.matrix(*frame.size), self._apply(frame)
        require(np.shape(matrix) == (3, 3) and np.linalg.det(matrix), "It is no invertible 3×3.")
        moved = warp(frame.grey, matrix, after.size)
        alike = np.corrcoef(moved.ravel(), after.grey.ravel())[0, 1]
        require(abs(alike) > 0.6, "The result is unlike the frame moved by `matrix`.")

    def check_learns_nothing(self) -> None:
        """No weights are saved for a filter."""
        require(not self.plugin.learns, "It has `state`.")


class SinkSuite(Suite[Sink]):
    """The sink really writes, to wherever its parameters say."""

    def output(self, plugin: Sink) -> Array:
        return np.vstack([result.detections.xyxy for result in self._write(plugin, 3)])

    def _write(self, plugin: Sink, count: int, depth: str = "8-bit") -> list[Result]:
        results = []
        for step in range(count):
            frame = frame_at(self.band, step, depth, read_only=True)
            people = Detections(scene.people(step), np.array([0.9, 0.6]))[: step % 3]
            people.xyxy.flags.writeable = people.confidence.flags.writeable = False
            result = Result("scene", step, {self.band: frame}, people)
            results.append(result.without_pixels() if plugin.needs == "boxes" else result)
        plugin.check(Run())
        with Outputs([plugin], Run()) as outputs:
            return list(raising(outputs.write(result for result in results)))

    def check_takes_a_run_with_no_results(self) -> None:
        """A source may have no frame that can be read."""
        self._write(self.trained, 0)

    def check_takes_every_depth_read_only(self) -> None:
        """Results may be read-only, or have nobody. Pixels come only if it `needs` them."""
        for depth in _DEPTHS:
            self._write(self.trained, 3, depth)

    def check_lets_an_interruption_through(self) -> None:
        """`open` hides no exception of the run."""
        with suppress(KeyboardInterrupt):
            with self.plugin.untrained().open(Run()):
                raise KeyboardInterrupt
            require(False, "It hid Ctrl-C.")


SUITES: dict[str, type[Suite[Any]]] = {
    Candidate.kind: CandidateSuite,
    Feature.kind: FeatureSuite,
    Classifier.kind: ClassifierSuite,
    Sensor.kind: SensorSuite,
    Fuser.kind: FuserSuite,
    Filter.kind: FilterSuite,
    Sink.kind: SinkSuite,
}
