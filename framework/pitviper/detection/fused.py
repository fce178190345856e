"""A detector made of several others and a fuser."""

from collections.abc import Mapping
from dataclasses import replace

from pitviper.detection.detector import Detector, Preview
from pitviper.detection.single import SingleDetector
from pitviper.detections import Detections
from pitviper.frame import Frames
from pitviper.multiband.health import MISSING, Monitor, working
from pitviper.multiband.registration.calibrations import resolve
from pitviper.multiband.registration.settings import Size
from pitviper.multiband.registration.warp import Registration, overlay
from pitviper.recipes import FusedRecipe
from pitviper.types import BANDS, Array, Band
from pitviper.utils.stopwatch import timed


class FusedDetector(Detector):
    """Judges and registers the bands, and hands them to the fuser. Boxes are in thermal pixels."""

    recipe: FusedRecipe

    def __init__(self, recipe: FusedRecipe, detectors: Mapping[str, SingleDetector]) -> None:
        files = " and ".join(map(str, recipe.registration.calibration))
        # A model saves this recipe, and so holds the calibration's numbers instead of its path.
        self.recipe = replace(recipe, registration=resolve(recipe.registration))
        self.registration = Registration(
            self.recipe.registration, files or f"The registration of {recipe.name}"
        )
        self.detectors = detectors
        self.fuser = recipe.fuser
        self.trained_on = [used for member in detectors.values() for used in member.trained_on]
        self._monitor = Monitor()
        self._thermal_size: Size | None = None

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(b for b in BANDS if any(d.band == b for d in self.detectors.values()))

    @property
    def sequential(self) -> bool:
        return any(d.sequential for d in self.detectors.values())

    def start(self, preview: Preview = lambda band, count: ()) -> None:
        self._monitor = Monitor()
        self._thermal_size = None
        for frame in preview("thermal", 1) if len(self.bands) > 1 else ():
            # Unregistered stills are each their own pair, of whatever size.
            if frame.time is not None or not self.registration.is_identity:
                self._thermal_size = frame.size
        for detector in self.detectors.values():
            detector.start(
                lambda band, count: [self._aligned({band: f})[band] for f in preview(band, count)]
            )

    def update_health(self, frames: Frames) -> Frames:
        if any(frame.health.clarity or frame.health.state != "ok" for frame in frames.values()):
            return frames
        with timed("health"):
            return self._monitor.update_health(frames)

    def align(self, frames: Frames) -> Frames:
        frames = self.update_health(frames)
        with timed("registration"):
            return self._aligned(frames)

    def detect_frames(
        self, frames: Frames, min_score: float | None, pictures: dict[str, Array] | None = None
    ) -> Detections:
        moment = self.align(frames)
        given = working(moment)
        detectors = self.detectors
        if pictures is not None:
            detectors = self._explain(moment, given, pictures)
        with timed("fuser"):
            people = self.fuser.fuse(detectors, given) if given else Detections()
        if min_score is None:
            # A weak band that is left alone would seldom reach a threshold set for both.
            own = [d.threshold() for d in self.detectors.values() if [d.band] == list(given)]
            min_score = min(self.threshold(), max(own, default=1))
        return replace(
            people.above(min_score),
            bands={b: moment[b].health.state if b in moment else MISSING for b in self.bands},
        )

    def arrays(self) -> dict[str, Array]:
        return {
            f"{name}/{key}": array
            for name, detector in self.detectors.items()
            for key, array in detector.arrays().items()
        }

    def _aligned(self, frames: Frames) -> Frames:
        if "visible" not in frames or frames["visible"].registered:
            return frames
        thermal = frames.get("thermal")
        size = thermal.size if thermal else self._thermal_size
        return {**frames, "visible": self.registration.apply(frames["visible"], size)}

    def _explain(
        self, moment: Frames, given: Frames, pictures: dict[str, Array]
    ) -> Mapping[str, SingleDetector]:
        """Add what each detector sees, and give the detectors for the fuser to use."""
        if len(moment) > 1:
            pictures["registration"] = overlay(moment["thermal"], moment["visible"])
        watched: dict[str, SingleDetector] = {
            name: _Watched(detector, name, pictures) for name, detector in self.detectors.items()
        }
        # One that remembers frames must see this one only once, when the fuser runs it.
        for name, detector in watched.items():
            if not detector.sequential:
                detector.detect_frames(moment, None)
                watched[name] = self.detectors[name]
        pictures |= self.fuser.explain(self.detectors, given) if given else {}
        return watched


class _Watched(SingleDetector):
    """A detector that leaves its pictures under its name."""

    def __init__(self, detector: SingleDetector, name: str, pictures: dict[str, Array]) -> None:
        super().__init__(detector.recipe, detector.calibration)
        self._name, self._pictures = name, pictures

    def detect_frames(
        self, frames: Frames, min_score: float | None, pictures: dict[str, Array] | None = None
    ) -> Detections:
        from pitviper.drawing import draw

        own: dict[str, Array] = {}
        people = super().detect_frames(frames, min_score, own)
        if self.band in frames:
            own["detections"] = draw(frames[self.band], people.above(self.threshold()))
        self._pictures |= {f"{self._name}-{name}": picture for name, picture in own.items()}
        return people
