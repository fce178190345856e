"""Data sets that a data.yaml describes."""

import json
import os

import pytest

from pitviper import PitviperError, load_dataset
from pitviper.datasets import paired
from tests.labelled import OTHER, PERSON, image, people, scene_set, voc, write, yolo

NAMES = "names: [car, person]\n"
SITES = "train: images/siteA\nval: images/siteB\n"


@pytest.fixture
def root(tmp_path):
    for site, box in (("siteA", OTHER), ("siteB", PERSON)):
        image(tmp_path / f"set/images/{site}/1.png")
        write(tmp_path / f"set/labels/{site}/1.txt", yolo([box], 1) + yolo([(0, 0, 9, 9)], 0))
    return tmp_path / "set"


def boxes(*arguments):
    return list(people(load_dataset(*arguments)).values())


@pytest.mark.parametrize(
    "text",
    [
        SITES,
        SITES + "test:  # none yet\n",
        SITES.replace("/", "\\").replace("val:", "validation:"),
        SITES.replace("images", "../images"),
        SITES.replace("images", "/content/drive/set/images"),
        SITES + "path: ../datasets/moved\n",
        "path: images\ntrain: [siteA]\nval: siteB/\n",
        "train:\n\t- images/siteA\nval:\N{NO-BREAK SPACE}images/siteB\n",
        "train: a.txt\nval: lists/b.txt\n",
    ],
)
def test_each_split_is_where_the_file_says(root, text):
    write(root / "a.txt", "./images/siteA/1.png\n./images/siteA/1.png\n")
    write(root / "lists/b.txt", f"{root}/images/siteB/1.png\r\n")
    file = write(root / "data.yaml", NAMES + text)
    for named in (file, root):
        assert boxes(named, "train") == boxes(named / "train", "val") == [[OTHER]]
        assert boxes(named, "val") == [[PERSON]]
        with pytest.raises(PitviperError, match="several splits"):
            load_dataset(named)
        with pytest.raises(PitviperError, match="no test split"):
            load_dataset(named / "test")


def test_the_file_may_lie_elsewhere(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for base in (root, "../set", "set"):
        file = write(tmp_path / "configs/mine.yaml", f"{NAMES}{SITES}path: {base}")
        assert boxes(file, "val") == [[PERSON]]
    image(tmp_path / "configs/set/images/siteB/1.png")
    with pytest.raises(PitviperError, match="could be"):
        load_dataset(file, "val")
    write(file, NAMES + SITES)
    with pytest.raises(PitviperError, match="`val`: there is no images/siteB"):
        load_dataset(file, "val")


def test_the_classes_are_those_of_the_file_that_is_named(root):
    write(root / "coco.yaml", "names: [person, bicycle]\ntrain: train2017.txt\nval: val2017.txt")
    write(root / "camera.yaml", "%YAML:1.0\nK: !!opencv-matrix {}")
    mine = write(root / "mine.yaml", NAMES + SITES)
    assert boxes(mine, "val") == boxes(root, "val") == boxes(root / "images/siteB") == [[PERSON]]
    write(mine, NAMES)
    assert boxes(mine) == [[OTHER], [PERSON]]
    with pytest.raises(PitviperError, match=r"both coco\.yaml and mine\.yaml"):
        load_dataset(root)


def test_several_folders_keep_their_frames_apart(tmp_path):
    for split, box in (("train", OTHER), ("test", PERSON)):
        image(tmp_path / f"images/{split}/1.png")
        write(tmp_path / f"labels/{split}/1.txt", yolo([box], 1))
    image(tmp_path / "images/test/empty/2.png")
    file = write(tmp_path / "data.yaml", NAMES + "train: [images/train, images/test, images/test]")
    wanted = {"test/1.png": [PERSON], "test/empty/2.png": [], "train/1.png": [OTHER]}
    assert people(load_dataset(file)) == wanted


def test_partners_and_other_formats_are_still_found(root):
    write(root / "data.yaml", NAMES + SITES)
    image(root / "thermal/siteB/1.png")
    assert len(paired(load_dataset(root, "val"))) == 1
    (root / "labels/siteA/1.txt").unlink()
    write(root / "labels/siteA/1.xml", voc([PERSON]))
    assert boxes(root, "train") == [[PERSON]]


def test_train_takes_train_and_eval_takes_val(tmp_path, cli):
    for site, moments in (("a", range(6)), ("b", range(6, 8))):
        (scene_set(tmp_path / site, moments) / "thermal").rename(tmp_path / site / "images")
    file = write(tmp_path / "data.yaml", "names: [person]\ntrain: a/images\nval: b/images")
    model = tmp_path / "my.pitviper"
    assert cli("train", "hog-svm", file, "--out", model)[0] == 0
    assert "(6 frames)" in cli("check", model)[1]
    assert json.loads(cli("eval", file, "--model", model, "--json")[1])["frames"] == 2
    assert (
        cli("compare", "hog-svm", "--train", file, "--test", file, "--out", tmp_path / "r")[0] == 0
    )


def test_dont_care_is_ignored_and_a_repeated_row_counts_once(tmp_path):
    image(tmp_path / "1.png")
    write(tmp_path / "1.txt", yolo([PERSON, PERSON]) + yolo([OTHER], 1))
    write(tmp_path / "classes.txt", "Pedestrian\nDontCare")
    (sample,) = load_dataset(tmp_path)
    assert (sample.people.tolist(), sample.ignored.tolist()) == ([[*PERSON]], [[*OTHER]])


@pytest.mark.parametrize("given", ["images", "images/trip", "test/trip/day", "trip"])
def test_nothing_outside_the_data_set_is_walked(tmp_path, monkeypatch, given):
    image(tmp_path / given / "1.png")
    for other in ("documents/labels", "data/other", "labels/other"):
        write(tmp_path / other / "1.txt", yolo([PERSON]))
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    with pytest.raises(PitviperError, match="found no labels"):
        load_dataset(tmp_path / given)
    assert all(path.startswith(str(tmp_path)) for path in listed)
    assert str(tmp_path / given) in listed
    assert not [
        path
        for path in listed
        if "documents" in path[len(str(tmp_path)) :] or path.endswith("other")
    ]


def test_labels_find_their_images_in_a_folder_of_any_name(tmp_path):
    image(tmp_path / "frames/1.png")
    write(tmp_path / "labels/1.txt", yolo([PERSON]))
    assert boxes(tmp_path / "labels") == [[PERSON]]
