import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import pitviper
from pitviper import PitviperError
from pitviper.testing import check_plugin
from pitviper_plugins.candidates.onnx import Onnx

NAMES = "{0: 'car', 1: 'Person'}"


def export(path, layout, names=NAMES, shape=(1, 3, 320, 320), **metadata):
    """A network that always sees a person at (150, 120)-(170, 200), and a car."""
    rows = np.zeros((2100, 7), np.float32)
    rows[:2] = [[160, 160, 20, 80, 0.9, 0.1, 1], [50, 100, 60, 30, 0.9, 1, 0]]
    corners = np.pad([[150, 120, 170, 200, 0.9, 1], [20, 85, 80, 115, 0.9, 0]], ((0, 298), (0, 0)))
    shares = np.pad([[0.5, 0.5, 1 / 16, 0.5], [0.1, 0.1, 0.1, 0.1]], ((0, 298), (0, 0)))
    output = {
        "pose": np.hstack([corners, np.full((300, 51), 7.5)]),
        "segment": np.hstack([corners, np.full((300, 32), -0.3)]),
        "few poses": np.hstack([corners, np.full((300, 51), 7.5)])[:20],
        "rt-detr": np.hstack([shares, corners[:, 4:]]),
        "older rt-detr": np.hstack([shares, rows[:300, 5:] * rows[:300, 4:5]]),
        "v5": rows,
        "v8": np.column_stack([rows[:, :4], rows[:, 5:] * rows[:, 4:5]]).T,
        "end-to-end": corners,
        "classifier": np.zeros(1000),
    }[layout][None].astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["out"], value=numpy_helper.from_array(output))],
        "yolo",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, output.shape)],
    )
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(network, metadata | ({"names": names} if names else {}))
    onnx.save(network, path)
    return path


def detect(tmp_path, extra="", **options):
    export(tmp_path / "net.onnx", **options)
    (tmp_path / "yolo.yaml").write_text(f"candidate: {{use: onnx, path: net.onnx, {extra}}}")
    return pitviper.load(tmp_path / "yolo.yaml").detect(np.zeros((320, 640), np.uint16))


@pytest.mark.parametrize(
    "layout", ["v5", "v8", "end-to-end", "pose", "segment", "rt-detr", "older rt-detr"]
)
def test_each_layout_gives_the_person_in_the_frames_own_pixels(tmp_path, layout):
    people = detect(tmp_path, layout=layout)
    assert people.xyxy.tolist() == [[300, 80, 340, 240]]
    assert people.confidence == pytest.approx([0.9])


def test_metadata_tells_a_short_end_to_end_output_from_a_transposed_one(tmp_path):
    people = detect(tmp_path, layout="few poses", args="{'nms': True}")
    assert people.xyxy.tolist() == [[300, 80, 340, 240]]


def test_an_export_of_any_size_gets_the_smallest_letterbox(tmp_path):
    people = detect(tmp_path, layout="v8", shape=("n", 1, "height", "width"))
    assert people.xyxy.tolist() == [[150, 120, 170, 200]]


def test_the_class_can_be_named_or_numbered(tmp_path):
    car = [[40, 10, 160, 70]]
    assert detect(tmp_path, "person: car", layout="v8").xyxy.tolist() == car
    assert detect(tmp_path, "person: 0", layout="v5", names=None).xyxy.tolist() == car


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layout": "v8", "names": "['cat', 'dog']"}, "one of cat, dog"),
        ({"layout": "v8", "names": None}, "does not name its classes"),
        ({"layout": "v8", "extra": "person: 5"}, "no class 5"),
        ({"layout": "pose", "task": "obb"}, "rotated"),
        ({"layout": "classifier"}, "not a YOLO's"),
        ({"layout": "v8", "shape": (1, 320, 320, 3)}, "expected one float input"),
    ],
)
def test_an_unsuitable_network_is_explained(tmp_path, options, cause):
    with pytest.raises(PitviperError, match=cause):
        detect(tmp_path, **options)


def test_it_conforms(tmp_path):
    check_plugin(Onnx(path=export(tmp_path / "net.onnx", "v8")))


def test_the_real_peer_scores_its_published_figure(cli, data, tmp_path):
    (tmp_path / "yolo.yaml").write_text(
        f"candidate: {{use: onnx, path: {data}/peers/yolov5nu-msrs.onnx}}"
    )
    out = cli("eval", data / "msrs/test", "--recipe", tmp_path / "yolo.yaml", "--json")[1]
    assert json.loads(out)["miss_rate"] == pytest.approx(7.27, abs=0.5)
