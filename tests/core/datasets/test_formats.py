"""Each label format, as people really save it."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError, load_dataset
from tests import labelled
from tests.labelled import FORMATS, OTHER, PERSON, dataset, image, people, write

FRAMES = {"frame_2": [PERSON, OTHER], "frame_10": [], "frame_11": [(-5, 10, 30, 110)]}
EXPECTED = {f"{stem}.png": boxes for stem, boxes in FRAMES.items()}
BOX = st.tuples(*(st.integers(*span) for span in ((0, 190), (0, 90), (1, 99), (1, 99)))).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)


@pytest.mark.parametrize("form", FORMATS)
@given(boxes=st.lists(BOX, max_size=4, unique=True))
def test_boxes_come_back_as_written(form, boxes, tmp_path):
    dataset(tmp_path, form, {"a": boxes})
    (sample,) = load_dataset(tmp_path)
    assert (people([sample]), sample.size) == ({"a.png": boxes}, (200, 100))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: b"\n" + text.replace(b"\n", b" \n\n"),
        bytes.rstrip,
    ],
    ids=["clean", "windows", "blank lines", "no last line end"],
)
def test_ways_of_saving(form, save, tmp_path):
    for file in dataset(tmp_path, form, FRAMES):
        file.write_bytes(save(file.read_bytes()))
        write(file.with_name(f"._{file.name}"), b"\0\5\x16\7")
    write(tmp_path / "notes.txt", "Filmed at dusk.")
    write(tmp_path / "images" / "Thumbs.db", b"\xd0\xcf")
    assert list(people(load_dataset(tmp_path)).items()) == list(EXPECTED.items())


@pytest.mark.parametrize("form", FORMATS)
@given(data=st.data())
def test_damage_ends_in_our_own_error(form, data, tmp_path):
    file = dataset(tmp_path, form, FRAMES)[0]
    text = file.read_bytes()
    start = data.draw(st.integers(0, len(text)))
    filler = st.binary(max_size=4) | st.sampled_from([b"nan", b"1e999", b"-", b"null", b" ", b"\n"])
    file.write_bytes(
        text[:start] + data.draw(filler) + text[start + data.draw(st.integers(0, 9)) :]
    )
    with contextlib.suppress(PitviperError):
        for sample in load_dataset(tmp_path):
            assert (sample.people[:, 2:] > sample.people[:, :2]).all()


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("classes.txt", "car\ndog\nPerson\n"),
        ("classes.txt", "2 PEDESTRIAN\n0 car\n"),
        ("obj.names", "car\r\ndog\r\npeople"),
        ("data.yaml", "names: [car, dog, human]"),
        ("flir.yaml", "names:\n  0: car\n  2: person\n"),
    ],
)
def test_the_yolo_person_class_is_found_by_name(file, text, tmp_path):
    (labels,) = dataset(tmp_path, "yolo", {"a": [OTHER]})
    labels.write_text(labels.read_text() + labelled.yolo([PERSON], 2))
    with pytest.raises(PitviperError, match="nothing says which is the person"):
        load_dataset(tmp_path)
    write(tmp_path / file, text)
    assert people(load_dataset(tmp_path)) == {"a.png": [PERSON]}


def test_yolo_outlines_and_keypoints_give_boxes(tmp_path):
    (labels,) = dataset(tmp_path, "yolo", {"a": [PERSON]})
    box = labels.read_text().strip()
    labels.write_text("0 0.1 0.1 0.25 0.5 0.2 0.9")
    assert people(load_dataset(tmp_path)) == {"a.png": [PERSON]}
    labels.write_text(f"{box} 0.7 0.7")
    write(tmp_path / "data.yaml", "names: [person]\nkpt_shape: [1, 2]")
    assert people(load_dataset(tmp_path)) == {"a.png": [PERSON]}


@pytest.mark.parametrize(
    ("form", "text", "cause"),
    [
        ("yolo", "0 35 50 30 80", r"a\.txt, line 1: these look like pixel values"),
        ("yolo", "\n0 0.5 0.5 0.1", "line 2: expected `class x y width height`"),
        ("yolo", "0 0,5 0,5 0,1 0,1", "decimal point"),
        ("voc", labelled.voc([PERSON], "dog"), "no class is called person.* dog"),
        ("voc", labelled.voc([PERSON]).replace("200", "400"), r"for an image of \(400, 100\)"),
        ("voc", '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>', "not valid XML"),
        ("bbgt", labelled.bbgt([(50, 10, 20, 90)]), "negative size"),
        ("osu", "2\na.png 0", "announces 2 frames and lists 1"),
        ("osu", "1\na.png 2 (1 1 5 5)", "announces 2 boxes"),
        ("coco", labelled.coco({"a.png": [], "b.png": []}, [1, 1]), "two images have the id 1"),
        (
            "coco",
            labelled.coco({"a.png": [PERSON]}).replace("bbox", "box"),
            r"annotations\.0\.bbox",
        ),
    ],
)
def test_a_fault_is_named(form, text, cause, tmp_path):
    dataset(tmp_path, form, {"a": []})[0].write_text(text)
    with pytest.raises(PitviperError, match=cause):
        load_dataset(tmp_path)


@pytest.mark.parametrize("form", ["yolo", "voc"])
def test_an_empty_or_missing_label_file_means_nobody(form, tmp_path, caplog):
    _, empty, missing = dataset(tmp_path, form, dict.fromkeys("abc", (PERSON,)))
    empty.write_text("")
    missing.unlink()
    assert people(load_dataset(tmp_path)) == {"a.png": [PERSON], "b.png": [], "c.png": []}
    assert "c.png has no label file" in caplog.text


def test_bbgt_frames_without_a_file_are_unlabelled(tmp_path):
    dataset(tmp_path, "bbgt", {"a": []})
    image(tmp_path / "images" / "b.png")
    assert people(load_dataset(tmp_path)) == {"a.png": []}


@pytest.mark.parametrize("ids", [[0, 1], ["left", "right"], ["0", "1"]])
@pytest.mark.parametrize("person", [0, 7, "p"])
def test_coco_ids_may_be_zero_or_text(ids, person, tmp_path):
    frames = {"a.png": [PERSON], "b.png": [OTHER]}
    assert (
        people(load_dataset(write(tmp_path / "x.json", labelled.coco(frames, ids, person))))
        == frames
    )


def test_crowds_and_doubtful_people_are_ignored(tmp_path):
    content = json.loads(labelled.coco({"a.png": [PERSON, OTHER]}))
    content["annotations"][1]["iscrowd"] = 1
    write(tmp_path / "coco" / "x.json", json.dumps(content))
    difficult = labelled.voc([OTHER], extra="<difficult>1</difficult>").splitlines()[2]
    voc = labelled.voc([PERSON]).replace("</annotation>", f"{difficult}</annotation>")
    dataset(tmp_path / "voc", "voc", {"a": []})[0].write_text(voc)
    crowd = labelled.bbgt([PERSON], occlusion=2) + labelled.bbgt([OTHER], "people")
    dataset(tmp_path / "bbgt", "bbgt", {"a": []})[0].write_text(crowd)
    for form in ("coco", "voc", "bbgt"):
        (sample,) = load_dataset(tmp_path / form)
        assert (sample.people.tolist(), sample.ignored.tolist()) == ([[*PERSON]], [[*OTHER]])
    assert sample.occlusion.tolist() == [2]
