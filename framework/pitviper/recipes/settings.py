"""The keys of a recipe that name no plugin."""

from pathlib import Path

from pydantic import Field

from pitviper.boxes import Measure
from pitviper.plugin import Strict
from pitviper.types import Band


class Common(Strict):
    description: str = ""
    """One line on what the recipe is for."""
    min_score: float = Field(default=0.5, ge=0, le=1)
    """Detections that score less are left out, unless `--min-score` says otherwise."""


class Single(Common):
    band: Band = "thermal"
    """The camera that it reads."""
    model: Path | None = None
    """The model file that holds its trained weights."""


class Gate(Strict):
    """What a chained stage gets from the one before it."""

    top_k: int = Field(default=200, ge=1, le=100_000)
    """At most this many regions a frame, the best first."""
    overlap: float = Field(default=0.8, gt=0, le=1)
    """No region whose IoU with a better one is above this."""


class Rescore(Strict):
    """Which of the boxes that already have a score a stage scores again, and how the two blend."""

    max_boxes: int | None = Field(default=None, ge=1, le=1000)
    """So many for each 640×480 pixels, the most uncertain; the rest keep their scores. By default,
    all of them."""
    earlier_weight: float = Field(default=0, ge=0, le=1)
    """The share of the new logit that is the earlier one."""
    centre: float = 1.0
    """With `max_boxes`: the logit at which a box is most uncertain."""
    radius: float = Field(default=3.4, gt=0)
    """With `max_boxes`: a box whose logit is this far from `centre` is never chosen."""


class Nms(Strict):
    """Non-maximum suppression of the final boxes."""

    overlap: float = Field(default=0.5, gt=0, le=1)
    """A box that overlaps a better one by more than this is dropped."""
    measure: Measure = "union"
    """The intersection is divided by the union, the smaller box, or the first (better) box."""


class Training(Strict):
    """How labelled frames become examples."""

    seed: int = Field(default=0, ge=0, lt=2**31)
    """The same seed gives the same model."""
    holdout: float = Field(default=0.1, ge=0, le=0.5)
    """The share of frames, in blocks, that calibrate scores instead of training. Under 100
    frames, none is held out."""
    min_height: float = Field(default=0, ge=0)
    """Shorter people are neither examples nor background."""
    flip: bool = True
    """Augmentation: also learn each person flipped left to right."""
    jitter: int = Field(default=0, ge=0, le=100)
    """Augmentation: shifted and rescaled copies of each person."""
    jitter_size: float = Field(default=0.04, ge=0, le=0.5)
    """The largest shift and change of size, as a share of the box."""
    positives: int = Field(default=40_000, ge=1, le=10**6)
    """At most this many people, copies included; originals come first."""
    negatives: int = Field(default=5000, ge=1, le=10**6)
    """Background regions to start with, and at most as many again in each round of mining."""
    negatives_per_frame: int = Field(default=25, ge=1, le=10**4)
    """At most this many from one frame in each round of mining."""
    negative_overlap: float = Field(default=0.1, gt=0, le=1)
    """A region is background if its IoU with everyone is below this."""
    mining_rounds: int = Field(default=1, ge=0, le=20)
    """Rounds of hard negative mining, if the classifier leaves that open."""
