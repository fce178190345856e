import numpy as np
import pytest

from pitviper.errors import PitviperError
from pitviper_plugins.network.design import INSPECTOR, SCANNER
from pitviper_plugins.network.runtime import Network


def random_weights(design, seed=0):
    random = np.random.default_rng(seed)
    return {
        key: (
            random.uniform(0.3, 1, shape)
            if key.startswith("norm")
            else random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        ).astype(np.float32)
        for key, shape in design.shapes().items()
    }


@pytest.mark.parametrize("design", [SCANNER, INSPECTOR], ids=["scanner", "inspector"])
def test_onnx_runtime_computes_what_pytorch_trained(design):
    torch = pytest.importorskip("torch")
    from pitviper_plugins.network.torch_model import Model

    weights = random_weights(design)
    pictures = np.random.default_rng(1).normal(size=(2, 48, 80)).astype(np.float32)
    model = Model(design, weights).eval()
    expected = model(torch.from_numpy(pictures)[:, None]).detach()
    actual = torch.pixel_shuffle(torch.from_numpy(Network(design, weights).run(pictures)), 2)
    np.testing.assert_allclose(actual, expected, atol=1e-3)
    for key, array in model.weights().items():
        np.testing.assert_array_equal(array, weights[key])


def test_a_guess_becomes_a_box_at_its_cell():
    weights = random_weights(SCANNER)
    weights["head"][:] = 0
    # Only the upper right guess of each cell fires: half a stride left, and twice as tall.
    weights["bias"] = np.float32(
        [[-9, 3, -9, -9], [-0.5] * 4, [0] * 4, [0] * 4, [np.log(2)] * 4]
    ).ravel()
    picture, xyxy, scores = Network(SCANNER, weights).guess(np.zeros((1, 16, 32), np.float32), 0)
    np.testing.assert_allclose(xyxy, [[-8, -56, 16, 64], [8, -56, 32, 64]], atol=1e-4)
    assert picture.tolist() == [0, 0]
    assert scores.tolist() == [3, 3]


def test_weights_that_overflow_still_give_finite_boxes():
    weights = random_weights(SCANNER)
    for key in ("head", "filters9"):
        weights[key] = np.abs(weights[key]) * np.float32(1e30)
    _, xyxy, scores = Network(SCANNER, weights).guess(np.ones((1, 32, 32), np.float32), 0)
    assert len(scores)
    assert np.isfinite(xyxy).all()
    assert np.isfinite(scores).all()


def test_a_negative_variance_is_refused():
    weights = random_weights(SCANNER)
    weights["norm2"][3, 5] = -1
    with pytest.raises(PitviperError, match="variance"):
        Network(SCANNER, weights)
