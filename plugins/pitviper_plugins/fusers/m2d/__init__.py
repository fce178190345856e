"""Multiple modalities detection (Blondel et al. 2016)."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from pitviper import (
    Detections,
    Feature,
    Field,
    Frame,
    Frames,
    Fuser,
    Pictures,
    Pipeline,
    PitviperError,
    PlaneView,
    Plugin,
    boxes,
    timed,
)
from pitviper.types import Array, Band
from pitviper_plugins.candidates.sliding_window import SlidingWindow
from pitviper_plugins.classifiers.boosted_cascade import BoostedCascade
from pitviper_plugins.classifiers.boosted_cascade.forest import Forest

Sigma = Annotated[float, Field(ge=-1, le=1)]
_MIN_PARTICLES, _MAX_PARTICLES = 16, 100_000
_SIGMA_STEPS = 201
_DRAWN_ITERATIONS = 300


class Scene(NamedTuple):
    """One detector with the channel planes of its frame."""

    detector: Pipeline
    forest: Forest
    view: PlaneView


class M2d(Fuser):
    """A particle swarm searches two cascades at once, and leans on whichever one responds.

    The paper's f₂ is the thermal detector, or the first of two in one band; f₁ is the other.
    """

    name = "m2d"

    density: float = Field(default=48, gt=0, le=10_000)
    """Particles for each million pixels of the image pyramid."""
    max_iterations: int = Field(default=300, ge=1, le=10_000)
    """The search ends this many iterations after it last found someone."""
    max_contractions: int = Field(default=5, ge=1, le=1000)
    """How often a particle must survive and contract the swarm before it is checked."""
    inertia: float = Field(default=0.6, ge=0, le=1)
    """ω of Equation 3."""
    cognitive: float = Field(default=1.5, ge=0, le=4)
    """c: the pull towards a particle's own best place."""
    social: float = Field(default=1.5, ge=0, le=4)
    """s: the pull towards the nearest non-dominated particle."""
    neighbourhood: float = Field(default=1, gt=0, le=1)
    """After a contraction, the next must come within this share of the last one's distance."""
    midpoints: tuple[Sigma, Sigma] = (0.5, 0.0)
    """The σ_ref at the middle of the sigmoid of f₁, and of f₂ (Fig. 5). Past them, f₁ must pass
    most of its trees, and f₂ need not."""
    steepness: float = Field(default=20, ge=0.1, le=200)
    """The slope of both sigmoids."""
    removed_overlap: float = Field(default=0.65, gt=0, lt=1)
    """A person takes out of the search the windows that share this much of the smaller box."""
    climb: bool = True
    """Before a particle is checked, each cascade moves from it to its own nearest peak. This is
    not in the paper. It tightens the boxes, and bears bands that are a little out of register."""
    horizon: int | None = Field(default=None, ge=1)
    """Rank particles by only this many trees; all of them still check a person. Not in the
    paper: it saves most of the time spent on and around people."""
    finalists: int = Field(default=1, ge=1, le=27)
    """With a `horizon`: so many of the best windows at a peak meet all the trees, and the best of
    them is the person."""
    landing_trees: int = Field(default=0, ge=0, le=64)
    """A scattered particle slides along its row to the window that this many trees of one cascade
    like best. Not in the paper: a row costs about as much as two single windows. Depth 2 only."""
    peel: bool = False
    """Once someone is found, check the next Pareto set too before the swarm is scattered. Not in
    the paper: people seen on the way to one need not be found again."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """The same seed gives the same people."""

    def validate_detectors(self, stages: Mapping[str, tuple[Band, Sequence[Plugin]]]) -> list[str]:
        if len(stages) != 2:
            return [f"m2d searches two detectors, not {len(stages)}. `late` takes any number."]
        return [
            f"m2d needs {name!r} to be sliding-window, a feature of the same span and "
            f"boosted-cascade, not {', '.join(plugin.name for plugin in plugins)}. "
            "`late` takes any detector."
            for name, (_, plugins) in stages.items()
            if not _is_cascade(plugins)
        ]

    def fuse(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Detections:
        return self.search(self.scenes(detectors, frames))

    def explain(self, detectors: Mapping[str, Pipeline], frames: Frames) -> Pictures:
        from pitviper import draw

        scenes = self.scenes(detectors, frames)
        if (lead := scenes[0] or scenes[1]) is None:
            return {}
        trail = np.full((_DRAWN_ITERATIONS, 3, self.particles(lead)), np.nan, np.float32)
        picture = draw(lead.view.regions.frame, self.search(scenes, trail))
        x, y, level = trail.transpose(1, 0, 2)[:, np.isfinite(trail[:, 0])]
        shades = (255 * level / len(lead.view.sizes)).astype(np.uint8)
        colours = cv2.applyColorMap(shades[None], cv2.COLORMAP_SPRING)[0, :, ::-1]
        rows, columns = np.minimum([y, x], np.array(picture.shape)[:2, None] - 1).astype(int)
        picture[rows, columns] = colours
        return {"m2d-swarm": picture}

    def scenes(self, detectors: Mapping[str, Pipeline], frames: Frames) -> list[Scene | None]:
        """The pyramids of f₂ and f₁. One is None if its camera is away or it has no windows."""
        ordered = sorted(detectors.values(), key=lambda detector: detector.band != "thermal")
        return [_scene(detector, frames.get(detector.band)) for detector in ordered]

    def particles(self, scene: Scene) -> int:
        cell = getattr(scene.detector.plugins[1], "cell", 4)
        pixels = int(scene.view.sizes.prod(axis=1).sum()) * cell**2
        return min(max(round(self.density * pixels / 1e6), _MIN_PARTICLES), _MAX_PARTICLES)

    def search(self, scenes: Sequence[Scene | None], trail: Array | None = None) -> Detections:
        """The scan alone, on pyramids that `scenes` made."""
        from pitviper_plugins.fusers.m2d import algorithms, swarm
        from pitviper_plugins.fusers.m2d.response_map import response_map

        present = [scene for scene in scenes if scene]
        if not present:
            return Detections()
        grid = present[0].view.regions
        frame, heights = grid.frame, grid.strides * grid.span
        with timed("classifier"):
            maps = [
                response_map(scene.forest, scene.view, heights, self.horizon, self.finalists)
                for scene in present
            ]
            if len(maps) == 1:
                # An absent cascade passes nothing, and then the other must pass all its trees.
                maps.append(maps[0]._replace(levels=np.full_like(maps[0].levels, -1)))
            rules = swarm.Rules(
                self.particles(present[0]),
                self.max_iterations,
                self.max_contractions,
                float(self.inertia),
                float(self.cognitive),
                float(self.social),
                float(self.neighbourhood),
                self.removed_overlap,
                self.climb,
                self.peel,
                self.landing_trees,
                needs(self.midpoints, self.steepness),
            )
            limits = np.array([frame.width - 1, frame.height - 1, len(heights) - 1], np.float32)
            trail = np.empty((0, 3, 0), np.float32) if trail is None else trail
            seed = self.seed * 2**31 + frame.index
            found = algorithms.search(maps[0], maps[1], limits, rules, seed, trail)
        return self._people(found, present)

    def _people(self, found: Array, scenes: Sequence[Scene]) -> Detections:
        """Each cascade that passed is a witness, with its calibrated score."""
        if not len(found):
            return Detections()
        frame, passed = scenes[0].view.regions.frame, found[:, :, 4] == 1
        xyxy = np.where(passed[:, :1], found[:, 0, :4], found[:, 1, :4])
        doubt = np.ones(len(found))
        for column, (detector, _, view) in enumerate(scenes):
            witness = passed[:, column] & view.regions.frame.sees(xyxy)
            doubt *= 1 - witness * detector.calibration(found[:, column, 5])
        # People are not found best first, so a part of someone may come before the whole.
        kept = scenes[0].detector.suppress(scenes[0].view.regions.at(xyxy, -doubt))
        kept = kept[doubt[kept] < 1]
        return Detections(boxes.clip(xyxy[kept], *frame.size), 1 - doubt[kept])


@lru_cache(maxsize=16)
def needs(midpoints: tuple[float, float], steepness: float) -> Array:
    """The shares of their trees that f₂ and f₁ must pass, as σ_ref goes from -1 to 1."""
    sigma = np.linspace(-1, 1, _SIGMA_STEPS)
    curves = np.tanh(steepness / 2 * (sigma - np.array(midpoints)[:, None]))
    rising = (curves - curves[:, :1]) / (curves[:, -1:] - curves[:, :1])
    return np.array([1 - rising[1], rising[0]])


def _is_cascade(plugins: Sequence[Plugin]) -> bool:
    match plugins:
        case [SlidingWindow(span=span), feature, BoostedCascade()]:
            return feature.parameters().get("span") == span
    return False


def _scene(detector: Pipeline, frame: Frame | None) -> Scene | None:
    if frame is None:
        return None
    _, feature, classifier = detector.plugins
    assert isinstance(feature, Feature)
    with timed("feature"):
        view = feature.view(detector.propose(frame))
    if not isinstance(view, PlaneView) or not isinstance(classifier, BoostedCascade):
        raise PitviperError(f"m2d needs channel planes, and {feature.name} gives none.")
    return Scene(detector, classifier.forest, view) if len(view) else None
