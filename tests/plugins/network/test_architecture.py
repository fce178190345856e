from importlib.util import find_spec

import numpy as np
import pytest
import yaml

import pitviper
from pitviper import PitviperError
from pitviper.testing import scene
from pitviper_plugins.network.architecture import built_in, read


def written(folder, *layers, **changes):
    data = built_in("candidate").model_dump(mode="json") | changes
    data |= {"layers": layers, "heads": [{"input": "top", "anchor": [20, 50]}]}
    (folder / "net.yaml").write_text(yaml.safe_dump(data))
    return folder / "net.yaml"


STEM, TOP = (
    {"channels": 8, "kernel": 4, "stride": 4, "name": "stem"},
    {"channels": 8, "name": "top"},
)


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([STEM], "no layer is called 'top'"),
        ([STEM, TOP, TOP], "one name"),
        ([STEM | {"add": "top"}, TOP], "does not come before"),
        ([STEM, TOP | {"add": "stem", "channels": 16}], "another width"),
        ([STEM, TOP | {"add": "stem", "stride": 2}], "finer"),
        ([STEM, TOP | {"kernel": 2}], "kernel"),
        ([{"channels": 1024}, STEM, TOP], "activations for each pixel"),
        ([STEM, TOP | {"colour": 1}], "layers.1.colour"),
    ],
)
def test_an_unsound_architecture_is_refused_with_the_cause(tmp_path, layers, cause):
    with pytest.raises(PitviperError, match=f"net.yaml.*{cause}"):
        read(written(tmp_path, *layers))


@pytest.mark.skipif(not find_spec("torch"), reason="needs pitviper[train]")
def test_a_model_file_carries_an_architecture_that_the_code_has_never_seen(tmp_path):
    path = written(tmp_path, STEM, TOP | {"add": "stem"}, crop=[64, 64], sizes=[20, 64])
    (tmp_path / "mine.yaml").write_text(
        "candidate: {use: convnet, architecture: net.yaml, steps: 3}"
    )
    trained = pitviper.train(tmp_path / "mine.yaml", scene.samples())
    trained.save(tmp_path / "mine.pitviper")
    path.unlink()
    network = pitviper.load(tmp_path / "mine.pitviper").candidate.network
    assert [layer.name for layer in network.architecture.layers] == ["stem", "top"]
    pictures = np.random.default_rng(0).normal(size=(1, 32, 32)).astype(np.float32)
    np.testing.assert_array_equal(network.run(pictures), trained.candidate.network.run(pictures))
