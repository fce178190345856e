"""A detector made of several others and a fuser."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pitviper.detection.detector import Detector, Preview, Session, no_preview
from pitviper.detection.filtering import filtered, unfiltered
from pitviper.detection.single import SingleDetector
from pitviper.detections import Detections
from pitviper.drawing import draw
from pitviper.frame import Frame, Frames
from pitviper.multiband.health import MISSING, Monitor, working
from pitviper.multiband.registration.calibrations import resolve
from pitviper.multiband.registration.settings import Size
from pitviper.multiband.registration.warp import Registration, overlay
from pitviper.recipes import FusedRecipe
from pitviper.types import BANDS, Array, Band
from pitviper.utils.stopwatch import timed


class FusedDetector(Detector):
    """Boxes are in thermal pixels."""

    recipe: FusedRecipe

    def __init__(self, recipe: FusedRecipe, detectors: Mapping[str, SingleDetector]) -> None:
        files = " and ".join(map(str, recipe.registration.calibration))
        members = {name: member.recipe for name, member in detectors.items()}
        # A model saves this recipe, and so holds the calibration's numbers instead of its path.
        self.recipe = replace(recipe, registration=resolve(recipe.registration), detectors=members)
        self.registration = Registration(
            self.recipe.registration, files or f"The registration of {recipe.name}"
        )
        self.detectors = detectors
        self.fuser = recipe.fuser
        self.trained_on = [used for member in detectors.values() for used in member.trained_on]

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(b for b in BANDS if any(d.band == b for d in self.detectors.values()))

    @property
    def sequential(self) -> bool:
        return any(member.sequential for member in self.detectors.values())

    def session(self, preview: Preview = no_preview) -> Session:
        return _FusedSession(self, preview)

    def arrays(self) -> dict[str, Array]:
        return {
            f"{name}/{key}": array
            for name, detector in self.detectors.items()
            for key, array in detector.arrays().items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return FusedDetector, (replace(self.recipe, detectors={}), self.detectors)


class _FusedSession(Session):
    """Judges, registers and filters the bands, and hands them to the fuser."""

    def __init__(self, detector: FusedDetector, preview: Preview) -> None:
        self._detector, self.sequential = detector, detector.sequential
        self._monitor = Monitor()
        self._thermal_size: Size | None = None
        for frame in preview("thermal", 1) if len(detector.bands) > 1 else ():
            # Unregistered stills are each their own pair, of whatever size.
            if frame.time is not None or not detector.registration.is_identity:
                self._thermal_size = frame.size

        def prepared(band: Band, count: int) -> list[Frame]:
            frames = (self._registered({band: frame})[band] for frame in preview(band, count))
            return [filtered(detector.recipe.filters, frame)[0] for frame in frames]

        self._pipelines = {n: d.session(prepared).pipeline for n, d in detector.detectors.items()}

    def update(self, frames: Frames) -> Frames:
        with timed("health"):
            return self._monitor.update_health(frames)

    def detect(
        self, frames: Frames, min_score: float | None, pictures: dict[str, Array] | None = None
    ) -> tuple[Frames, Detections]:
        detector, pipelines = self._detector, self._pipelines
        with timed("registration"):
            frames = self._registered(frames)
        given, matrix, people = {}, None, Detections()
        for band, frame in working(frames).items():
            given[band], matrix = filtered(detector.recipe.filters, frame)
        if given:
            if pictures is not None:
                pipelines = self._explain(frames, given, pictures)
            with timed("fuser"):
                people = unfiltered(detector.fuser.fuse(pipelines, given), matrix, frame)
        if min_score is None:
            # A weak band that is left alone would seldom reach a threshold set for both.
            own = [d.threshold() for d in pipelines.values() if [d.band] == list(given)]
            min_score = min(detector.threshold(), max(own, default=1))
        states = {b: frames[b].health.state if b in frames else MISSING for b in detector.bands}
        return frames, replace(people.above(min_score), bands=states)

    def _registered(self, frames: Frames) -> Frames:
        if "visible" not in frames:
            return frames
        size = frames["thermal"].size if "thermal" in frames else self._thermal_size
        return {**frames, "visible": self._detector.registration.apply(frames["visible"], size)}

    def _explain(
        self, frames: Frames, given: Frames, pictures: dict[str, Array]
    ) -> dict[str, SingleDetector]:
        """Add what each detector sees, and give the detectors for the fuser to use."""
        if len(frames) > 1:
            pictures["registration"] = overlay(frames["thermal"], frames["visible"])
        pipelines = dict(self._pipelines)
        for name, pipeline in self._pipelines.items():
            watched = _Watched(pipeline, name, pictures)
            if pipeline.sequential:  # it must see this frame only once, when the fuser runs it
                pipelines[name] = watched
            elif frame := frames.get(pipeline.band):
                watched.run(filtered(self._detector.recipe.filters, frame)[0])
        pictures |= self._detector.fuser.explain(self._pipelines, given)
        return pipelines


class _Watched(SingleDetector):
    """A detector that leaves its pictures under its name."""

    def __init__(self, detector: SingleDetector, name: str, pictures: dict[str, Array]) -> None:
        super().__init__(detector.recipe, detector.calibration)
        self._name, self._pictures = name, pictures

    def run(self, frame: Frame, min_score: float = 0, **options: Any) -> Detections:
        own: dict[str, Array] = {}
        people = super().run(frame, min_score, **options, pictures=own)
        own["detections"] = draw(frame, people.above(self.threshold()))
        self._pictures |= {f"{self._name}-{name}": picture for name, picture in own.items()}
        return people
