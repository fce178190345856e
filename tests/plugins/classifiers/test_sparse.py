import numpy as np
import pytest

from pitviper import PitviperError
from pitviper.testing import parametrize_with_checks
from pitviper_plugins.classifiers.sparse import Msrc, Src


@parametrize_with_checks([Msrc(), Src()])
def test_conforms(check):
    check()


def bumps(centre, count, seed, length=20):
    """Histograms with a peak near `centre`."""
    random = np.random.default_rng(seed)
    peaks = centre + random.normal(0, 0.02, (count, 1))
    rows = np.exp(-(((np.linspace(0, 1, length) - peaks) / 0.2) ** 2))
    return (rows + 0.05 * random.random(rows.shape)).astype(np.float32)


def fitted(classifier, people, others):
    rows = np.vstack([people, others])
    classifier.fit(rows, np.arange(len(rows)) < len(people), 0)
    return classifier


@pytest.mark.parametrize("length", [20, 300], ids=["feasible", "infeasible"])
@pytest.mark.parametrize("kind", [Msrc, Src])
def test_zero_is_the_boundary_with_either_solver(kind, length):
    people, others = bumps(0.3, 25, 0, length), bumps(0.7, 25, 1, length)
    unseen = np.vstack([bumps(0.3, 4, 2, length), bumps(0.7, 4, 3, length)])
    fast = fitted(kind(epsilon=0.02), people, others)
    assert (fast.score(unseen) > 0).tolist() == [True] * 4 + [False] * 4
    oracle = kind(epsilon=0.02, solver="cvxpy")
    oracle.restore(fast.state())
    assert oracle.score(unseen) == pytest.approx(fast.score(unseen), abs=0.01)


def test_lambda_is_alpha_times_the_dearest_sample_left_out():
    # The first two each cost more than the third, which lies between them.
    people = np.array([[1, 0], [0, 1], [1, 1]], np.float32)
    msrc = fitted(Msrc(epsilon=1e-4, alpha=2), people, people[:0])
    dearest = 1 + np.sqrt(2)
    assert msrc.state()["dearest"] == pytest.approx(dearest, abs=1e-3)
    assert msrc.score(people[:1]) == pytest.approx(8 * np.log(2 * dearest), abs=0.01)


def test_msrc_ignores_background_and_scale():
    people, unseen = bumps(0.3, 25, 0), bumps(0.5, 5, 2)
    alone = fitted(Msrc(), people, people[:0]).score(unseen)
    assert fitted(Msrc(), 4 * people, bumps(0.7, 9, 1)).score(unseen / 2) == pytest.approx(alone)


def test_what_no_sum_can_reach_is_no_person_although_its_x_is_zero():
    people = np.hstack([bumps(0.3, 10, 0), np.zeros((10, 20), np.float32)])
    assert fitted(Msrc(), people, people[:0]).score(people[:1, ::-1]) < 0


@pytest.mark.parametrize(
    ("kind", "people", "others", "message"),
    [
        (Msrc, 1, 5, "msrc needs at least 2 samples of people .* has 1"),
        (Src, 5, 0, "src needs at least 1 sample of background .* has 0"),
    ],
)
def test_too_few_samples_say_how_many_are_needed(kind, people, others, message):
    with pytest.raises(PitviperError, match=message):
        fitted(kind(), bumps(0.3, people, 0), bumps(0.7, others, 1))
