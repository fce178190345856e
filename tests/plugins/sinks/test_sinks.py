import json

import pytest

from pitviper import Frame, PitviperError, Result, Run
from pitviper.testing import check_plugin, scene
from pitviper_plugins.sinks.files import Coco, Csv, JsonLines
from pitviper_plugins.sinks.pictures import Explain, Render

EARLIER = '{"source": "a", "frame": 0, "name": null, "time": 0.0, "detections": []}'


@pytest.mark.parametrize(
    ("sink", "name"),
    [
        (JsonLines, "a.jsonl"),
        (Csv, "a.csv"),
        (Coco, "a.json"),
        (Render, "a.mp4"),
        (Render, "drawn"),
        (Explain, "why"),
    ],
)
def test_conforms(tmp_path, sink, name):
    check_plugin(sink(path=tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def append(path):
    sink = JsonLines(path=path)
    with sink.open(Run(live=True)):
        sink.write(Result("c", 0, {"thermal": Frame(scene.image("thermal", 0))}))
        return path.read_text().splitlines()


@pytest.mark.parametrize(("tail", "kept"), [("", 1), ('{"sou', 1), ('{"source": "b"}', 2)])
def test_a_live_run_adds_to_the_file_and_drops_a_torn_line(tmp_path, tail, kept):
    (path := tmp_path / "a.jsonl").write_text(f"{EARLIER}\n{tail}")
    assert [json.loads(line)["source"] for line in append(path)] == [*"ab"[:kept], "c"]


def test_another_file_is_left_alone(tmp_path):
    (path := tmp_path / "a.jsonl").write_text("a diary")
    with pytest.raises(PitviperError, match="not such an output"):
        append(path)
    assert path.read_text() == "a diary"


def test_a_recipe_cannot_aim_results_at_any_file(tmp_path):
    with pytest.raises(PitviperError, match=r"ends in \.jsonl"):
        JsonLines(path=tmp_path / ".profile").check(Run())
