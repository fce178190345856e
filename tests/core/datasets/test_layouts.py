"""The folders that published data sets come in."""

import pytest

from pitviper import PitviperError, load_dataset
from pitviper.datasets import for_bands, paired
from tests.labelled import OTHER, PERSON, bbgt, coco, dataset, image, people, voc, write, yolo

SPLITS = {"train": ("010001", OTHER), "test": ("190001", PERSON)}


def llvip(root, split, stem, box):
    image(root / "infrared" / split / f"{stem}.jpg")
    image(root / "visible" / split / f"{stem}.jpg")
    write(root / "Annotations" / f"{stem}.xml", voc([box]))


def kaist(root, split, stem, box):
    run = f"set{'06' if split == 'test' else '00'}/V000"
    image(root / "images" / run / "lwir" / f"{stem}.jpg")
    image(root / "images" / run / "visible" / f"{stem}.jpg")
    write(root / "annotations" / run / f"{stem}.txt", bbgt([box]))
    write(root / "imageSets" / f"{split}-all-20.txt", f"{run}/{stem}\n")


def flir_1(root, split, stem, box):
    for folder in ("thermal_8_bit", "thermal_16_bit", "Annotated_thermal_8_bit", "RGB"):
        image(root / split / folder / f"{stem}.jpeg")
    write(root / split / "thermal_annotations.json", coco({f"thermal_8_bit/{stem}.jpeg": [box]}))


def flir_2(root, split, stem, box):
    folder = root / f"images_thermal_{split}"
    image(folder / "data" / f"{stem}.jpg")
    image(folder / "analyticsData" / f"{stem}.tiff")
    write(folder / "coco.json", coco({f"data/{stem}.jpg": [box]}))
    write(folder / "index.json", '{"frames": []}')


def flir_aligned(root, split, stem, box):
    image(root / "JPEGImages" / f"FLIR_{stem}_PreviewData.jpeg")
    image(root / "JPEGImages" / f"FLIR_{stem}_RGB.jpg")
    image(root / "AnnotatedImages" / f"FLIR_{stem}_PreviewData.jpeg")
    write(root / "Annotations" / f"FLIR_{stem}_PreviewData.xml", voc([box]))
    write(root / f"align_{split}.txt", f"FLIR_{stem}_PreviewData\n")


def pascal(root, split, stem, box):
    image(root / "JPEGImages" / f"{stem}.jpg")
    image(root / "SegmentationClass" / f"{stem}.png")
    write(root / "Annotations" / f"{stem}.xml", voc([box]))
    write(root / "ImageSets" / "Main" / f"{split}.txt", f"{stem}\n")
    write(root / "ImageSets" / "Main" / f"person_{split}.txt", f"{stem} 1\n")


def ms_coco(root, split, stem, box):
    image(root / f"{split}2017" / f"{stem}.jpg")
    for kind in ("instances", "person_keypoints"):
        write(root / "annotations" / f"{kind}_{split}2017.json", coco({f"{stem}.jpg": [box]}))


def ultralytics(root, split, stem, box):
    image(root / "images" / split / f"{stem}.jpg")
    write(root / "labels" / split / f"{stem}.txt", yolo([box], 1))
    write(root / "data.yaml", "names: {0: car, 1: person}")


def roboflow_yolo(root, split, stem, box):
    image(root / split / "images" / f"{stem} 4_jpg.rf.6d1c.jpg")
    write(root / split / "labels" / f"{stem} 4_jpg.rf.6d1c.txt", yolo([box], 1))
    write(root / "data.yaml", "train: ../train/images\nnames: ['dog', 'person']")
    write(root / "README.roboflow.txt", "Exported.")


def roboflow_coco(root, split, stem, box):
    image(root / split / f"{stem}.jpg")
    categories = [
        {"id": 0, "name": "persons", "supercategory": "none"},
        {"id": 1, "name": "People", "supercategory": "persons"},
    ]
    write(
        root / split / "_annotations.coco.json", coco({f"{stem}.jpg": [box]}, None, 1, categories)
    )


def roboflow_voc(root, split, stem, box):
    write(image(root / split / f"{stem}.jpg").with_suffix(".xml"), voc([box]))


def roboflow_darknet(root, split, stem, box):
    write(image(root / split / f"{stem}.jpg").with_suffix(".txt"), yolo([box], 1))
    write(root / split / "_darknet.labels", "dog\nperson")


