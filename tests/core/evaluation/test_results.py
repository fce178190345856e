"""Files of detections, ours and others'."""

import contextlib
import io
import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError, Sample
from pitviper.evaluation import evaluate
from pitviper.evaluation.results import read_detections
from pitviper_plugins.sinks.files import Coco, Csv
from tests import labelled
from tests.labelled import OTHER, PERSON, write

SAMPLES = [Sample(name, {}, id=n) for n, name in enumerate(["0012.png", "=nuit é, 2.png", "c.png"])]
PEOPLE = [[[1.5, 2, 30, 80, 0.9], [-3, 4, 5, 60, 1e-05]], [[7, 8, 9, 10, 0.25]], []]


def text_of(suffix, people=PEOPLE, source="night/"):
    records = [
        {
            "source": source,
            "frame": number,
            "name": sample.name,
            "time": None,
            "detections": [{"box": row[:4], "score": row[4]} for row in rows],
        }
        for number, (sample, rows) in enumerate(zip(SAMPLES, people, strict=True))
    ]
    if suffix == ".txt":
        lines = [
            (n + 1, a, b, c - a, d - b, s)
            for n, rows in enumerate(people)
            for a, b, c, d, s in rows
        ]
        return "".join(",".join(map(str, line)) + "\n" for line in lines)
    if suffix == ".jsonl":
        return "".join(json.dumps(record) + "\n" for record in records)
    sink = {".csv": Csv, ".json": Coco}[suffix]
    with mock.patch.object(sink, "_records", return_value=records):
        sink(path=suffix).convert(file := io.StringIO(newline=None))
    return file.getvalue()


def read(file, samples=SAMPLES):
    found = read_detections(file, samples)
    return [
        [[*box, score] for box, score in zip(d.xyxy.tolist(), d.confidence.tolist(), strict=True)]
        if (d := found.get(sample))
        else []
        for sample in samples
    ]


FORMATS = pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".json", ".txt"])
ROW = st.tuples(*[st.integers(0, 999)] * 4, st.floats(0, 1)).map(
    lambda r: [r[0], r[1], r[0] + r[2], r[1] + r[3], r[4]]
)


@FORMATS
@given(people=st.tuples(*[st.lists(ROW, max_size=3)] * 3), windows=st.booleans())
def test_what_is_written_is_read(suffix, people, windows, tmp_path):
    text = text_of(suffix, people)
    text = "\ufeff" + text.replace("\n", "\r\n") if windows else text
    assert read(write(tmp_path / f"d{suffix}", text)) == list(people)


@FORMATS
@given(data=st.data())
def test_damage_ends_in_our_own_error(suffix, data, tmp_path):
    text = text_of(suffix)
    start = data.draw(st.integers(0, len(text)))
    filler = data.draw(st.text(max_size=3) | st.sampled_from(["NaN", "1e999", "null", '"', "\n"]))
    text = text[:start] + filler + text[start + data.draw(st.integers(0, 9)) :]
    with contextlib.suppress(PitviperError):
        rows = [row for rows in read(write(tmp_path / f"d{suffix}", text)) for row in rows]
        assert all(abs(value) < float("inf") for row in rows for value in row)


@FORMATS
def test_an_empty_file_has_no_detections(suffix, tmp_path):
    assert read(write(tmp_path / f"d{suffix}", "")) == [[], [], []]


@FORMATS
def test_a_frame_that_the_data_set_lacks_is_an_error(suffix, tmp_path):
    with pytest.raises(PitviperError, match="is not in the data set"):
        read(write(tmp_path / f"d{suffix}", text_of(suffix)), SAMPLES[:1])


def test_a_frame_may_not_come_twice(tmp_path):
    with pytest.raises(PitviperError, match=r"line 4: 0012\.png is in the file a second time"):
        read(write(tmp_path / "d.jsonl", text_of(".jsonl") * 2))


def test_json_lines_saved_under_another_name(tmp_path):
    assert read(write(tmp_path / "d.json", text_of(".jsonl"))) == PEOPLE


def test_a_csv_from_a_european_spreadsheet(tmp_path):
    text = "Night one;;\nName;X1;Y1;X2;Y2;Score\n\n0012.png;1,5;2;30;80;0,9\n;;;;;\n"
    assert read(write(tmp_path / "d.csv", text)) == [PEOPLE[0][:1], [], []]


def test_the_source_tells_sequences_apart(tmp_path):
    samples = [Sample(f"{run}/{s.name}", {}) for run in ("00001", "00002") for s in SAMPLES]
    file = write(tmp_path / "d.jsonl", text_of(".jsonl", source="C:\\osu\\00002"))
    assert read(file, samples) == [[], [], [], *PEOPLE]
    with pytest.raises(PitviperError, match=r"could be 00001/0012\.png or 00002/0012\.png"):
        read(write(file, text_of(".jsonl", source=None)), samples)


def test_a_video_s_frames_go_by_position(tmp_path):
    line = {"frame": 1, "name": None, "detections": [{"box": [7, 8, 9, 10], "score": 0.25}]}
    assert read(write(tmp_path / "d.jsonl", json.dumps(line))) == [[], PEOPLE[1], []]


@pytest.mark.parametrize("image_id", [0, "0", 12, "0012"])
def test_a_coco_id_is_the_labels_or_else_a_stem(image_id, tmp_path):
    result = {"image_id": image_id, "category_id": 0, "bbox": [1.5, 2, 28.5, 78], "score": 0.9}
    assert read(write(tmp_path / "d.json", json.dumps([result]))) == [PEOPLE[0][:1], [], []]


def test_coco_results_of_other_classes_are_left_out(tmp_path):
    labels = write(tmp_path / "set" / "x.json", labelled.coco({"a.png": [PERSON]}, person=3))
    results = [
        {"image_id": 0, "category_id": kind, "bbox": [a, b, c - a, d - b], "score": 1}
        for kind, (a, b, c, d) in ((1, OTHER), (3, PERSON))
    ]
    figures = evaluate(write(tmp_path / "d.json", json.dumps(results)), labels).figures
    assert (figures["found"], figures["false_alarms"]) == (1, 0)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.json", "a.txt"])
def test_an_empty_file_is_mentioned(tmp_path, caplog, name):
    (tmp_path / name).write_text("\n")
    assert read_detections(tmp_path / name, SAMPLES) == {}
    assert f"{name} holds no detections" in caplog.text
