import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pitviper
from pitviper import PitviperError
from pitviper.recipes import model_file
from pitviper.testing import scene
from tests import toys

IMAGE = scene.image("thermal", 2)


def load(path, overrides=()):
    return pitviper.load(
        path, overrides, plugins=[toys.Blobs, toys.Pixels, toys.Colour, toys.Means]
    )


def altered(source, target, header=None, **arrays):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | (header or {}))
    for key, array in arrays.items():
        np.save(buffer := io.BytesIO(), array)
        members[f"{key}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return target


def test_a_saved_model_detects_as_the_trained_one_and_repeats_to_the_byte(toy_model, tmp_path):
    trained = toys.train(tmp_path)
    trained.save(tmp_path / "again.pitviper")
    assert (tmp_path / "again.pitviper").read_bytes() == toy_model.read_bytes()
    people = load(toy_model).detect(IMAGE)
    assert len(people) == 2
    assert np.array_equal(people.confidence, trained.detect(IMAGE).confidence)
    assert [(used.frames, used.people) for used in load(toy_model).trained_on] == [(8, 16)]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["feature.size=5"], "feature.size is 5, and was 4"),
        (["band=visible", "feature=toy-colour"], "band is visible"),
        (["model=null"], "names no model"),
        (["model=later.pitviper"], "which is not there"),
    ],
)
def test_weights_never_run_with_another_feature(toy_model, overrides, cause):
    with pytest.raises(PitviperError, match=cause) as caught:
        load(toy_model, overrides)
    assert f"pitviper train {toy_model} DATASET --out my.pitviper --set {overrides[0]}" in str(
        caught.value
    )


def test_adjustable_parameters_need_no_training(toy_model):
    assert len(load(toy_model, {"classifier.margin": 100}).detect(IMAGE)) == 0
    assert len(load(toy_model, {"candidate.min_height": 65}).detect(IMAGE)) == 1


def test_a_missing_plugin_says_what_to_install(toy_model, tmp_path):
    with pytest.raises(PitviperError, match=r"Add `--plugin` with toys\.py"):
        pitviper.load(toy_model)
    packaged = altered(
        toy_model, tmp_path / "m.pitviper", {"packages": {"feature toy-pixels": "acme"}}
    )
    with pytest.raises(PitviperError, match="Install the package acme"):
        pitviper.load(packaged)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": {"format": 99, "recipe": "changed"}}, "format 99.*Upgrade"),
        ({"header": {"recipe": 3}}, "model.json is damaged"),
        ({"classifier/means": np.array([print], object)}, "not of numbers"),
        ({"classifier/means": np.zeros(3, np.float32)}, r"is float32 \(3,\)"),
        ({"classifier/means": np.zeros((2, 5), np.float32)}, "does not fit"),
        ({"calibration": np.array([np.nan, 0])}, "NaN"),
    ],
)
def test_a_strangers_model_is_checked(toy_model, tmp_path, change, cause):
    with pytest.raises(PitviperError, match=cause):
        load(altered(toy_model, tmp_path / "strange.pitviper", **change))


def test_a_model_holds_no_camera_and_opens_none(toy_model, tmp_path):
    camera = {"thermal": {"use": "video", "source": "rtsp://me:hunter2@127.0.0.1/"}}
    load(toy_model, {"sensors": camera}).save(tmp_path / "saved.pitviper")
    recipe = model_file.read_header(tmp_path / "saved.pitviper").recipe
    assert not {"sensors", "model"} & recipe.keys()
    strange = altered(toy_model, tmp_path / "m.pitviper", {"recipe": recipe | {"sensors": camera}})
    assert load(strange).recipe.sensors == {}


def test_a_model_that_unpacks_past_the_limit_is_refused(toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 10**5)
    bomb = tmp_path / "bomb.pitviper"
    bomb.write_bytes(toy_model.read_bytes())
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(10**6))
    with pytest.raises(PitviperError, match="limit"):
        load(bomb)


@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_gives_the_same_result_or_our_own_error(toy_model, damage):
    content = bytearray(toy_model.read_bytes())
    for position, value in damage:
        content[position % len(content)] = value
    path = toy_model.with_name("damaged.pitviper")
    path.write_bytes(content)
    try:
        assert len(load(path).detect(IMAGE)) == 2
    except PitviperError as error:
        assert "damaged.pitviper" in str(error)


def test_format_1_opens_for_ever():
    """The fixture is never made again: a later format comes with a migration instead."""
    fixtures = Path(__file__).parents[2] / "fixtures"
    expected = json.loads((fixtures / "format-1.json").read_text())
    people = pitviper.load(fixtures / "format-1.pitviper").detect(
        fixtures / "format-1.png", min_score=0.67
    )
    assert len(people) == len(expected["detections"]) > 0
    assert np.allclose(people.xyxy, [person["box"] for person in expected["detections"]], atol=0.5)
