import pickle

import numpy as np
import onnx
import pytest

import pitviper
from pitviper import PitviperError
from pitviper_plugins.network import graph, inputs
from pitviper_plugins.network.architecture import built_in
from pitviper_plugins.network.runtime import Network
from pitviper_plugins.sensors.simulated import Simulated

CANDIDATE, FORMAT_1 = built_in("candidate"), built_in("candidate-format-1")


def random_weights(architecture, seed=0):
    random = np.random.default_rng(seed)
    return {
        key: (
            random.uniform(0.3, 1, shape)
            if key.startswith("norm")
            else random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        ).astype(np.float32)
        for key, shape in architecture.shapes().items()
    }


@pytest.mark.parametrize("name", ["candidate", "feature", "candidate-format-1", "feature-format-1"])
def test_onnx_runtime_computes_what_pytorch_trained(name):
    torch = pytest.importorskip("torch")
    from pitviper_plugins.network.training.model import Model

    architecture = built_in(name)
    weights = random_weights(architecture)
    pictures = np.random.default_rng(1).integers(100, 156, (2, 64, 96), np.uint8)
    contrast = (pictures - np.float32(inputs.INPUT_ZERO)) * np.float32(inputs.INPUT_STEP)
    model = Model(architecture, weights).eval()
    expected = [head.detach() for head in model(torch.from_numpy(pictures))]
    for maps, head in zip(Network(architecture, weights).run(contrast), expected, strict=True):
        actual = torch.pixel_shuffle(torch.from_numpy(maps).permute(0, 3, 1, 2), 2)
        np.testing.assert_allclose(actual, head, atol=2e-3)
    for key, array in model.weights().items():
        np.testing.assert_array_equal(array, weights[key])


def test_int8_finds_what_floats_find():
    image = Simulated(people=5, person_height=80).image("thermal", 0)
    whole, exact = (pitviper.load("thermal", {"candidate.int8": on}) for on in (None, False))
    assert (whole.candidate.network.int8, exact.candidate.network.int8) == (True, False)
    found, wanted = whole.detect(image), exact.detect(image)
    assert len(found) == len(wanted) >= 4
    assert pitviper.boxes.best_overlap(wanted.xyxy, found.xyxy).min() > 0.9
    np.testing.assert_allclose(found.confidence, wanted.confidence, atol=0.05)


def test_no_sum_of_two_products_overflows_16_bits_as_it_would_without_vnni():
    network = pitviper.load("thermal").candidate.network
    model = onnx.load_from_string(graph.build(network.architecture, network.weights, True, False))
    arrays = [onnx.numpy_helper.to_array(constant) for constant in model.graph.initializer]
    filters = [array for array in arrays if array.dtype == np.int8 and array.ndim == 4]
    assert len(filters) == len(network.architecture.layers) + len(network.architecture.heads)
    assert 2 * 255 * max(np.abs(array.astype(int)).max() for array in filters) < 2**15


def test_a_prediction_becomes_a_box_at_its_cell():
    weights = random_weights(FORMAT_1)
    weights["head"][:] = 0
    # Only the upper right subcell of each cell fires: half a stride left, and twice as tall.
    weights["bias"] = np.float32(
        [[-9, 3, -9, -9], [-0.5] * 4, [0] * 4, [0] * 4, [np.log(2)] * 4]
    ).ravel()
    picture, xyxy, logits = Network(FORMAT_1, weights).predict(np.zeros((1, 16, 32), np.float32), 0)
    np.testing.assert_allclose(xyxy, [[-8, -56, 16, 64], [8, -56, 32, 64]], atol=1e-4)
    assert picture.tolist() == [0, 0]
    assert logits.tolist() == [3, 3]


def test_weights_that_overflow_still_give_finite_boxes():
    weights = random_weights(FORMAT_1)
    for key in ("head", "filters9"):
        weights[key] = np.abs(weights[key]) * np.float32(1e30)
    _, xyxy, logits = Network(FORMAT_1, weights).predict(np.ones((1, 32, 32), np.float32), 0)
    assert len(logits)
    assert np.isfinite(xyxy).all()
    assert np.isfinite(logits).all()


def test_a_negative_variance_is_refused():
    weights = random_weights(CANDIDATE)
    weights["norm2"][3, 5] = -1
    with pytest.raises(PitviperError, match="variance"):
        Network(CANDIDATE, weights)


def test_a_network_pickles():
    network, pictures = Network(CANDIDATE, random_weights(CANDIDATE)), np.ones((1, 32, 32), "f4")
    again = pickle.loads(pickle.dumps(network))
    np.testing.assert_array_equal(again.run(pictures)[0], network.run(pictures)[0])


def test_a_runtime_is_named_in_short_or_in_full_and_a_missing_one_is_explained():
    assert pitviper.load("thermal", {"candidate.runtime": "CPUExecutionProvider"})
    with pytest.raises(PitviperError, match=r"no runtime 'abacus', only .*cpu") as caught:
        pitviper.load("thermal", {"candidate.runtime": "abacus"})
    assert "damaged" not in str(caught.value)