LAYOUTS = {
    llvip: ["infrared/test", "visible/test"],
    kaist: [
        "images/set06",
        "images/set06/V000/lwir",
        "annotations/set06",
        "imageSets/test-all-20.txt",
    ],
    flir_1: ["test/thermal_annotations.json", "test/thermal_8_bit"],
    flir_2: ["images_thermal_test", "images_thermal_test/coco.json"],
    flir_aligned: ["align_test.txt"],
    pascal: ["ImageSets/Main/test.txt"],
    ms_coco: ["test2017", "annotations/instances_test2017.json"],
    ultralytics: ["images/test", "labels/test"],
    roboflow_yolo: ["test/images", "test/labels"],
    roboflow_coco: ["test/_annotations.coco.json"],
    roboflow_voc: [],
    roboflow_darknet: [],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_published_layout_keeps_its_splits_apart(layout, tmp_path):
    for split, (stem, box) in SPLITS.items():
        layout(tmp_path, split, stem, box)
    with pytest.raises(PitviperError, match=r"several splits.*test or .*train"):
        load_dataset(tmp_path)
    with pytest.raises(PitviperError, match="no val split"):
        load_dataset(tmp_path / "val")
    assert list(people(load_dataset(tmp_path / "train")).values()) == [[OTHER]]
    assert len(paired(load_dataset(tmp_path / "test"))) == (
        layout in (llvip, kaist, flir_1, flir_aligned)
    )
    for way in ["test", *LAYOUTS[layout]]:
        samples = load_dataset(tmp_path / way)
        assert list(people(samples).values()) == [[PERSON]], way
        assert all("190001" in file.name for file in samples[0].images.values()), way
        assert samples[0].images, way


def test_a_plain_folder_serves_either_band_and_is_no_pair(tmp_path):
    dataset(tmp_path, "yolo", {"a": [PERSON]})
    samples = load_dataset(tmp_path)
    assert for_bands(samples, ["thermal"]) == for_bands(samples, ["visible"]) == samples
    assert paired(samples) == []
    with pytest.raises(PitviperError, match="nothing says which band"):
        for_bands(samples, ["thermal", "visible"])


def test_a_missing_partner_leaves_one_band(tmp_path):
    for name in ("ir/a", "rgb/a", "ir/b", "rgb/c"):
        image(tmp_path / f"{name}.png")
        write(tmp_path / "labels" / f"{name[-1]}.txt", "")
    bands = [list(sample.images) for sample in load_dataset(tmp_path)]
    assert bands == [["thermal", "visible"], ["thermal"], ["visible"]]


def test_thermal_labels_do_not_serve_a_partner_of_another_size(tmp_path):
    llvip(tmp_path, "test", "1", PERSON)
    image(tmp_path / "visible" / "test" / "1.jpg", (400, 300))
    samples = load_dataset(tmp_path)
    assert for_bands(samples, ["thermal", "visible"]) == samples
    with pytest.raises(PitviperError, match="size differs"):
        for_bands(samples, ["visible"])


def test_each_band_may_have_its_own_labels(tmp_path):
    for band, box in (("thermal", PERSON), ("visible", OTHER)):
        dataset(tmp_path / band, "yolo", {"a": [box]})
    assert people(load_dataset(tmp_path)) == {"a.png": [PERSON]}
    assert people(load_dataset(tmp_path / "visible")) == {"a.png": [OTHER]}


def test_folders_are_sequences(tmp_path):
    for folder, box in (("train_station", PERSON), ("park", OTHER)):
        dataset(tmp_path / folder, "yolo", {"a": [box]})
    (tmp_path / "park" / "loop").symlink_to(tmp_path)
    samples = load_dataset(tmp_path)
    assert people(samples) == {"park/a.png": [OTHER], "train_station/a.png": [PERSON]}
    assert [sample.sequence for sample in samples] == ["park", "train_station"]


def test_two_versions_of_the_labels_need_a_choice(tmp_path):
    dataset(tmp_path, "voc", {"a": [PERSON]})
    write(tmp_path / "labels_new" / "a.xml", voc([OTHER]))
    with pytest.raises(PitviperError, match="labelled twice"):
        load_dataset(tmp_path)
    assert people(load_dataset(tmp_path / "labels_new")) == {"a.png": [OTHER]}


def test_what_is_no_data_set(tmp_path):
    image(tmp_path / "a.png")
    with pytest.raises(PitviperError, match="found no labels"):
        load_dataset(tmp_path)
    with pytest.raises(PitviperError, match="no such file"):
        load_dataset(tmp_path / "elsewhere")


@pytest.mark.parametrize(
    ("folder", "frames", "pairs", "count"),
    [
        ("msrs/test", 303, 77, 841),
        ("llvip/train", 100, 50, 439),
        ("llvip/test", 50, 50, 153),
        ("flir/test", 20, 20, 69),
        ("osu", 59, 0, 191),
        ("pennfudan", 170, 0, 423),
        ("false-colour", 20, 0, 16),
    ],
)
def test_real_data(data, folder, frames, pairs, count):
    samples = load_dataset(data / folder)
    assert (len(samples), len(paired(samples))) == (frames, pairs)
    assert sum(len(sample.people) for sample in samples) == count


def test_kaist_text_labels_agree_with_its_json(data):
    whole = {s.name: s for s in load_dataset(data / "kaist" / "KAIST_annotation.json")}
    samples = load_dataset(data / "kaist" / "sample")
    assert (len(whole), len(paired(samples))) == (2252, 8)
    for sample in samples:
        assert sample.people.tolist() == whole[sample.name].people.tolist()
        assert sample.occlusion.tolist() == whole[sample.name].occlusion.tolist()


def test_each_folder_has_its_own_class_names(tmp_path):
    for folder, names in (("a", "person\ncar"), ("b", "car\nperson")):
        dataset(tmp_path / folder, "yolo", {"1": [PERSON]})
        write(tmp_path / folder / "classes.txt", names)
    assert people(load_dataset(tmp_path)) == {"a/1.png": [PERSON], "b/1.png": []}


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "labels.json").open("wb") as file:
        file.truncate(2**29 + 1)
    with pytest.raises(PitviperError, match="larger than the limit"):
        load_dataset(tmp_path)
