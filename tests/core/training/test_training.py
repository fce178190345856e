from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import pitviper
from pitviper import PitviperError, Sample
from pitviper.recipes import read_recipe
from pitviper.recipes.registry import Registry
from pitviper.testing import scene
from pitviper.training import Trainer, calibrating
from tests import toys


class Recorder(toys.Means):
    name = "recorder"

    def fit(self, features, is_person, seed):
        self._people, self._background = features[is_person], features[~is_person]
        super().fit(features, is_person, seed)


class Where(toys.Pixels):
    """The box itself, so that a test can see what was learned from."""

    name = "where"

    def describe(self, regions):
        return regions.xyxy


class Counting(toys.Blobs):
    name = "counting"
    fine_tunes = True
    _fits: int = 0

    def fit(self, samples, band, seed):
        self._fits += 1

    def state(self):
        return {"fits": np.array(self._fits)}

    def restore(self, state):
        self._fits = int(state["fits"])


PLUGINS = [toys.Blobs, toys.Pixels, toys.Means, Recorder, Where, Counting]


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "toy.yaml").write_text(toys.RECIPE + "training: {negatives: 80, mining_rounds: 0}")
    return tmp_path / "toy.yaml"


def learned(recipe, samples, *overrides):
    changes = ["feature=where", "classifier=recorder", *overrides]
    return pitviper.train(recipe, samples, overrides=changes, plugins=PLUGINS).stages[0].classifier


def test_copies_are_made_and_originals_come_first(recipe):
    plain = learned(recipe, scene.samples(), "training.flip=false")._people
    assert len(plain) == 16
    assert len(learned(recipe, scene.samples(), "training.jitter=2")._people) == 16 * 2 * 3
    capped = learned(recipe, scene.samples(), "training.jitter=2", "training.positives=20")._people
    assert len(capped) == 20
    assert np.array_equal(capped[:16], plain)
    mirrored = learned(recipe, scene.samples())._people[16:]
    assert np.array_equal(mirrored, pitviper.boxes.mirror(plain, scene.WIDTH))


def test_background_keeps_clear_of_people_crowds_and_partly_labelled_frames(recipe):
    crowd = np.array([[100.0, 0, 224, 80]])
    first, *others = scene.samples()
    samples = [replace(first, ignored=crowd), *(replace(s, exhaustive=False) for s in others)]
    background = learned(recipe, samples)._background
    assert len(background) == 80
    assert pitviper.boxes.best_overlap(background, first.people).max() < 0.1
    assert pitviper.boxes.best_overlap(background, crowd, "first").max() < 0.5


def test_mining_adds_the_false_alarms(recipe):
    unlabelled = [replace(sample, people=sample.people[:1]) for sample in scene.samples()]
    changes = ["classifier=recorder", "training.mining_rounds=1"]
    detector = pitviper.train(recipe, unlabelled, overrides=changes, plugins=PLUGINS)
    assert len(detector.stages[0].classifier._background) == 80 + 8


def test_the_model_does_not_depend_on_the_number_of_threads(recipe, monkeypatch):
    means = []
    for threads in "13":
        monkeypatch.setenv("PITVIPER_THREADS", threads)
        means.append(learned(recipe, scene.samples(), "training.jitter=1")._means)
    assert np.array_equal(*means)


def test_a_chained_stage_sees_only_the_best_survivors(recipe, tmp_path):
    then = {"then": [{"feature": "toy-pixels", "classifier": "toy-means", "best": 1}]}
    pitviper.train(recipe, scene.samples(), overrides=then, plugins=PLUGINS).save(
        tmp_path / "m.pitviper"
    )
    for best in (1, 2):
        detector = pitviper.load(tmp_path / "m.pitviper", {"then.0.best": best}, PLUGINS)
        assert len(detector.detect(scene.image("thermal", 0), min_score=0)) == best


def test_a_plugin_that_adapts_starts_from_the_model(recipe, tmp_path):
    first = pitviper.train(
        recipe, scene.samples(), overrides=["candidate=counting"], plugins=PLUGINS
    )
    first.save(path := tmp_path / "first.pitviper")
    adapted = pitviper.train(path, scene.samples(), plugins=PLUGINS)
    assert (adapted.candidate._fits, len(adapted.trained_on)) == (2, 2)
    afresh = pitviper.train(path, scene.samples(), plugins=PLUGINS, from_scratch=True)
    assert (afresh.candidate._fits, len(afresh.trained_on)) == (1, 1)


def test_shared_stages_are_trained_once(recipe):
    trainer, registry = Trainer({"scene": scene.samples()}), Registry(PLUGINS)
    first, second = (
        trainer.train(read_recipe(recipe, ["candidate=counting", f"classifier={name}"], registry))
        for name in ("toy-means", "recorder")
    )
    assert first.candidate is second.candidate
    assert first.candidate._fits == 1
    assert np.array_equal(first.stages[0].classifier._means, second.stages[0].classifier._means)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"people": np.empty((0, 4))}, "nobody"),
        ({"images": {}}, "no thermal images"),
        ({"exhaustive": False}, "fully labelled"),
    ],
)
def test_unusable_data_is_explained(recipe, change, cause):
    with pytest.raises(PitviperError, match=cause):
        learned(recipe, [replace(sample, **change) for sample in scene.samples()])


def test_frames_are_held_out_in_blocks():
    seen, held_out = calibrating.split([Sample(str(n), {}) for n in range(800)], 0.1)
    numbers = [int(sample.name) for sample in held_out]
    assert (len(seen), len(numbers)) == (720, 80)
    assert np.count_nonzero(np.diff(numbers) > 1) == 3


def test_calibration_agrees_with_logistic_regression():
    random = np.random.default_rng(0)
    raw = random.normal(20, 15, 5000)
    right = random.random(5000) < 1 / (1 + np.exp(3 - 0.2 * raw))
    oracle = LogisticRegression(C=1e9).fit(raw[:, None], right).predict_proba(raw[:, None])[:, 1]
    assert np.abs(calibrating._platt(raw, right)(raw) - oracle).max() < 0.005
