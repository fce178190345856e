"""Small plugins and data that let the core be tested without any built-in algorithm."""

from pathlib import Path

import cv2
import numpy as np

from pitviper import Adjustable, Candidate, Classifier, Feature, Field, Regions, Sink
from pitviper.plugin import stored
from pitviper.testing import scene

FILE = Path(__file__)
RECIPE = "candidate: toy-blobs\nfeature: toy-pixels\nclassifier: toy-means\n"


class Blobs(Candidate):
    """Bright blobs."""

    name = "toy-blobs"
    min_height: int = 5
    """Shorter blobs are left out."""

    def propose(self, frame):
        bright = (frame.grey > 128).astype(np.uint8)
        blobs = cv2.connectedComponentsWithStats(bright)[2][1:, :4]
        blobs = blobs[blobs[:, 3] >= self.min_height]
        blobs[:, 2:] += blobs[:, :2]
        return Regions(frame, blobs, maps={"bright": bright})


class Drifting(Blobs):
    """Blobs, moved by how many frames it has seen: any lost or repeated frame shows."""

    name = "toy-drifting"
    sequential = True
    _seen: int = 0

    def start(self, preview):
        self._seen = 0

    def propose(self, frame):
        self._seen += 1
        regions = super().propose(frame)
        return regions.at(regions.xyxy + self._seen / 10)


class Pixels(Feature):
    """The region, shrunk."""

    name = "toy-pixels"
    size: int = Field(default=4, ge=1)
    """The side of the crop."""

    def describe(self, regions):
        return regions.crops(self.size, self.size).reshape(len(regions), self.size**2) / 255


class Colour(Pixels):
    """Needs colour."""

    name = "toy-colour"
    bands = ("visible",)


class Means(Classifier):
    """The nearer mean."""

    name = "toy-means"
    margin: Adjustable[float] = 0.0
    """Taken from every score."""

    def fit(self, features, is_person, seed):
        self._means = np.array([features[is_person].mean(0), features[~is_person].mean(0)])

    def score(self, features):
        person, background = (np.linalg.norm(features - mean, axis=1) for mean in self._means)
        return background - person - self.margin

    def state(self):
        return {"means": self._means}

    def restore(self, state):
        self._means = stored(state, "means", np.float32, (2, None))


def calling(function, is_slow=False):
    """A sink that gives each result to a function."""

    class Calling(Sink):
        name = "calling"
        slow = is_slow

        def write(self, result):
            function(result)

    return Calling()


def write_frames(folder, moments=range(scene.LENGTH)):
    folder.mkdir(parents=True, exist_ok=True)
    for moment in moments:
        cv2.imwrite(str(folder / f"frame_{moment}.png"), scene.image("thermal", moment))
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def train(folder, recipe=RECIPE, samples=None, **options):
    """Write the recipe into the folder and train it on the small scene."""
    import pitviper

    (folder / "toy.yaml").write_text(recipe + "training: {negatives: 80}\n")
    return pitviper.train(
        folder / "toy.yaml", samples or scene.samples(), plugins=[FILE], **options
    )
