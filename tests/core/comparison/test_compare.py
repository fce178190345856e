import csv
import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import pitviper
from pitviper import PitviperError, boxes
from pitviper.comparison import compare, grid, tasks
from pitviper.testing import scene
from tests import toys
from tests.labelled import scene_set, write

SWAPS = {"feature.size": [2, 4], "classifier.margin": [0, 50]}
PLUGINS = [toys.Blobs, toys.Drifting, toys.Pixels, toys.Means]


@pytest.fixture
def recipe(tmp_path):
    return write(tmp_path / "toy.yaml", toys.RECIPE + "training: {negatives: 40}\n")


@pytest.fixture
def sets(tmp_path):
    return scene_set(tmp_path / "test", range(3, 8)), scene_set(tmp_path / "train", range(3))


@pytest.mark.parametrize("candidate", ["toy-blobs", "toy-drifting"])
def test_each_row_equals_that_recipe_trained_and_run_alone(recipe, sets, candidate):
    chosen = [f"candidate={candidate}"]
    comparison = compare(recipe, *sets, swaps=SWAPS, overrides=chosen, plugins=PLUGINS)
    assert [row.evaluation.figures["found"] for row in comparison.rows] == [10, 0, 10, 0]
    for row in comparison.rows:
        detector = pitviper.train(recipe, sets[1], overrides=row.entry.overrides, plugins=PLUGINS)
        alone = pitviper.evaluate(detector, sets[0])
        assert np.array_equal(row.evaluation.scores, alone.scores)
        assert np.array_equal(row.evaluation.detections.xyxy, alone.detections.xyxy)


def test_shared_stages_run_once_a_frame(toy_model, sets, monkeypatch):
    calls = Counter()

    def count(plugin, method):
        original = getattr(plugin, method)

        def counted(self, given):
            calls[method] += (getattr(given, "frame", given)).name is not None
            return original(self, given)

        monkeypatch.setattr(plugin, method, counted)

    count(toys.Blobs, "propose")
    count(toys.Pixels, "describe")
    monkeypatch.setattr(tasks, "_speed", lambda *_: 1.0)
    compare(toy_model, sets[0], swaps={"classifier.margin": [0, 1, 2]}, plugins=PLUGINS)
    assert calls == {"propose": 5, "describe": 5}


def test_the_two_stages_are_scored_apart(recipe):
    samples = scene.samples()
    unseen = boxes.as_boxes([100, 74, 120, 82])
    samples[-1] = replace(samples[-1], people=np.vstack([samples[-1].people, unseen]))
    comparison = compare(
        recipe, [samples], swaps={"classifier.margin": [0, 50]}, protocol="osu", plugins=PLUGINS
    )
    assert "(3 frames, 6 people)" in comparison.notes[0]
    keen, deaf = (
        [(part.figures["found"], part.figures["people"]) for part in row.stages.values()]
        for row in comparison.rows
    )
    assert (keen, deaf) == ([(10, 11), (10, 11), (10, 10)], [(0, 11), (10, 11), (0, 10)])
    assert [comparison.verdict(row) for row in comparison.rows] == ["best", "worse"]


def test_samples_set_the_size_of_training(recipe, sets, monkeypatch):
    sizes, fit = [], toys.Means.fit

    def watched(self, features, is_person, seed):
        sizes.append((is_person.sum(), (~is_person).sum(), seed))
        fit(self, features, is_person, seed)

    monkeypatch.setattr(toys.Means, "fit", watched)
    quiet = ["training.mining_rounds=0"]
    comparison = compare(recipe, *sets, samples=[4, 20], seed=7, overrides=quiet, plugins=PLUGINS)
    assert sizes == [(4, 4, 7), (12, 20, 7)]
    assert "only 6 people" in comparison.notes[-1]


def test_test_frames_never_train(recipe, sets):
    with pytest.raises(PitviperError, match="5 of its frames are test frames too"):
        compare(recipe, sets[0], sets[0], plugins=PLUGINS)
    notes = compare(recipe, sets[0], sets[0], protocol="osu", plugins=PLUGINS).notes
    assert "(3 frames, 6 people)" in notes[0]


def test_a_swap_keeps_bracketed_values_whole():
    swaps = grid.parse_swaps(["feature={use: a, size: [1, 2]}, b", "feature=c"])
    assert swaps == {"feature": ["{use: a, size: [1, 2]}", "b", "c"]}


@pytest.fixture
def words(recipe, sets):
    return ["compare", recipe, "--test", sets[0], "--plugin", toys.FILE]


def test_jobs_equal_a_serial_run(cli, words, sets):
    words += [
        "--train",
        sets[1],
        "--swap",
        "feature.size=2,4",
        "--degrade",
        "thermal=noise:3",
        "--json",
    ]
    serial, spread = (
        [row | {"ms_per_frame": 0} for row in json.loads(cli(*words, *more)[1])]
        for more in ([], ["--jobs", 2])
    )
    assert len(serial) == 2
    assert spread == serial


def test_the_report_is_one_file_in_which_names_stay_text(cli, words, sets, recipe, tmp_path):
    words[1] = recipe.rename(tmp_path / "=<script>$x^$.yaml")
    words += ["--train", sets[1], "--out", tmp_path / "out", "--degrade", "thermal=shift:15"]
    code, out, err = cli(*words)
    assert (code, "=<script>$x^$" in out) == (0, True), err
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<script" not in page
    assert "=&lt;script&gt;$x^$" in page
    links = Counter(link[:14] for link in re.findall(r'(?:src|href)="([^#][^"]*)"', page))
    assert links == {"data:image/svg": 3, "data:image/jpe": 10 + 10}
    with (tmp_path / "out" / "results.csv").open(newline="") as file:
        lines = list(csv.DictReader(file))
    assert [line["stage"] for line in lines] == ["detector", "candidates", "classification"]
    assert (lines[0]["recipe"], lines[0]["people"]) == ("'=<script>$x^$", "10")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ([], "Give --train"),
        (["--samples", "10"], "need --train"),
        (["--seed", "1", "--swap", "training.seed=2,3"], "cannot go with"),
        (["--samples", "ten"], "whole numbers"),
        (["--swap", "feature"], "KEY=A,B"),
        (["--swap", "feature=toy-pixels,toy-pixel"], "Did you mean 'toy-pixels'"),
        (["--swap", "feature.size=" + ",".join(map(str, range(1, 1002)))], "1 to 1000"),
    ],
)
def test_mistakes(cli, words, more, cause):
    code, _, err = cli(*words, *more)
    assert code == 2
    assert cause in err
