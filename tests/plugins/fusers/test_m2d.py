import operator
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pitviper
from pitviper import Frame, PitviperError, Sample, boxes
from pitviper.datasets import paired
from pitviper.evaluation import evaluate
from pitviper.testing import check_plugin, scene
from pitviper_plugins.fusers.m2d import M2d, algorithms, needs, swarm
from pitviper_plugins.fusers.m2d.response_map import ALL_MOVES, inspect, response_map, run_cascade

BANDS = ("thermal", "visible")
PAPER = M2d(density=500)
QUICK = M2d(
    density=500, max_iterations=4, max_contractions=1, horizon=16, landing_trees=4, peel=True
)


@pytest.fixture(scope="module")
def detectors():
    """Cascades that differ in length, depth and grid."""
    own = {
        "ir-acf": ["classifier.trees=64"],
        "acf": ["classifier.trees=40", "classifier.depth=3", "candidate.per_octave=5"],
    }
    blank = np.zeros((scene.HEIGHT, scene.WIDTH), np.uint8)
    samples = [*scene.samples(), Sample("blank", dict.fromkeys(BANDS, lambda: blank))]
    trained = [
        pitviper.train(name, samples, overrides=[*changes, "training.negatives=400"])
        for name, changes in own.items()
    ]
    return dict(zip(BANDS, trained, strict=True))


def frames(**images):
    return {band: Frame(images.get(band, scene.image(band, 2)), band) for band in BANDS}


def assert_finds_both(people):
    assert boxes.best_overlap(scene.people(2), people.above(0.5).xyxy).min() > 0.6
    assert len(people.above(0.5)) == 2


def test_finalists_make_up_for_a_short_horizon(detectors):
    _, forest, view = PAPER.scenes(detectors, frames())[0]
    heights = view.regions.strides * view.regions.span

    def verdicts(finalists):
        responses, rows = response_map(forest, view, heights, 2, finalists), []
        for level, (x, y) in product(range(len(heights)), boxes.centres(scene.people(2))):
            inspect(
                responses, level, np.float32(x), np.float32(y), ALL_MOVES, verdict := np.empty(6)
            )
            rows.append(tuple(verdict[4:]))
        return rows

    assert all(map(operator.ge, verdicts(8), verdicts(1)))
    assert any(map(operator.gt, verdicts(8), verdicts(1)))


def test_conforms(detectors):
    check_plugin(M2d(), detectors)


@pytest.mark.parametrize("fuser", [PAPER, QUICK], ids=["paper", "quick"])
class TestScenarios:
    def test_both_cameras_work(self, fuser, detectors):
        assert_finds_both(fuser.fuse(detectors, frames()))

    @pytest.mark.parametrize("band", BANDS)
    @pytest.mark.parametrize("level", [0, 255])
    def test_one_is_dark_or_saturated(self, fuser, detectors, band, level):
        blind = np.full_like(scene.image(band, 2), level)
        assert_finds_both(fuser.fuse(detectors, frames(**{band: blind})))

    @pytest.mark.parametrize("band", BANDS)
    def test_one_is_away(self, fuser, detectors, band):
        assert_finds_both(fuser.fuse(detectors, {band: frames()[band]}))


def test_the_sigmoids_say_whether_a_working_cascade_must_agree(detectors):
    thermal = scene.image("thermal", 2)
    thermal[80:] = thermal[78]
    fusers = (
        M2d(density=5000, steepness=200, midpoints=(0.9, thermal_side))
        for thermal_side in (0.9, -0.9)
    )
    found = [len(f.fuse(detectors, frames(thermal=thermal)).above(0.5)) for f in fusers]
    assert found == [1, 2]


def test_the_seed_decides_the_flight(detectors):
    one, same, other = (
        M2d(seed=seed).explain(detectors, frames())["m2d-swarm"] for seed in (1, 1, 2)
    )
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_a_window_scores_what_the_dense_scan_gives_it(detectors):
    _, forest, view = PAPER.scenes(detectors, frames())[0]
    responses = response_map(forest, view, view.regions.strides * view.regions.span, None)
    indices, scores = forest.scan(view)
    assert len(indices)
    for index, *window in zip(range(9), *view.regions.locate(indices), strict=False):
        assert run_cascade(responses, 64, *window) == (64, pytest.approx(scores[index]))
    assert run_cascade(responses, 64, 0, 0, view.regions.shapes[0, 1] - 1)[0] < 64


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=16))
def test_the_pareto_set_is_equation_6(points):
    ones, twos = np.array(points, np.float32).T.copy()
    leaders = np.empty(16, np.intp)
    count = swarm.pareto(ones, twos, leaders)
    undominated = [
        k
        for k, p in enumerate(points)
        if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)
    ]
    assert sorted(leaders[:count]) == undominated


def test_sigma_is_equation_10():
    cases = (0, 0), (1, 0), (0, 1), (1, 1), (0.5, 1)
    assert [algorithms.sigma_ref(float(a), float(b)) for a, b in cases] == [0, -1, 1, 0, 0.6]


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0.1, 200))
def test_a_cascade_that_works_alone_must_pass_everything(one, two, steepness):
    thermal, visible = needs((one, two), steepness)
    assert (thermal[0], visible[0], thermal[-1], visible[-1]) == (1, 0, 0, 1)
    assert (np.diff(visible) >= 0).all()
    assert (np.diff(thermal) <= 0).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("detectors.thermal=sdh-msrc", "not csm, sdh, msrc"),
        ("detectors.third=ir-acf", "two detectors, not 3"),
    ],
)
def test_other_detectors_are_refused(change, cause):
    with pytest.raises(PitviperError, match=cause):
        pitviper.load("m2d", [change])


def test_frames_too_small_for_a_person_have_nobody():
    speck = np.zeros((9, 9), np.uint8)
    assert not len(pitviper.load("m2d").detect(thermal=speck, visible=speck))


def test_the_recipe_finds_real_people(data):
    pairs = paired(pitviper.load_dataset(data / "msrs" / "test"))
    assert evaluate(pitviper.load("m2d"), pairs).figures["miss_rate"] < 20


@pytest.mark.parametrize("recipe", ["m2d", "ir-acf", "acf"])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_the_shipped_cascades_see_nobody_in_a_blank_frame(recipe, level):
    detector, blank = pitviper.load(recipe), np.full((240, 320), level, np.uint8)
    assert not len(detector.detect(**dict.fromkeys(detector.bands, blank), min_score=0))
