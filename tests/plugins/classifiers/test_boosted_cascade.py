import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pitviper
from pitviper import Frame, PitviperError
from pitviper.evaluation import evaluate
from pitviper.scanning.planes import PlaneView
from pitviper.testing import parametrize_with_checks, scene
from pitviper_plugins.candidates.sliding_window import SlidingWindow
from pitviper_plugins.classifiers.boosted_cascade import BoostedCascade
from pitviper_plugins.classifiers.boosted_cascade.splitting import best_splits, draw

WINDOW = (2, 5, 3)


@parametrize_with_checks([BoostedCascade(trees=24), BoostedCascade(trees=8, depth=3)])
def test_conforms(check):
    check()


def random_state(trees, depth, seed=0):
    random = np.random.default_rng(seed)
    return {
        "width": np.array(30),
        "features": random.integers(0, 30, (trees, 2**depth - 1), np.int32),
        "thresholds": random.choice(np.arange(-2, 22) / 2, (trees, 2**depth - 1)).astype("f4"),
        "leaves": random.normal(size=(trees, 2**depth)).astype("f4"),
        "trace": np.linspace(-1, 1, trees, dtype="f4"),
    }


def walk(state, rows):
    """Every tree on every row, with the trace applied afterwards."""
    nodes = np.zeros((len(rows), len(state["trace"])), int)
    trees, inner = np.arange(nodes.shape[1]), state["features"].shape[1]
    while nodes.max() < inner:
        values = np.take_along_axis(rows, state["features"][trees, nodes], axis=1)
        nodes = 2 * nodes + 1 + (values >= state["thresholds"][trees, nodes])
    running = state["leaves"][trees, nodes - inner].cumsum(axis=1)
    return np.where((running >= state["trace"]).all(axis=1), running[:, -1], -np.inf)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("trees", "depth"), [(3, 2), (41, 2), (9, 1), (9, 4)])
def test_scanning_planes_and_scoring_rows_agree_with_a_plain_walk(dtype, trees, depth):
    state = random_state(trees, depth, seed=2)
    cascade = BoostedCascade(trees=trees, depth=depth)
    cascade.restore(state)
    view = PlaneView(SlidingWindow().propose(Frame(np.zeros((150, 260)))), WINDOW, dtype)
    view.values[:] = np.random.default_rng(0).integers(0, 10, len(view.values))
    rows = view.take(np.arange(len(view)))
    expected = walk(state, rows)
    alive = np.flatnonzero(expected > -np.inf)
    assert 0 < len(alive) < len(view)
    indices, scores = cascade.scan(view)
    assert np.array_equal(indices, alive)
    assert np.allclose(scores, expected[alive], atol=1e-4)
    assert np.allclose(cascade.score(rows), expected, atol=1e-4)


def test_the_best_split_is_the_best_of_all():
    random = np.random.default_rng(0)
    columns = random.integers(0, 256, (6, 500), np.uint8)
    is_person = columns[2] + random.normal(0, 30, 500) > 150
    weights = random.random(500, np.float32)
    samples, slots = np.arange(500, dtype=np.uint32), is_person.astype(np.uint8)
    costs, levels = best_splits(columns, np.arange(6), samples, slots, weights, 1)

    def cost(right):
        prior = weights.sum() / 1000
        return sum(
            np.sqrt(
                (weights[s & is_person].sum() + prior) * (weights[s & ~is_person].sum() + prior)
            )
            for s in (right, ~right)
        )

    for column, ours, level in zip(columns, costs[:, 0], levels[:, 0], strict=True):
        least = min(cost(column >= other) for other in range(1, 256))
        assert (ours, cost(column >= level)) == pytest.approx((least, least), rel=1e-4)


@given(st.floats(0, 0.999))
def test_the_drawn_examples_weigh_what_all_do(phase):
    weights = np.random.default_rng(0).lognormal(0, 2, 5000)
    samples, drawn = draw(weights, 200, phase)
    assert len(samples) <= 201
    for start in (0, 2500):
        assert drawn[samples >= start].sum() == pytest.approx(
            200 * weights[start:].sum() / weights.sum(), abs=1
        )


def ring(count, seed):
    rows = np.random.default_rng(seed).normal(size=(count, 80)).astype(np.float32)
    return rows, rows[:, 3] ** 2 + rows[:, 7] ** 2 < 1.2


def test_it_learns_a_ring_and_the_same_for_any_number_of_threads(monkeypatch):
    states = []
    for threads in "13":
        monkeypatch.setenv("PITVIPER_THREADS", threads)
        cascade = BoostedCascade(trees=64, feature_share=1)
        cascade.fit(*ring(2000, 0), seed=5)
        states.append(cascade.state())
    assert all(np.array_equal(states[0][key], states[1][key]) for key in states[0])
    rows, inside = ring(1000, 1)
    assert np.mean((cascade.score(rows) > 0) == inside) > 0.95


def test_slack_lets_more_through_and_is_not_saved():
    state, rows = random_state(20, 2), np.random.default_rng(0).uniform(0, 10, (500, 30))
    lenient = BoostedCascade(trees=20, slack=2)
    lenient.restore(state)
    assert np.allclose(lenient.score(rows), walk(state | {"trace": state["trace"] - 2}, rows), 1e-3)
    assert np.array_equal(lenient.state()["trace"], state["trace"])


@pytest.mark.parametrize(
    "damage",
    [
        {"features": np.full((4, 3), 30, np.int32)},
        {"features": np.full((4, 3), -1, np.int32)},
        {"leaves": np.full((4, 4), 3e38, np.float32)},
        {"trace": np.zeros(5, np.float32)},
    ],
)
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(PitviperError):
        BoostedCascade(trees=4).restore(random_state(4, 2) | damage)


def test_features_of_another_length_are_refused():
    cascade = BoostedCascade(trees=4)
    cascade.restore(random_state(4, 2))
    grid = SlidingWindow().propose(Frame(np.zeros((80, 80))))
    with pytest.raises(PitviperError, match="trained on 30 features and is given 8"):
        cascade.scan(PlaneView(grid, (2, 2, 2), np.uint8))
    with pytest.raises(PitviperError, match="is given 29"):
        cascade.score(np.zeros((1, 29), np.float32))


def test_one_class_is_not_enough():
    with pytest.raises(PitviperError, match="both people and background"):
        BoostedCascade().fit(np.zeros((5, 3), np.float32), np.ones(5, bool), 0)


@pytest.mark.parametrize("recipe", ["ir-acf", "acf"])
def test_a_recipe_trains_in_stages_and_finds_people_it_has_not_seen(recipe):
    samples = scene.samples()
    small = ["classifier.trees=64", "training.negatives=400"]
    detector = pitviper.train(recipe, samples[::2], overrides=small)
    assert evaluate(detector, samples[1::2]).figures["miss_rate"] < 10


def test_the_shipped_thermal_model_meets_its_target(data):
    assert evaluate(pitviper.load("ir-acf"), data / "msrs" / "test").figures["miss_rate"] <= 20
