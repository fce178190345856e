"""Any candidate works with any feature and any classifier."""

from importlib.util import find_spec
from itertools import product

import numpy as np
import pytest

from pitviper import boxes
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import Registry
from pitviper.streams.samples import detect_samples
from pitviper.training import Trainer
from pitviper_plugins.sensors.simulated import Simulated
from tests.plugins.candidates.test_onnx import export

REGISTRY = Registry()
KINDS = ("candidate", "feature", "classifier")
SIDE = 96
SMALL = {
    "sliding-window": {"min_height": 44, "max_height": 44},
    "boosted-cascade": {"trees": 8, "stages": 1},
    "convnet": {"steps": 1},
    "mlp": {"hidden": 8},
    "msrc": {"atoms": 12},
    "src": {"atoms": 12},
    "sdh": {"pairs": 200},
}
BLIND = ("convnet", "onnx")
"""One has trained for a single step, and the other always gives the same box."""


def built_in(kind):
    return [
        offer.plugin.name
        for offer in REGISTRY.offers
        if offer.plugin.kind == kind and offer.package == "pitviper"
    ]


@pytest.fixture(scope="module")
def samples():
    scene = Simulated(width=SIDE, height=SIDE, people=1, person_height=44, rate=1, length=5)
    return scene.samples()


@pytest.fixture(scope="module")
def trainer(samples):
    return Trainer({"street": samples})


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return SMALL | {"onnx": {"path": str(export(tmp_path_factory.mktemp("net") / "n.onnx", "v8"))}}


@pytest.mark.parametrize("names", list(product(*map(built_in, KINDS))), ids="+".join)
def test_it_trains_and_runs(names, samples, trainer, settings, tmp_path):
    if "convnet" in names and not find_spec("torch"):
        pytest.skip("training a network needs torch")
    (path := tmp_path / "any.yaml").write_text("training: {negatives: 30, mining_rounds: 0}")
    stages = {k: {"use": n, **settings.get(n, {})} for k, n in zip(KINDS, names, strict=True)}
    if names[:2] == ("sliding-window", "convnet"):
        stages["candidate"]["span"] = 3  # it runs its network once for each window
    detector = trainer.train(read_recipe(path, stages, REGISTRY))
    overlaps = []
    for sample, found in detect_samples(detector, samples):
        assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
        assert ((found.xyxy >= 0) & (found.xyxy <= SIDE)).all()
        overlaps.append(boxes.best_overlap(sample.people, found.xyxy))
    if not set(names) & set(BLIND):
        assert np.mean(np.concatenate(overlaps) > 0.2) > 0.5
