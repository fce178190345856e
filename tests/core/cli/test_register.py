import json

import cv2
import numpy as np
import pytest
import yaml

import pitviper
from pitviper.multiband.registration.lenses import transform
from pitviper.testing import scene
from tests import rigs

PLACES = np.array([[60.0, 40], [480, 30], [470, 330], [50, 320], [250, 170], [150, 250]])
TRUE = transform(np.array(rigs.ENLARGED), PLACES)


@pytest.fixture
def register(tmp_path, cli):
    moments = range(scene.LENGTH)
    thermal = rigs.write(tmp_path / "t", {f"{m}.png": scene.image("thermal", m) for m in moments})
    visible = rigs.write(tmp_path / "v", {f"{m}.png": rigs.enlarged(m) for m in moments})
    base = rigs.recipe(tmp_path, registration={"calibration": "to-come.mat", "thermal": "left"})
    sources = thermal, "--visible", visible, "--plugin", rigs.FILE
    return lambda *more: cli("register", *sources, "-r", base, "-o", tmp_path / "out/r.yaml", *more)


def written(folder):
    return pitviper.load(folder / "out/r.yaml", plugins=[rigs.FILE])


def table(folder, thermal):
    np.savetxt(folder / "points.csv", np.hstack([thermal, PLACES]), "%.2f", ",")
    return folder / "points.csv"


def test_only_its_own_unedited_files_are_replaced(tmp_path, register):
    words = "--points", table(tmp_path, TRUE)
    assert register(*words)[0] == register(*words)[0] == 0
    for file in (tmp_path / "out/r.yaml", tmp_path / "out/r.png"):
        file.write_bytes(edited := file.read_bytes() + b"# mine\n")
        assert (register(*words)[0], file.read_bytes()) == (2, edited)
        assert register(*words, "--overwrite")[0] == 0


def test_people_register_the_rig_and_detect_uses_the_recipe(tmp_path, register, cli):
    assert register()[0] == 0
    assert np.abs(written(tmp_path).registration.to_thermal(PLACES) - TRUE).max() < 1
    assert cv2.imread(str(tmp_path / "out/r.png")).shape == (scene.HEIGHT, scene.WIDTH, 3)
    options = "-r", tmp_path / "out/r.yaml", "--plugin", rigs.FILE
    line = json.loads(cli("detect", "--visible", tmp_path / "v/2.png", *options)[1])
    found = sorted(person["box"] for person in line["detections"])
    assert np.abs(found - scene.people(2)).max() < 4


def test_points_register_the_rig_and_the_pairing_is_kept(tmp_path, register):
    assert register("--points", table(tmp_path, TRUE), "--set", "pairing.by=order")[0] == 0
    assert np.abs(written(tmp_path).registration.to_thermal(PLACES) - TRUE).max() < 0.02
    assert written(tmp_path).recipe.pairing.by == "order"


def test_a_lens_is_undistorted_first(tmp_path, register):
    camera = rigs.Camera((528, 360), 300, (-0.2, 0.05, 0, 0, 0))
    rays = np.column_stack([(PLACES - (264, 180)) / 300, np.ones(len(PLACES))])
    seen, felt = camera.project(rays), rigs.Camera((224, 160), 140).project(rays)
    np.savetxt(tmp_path / "points.csv", np.hstack([felt, seen]), "%.3f")
    lens = {"K": camera.matrix.tolist(), "D": list(camera.terms)}
    (tmp_path / "lens.yaml").write_text(yaml.safe_dump(lens))
    register("--points", tmp_path / "points.csv", "--visible-lens", tmp_path / "lens.yaml")
    assert np.abs(written(tmp_path).registration.to_thermal(seen) - felt).max() < 0.02


@pytest.mark.parametrize(("slip", "message"), [(30, "from where the others"), (900, "outside")])
def test_a_slip_is_named_and_nothing_is_written(tmp_path, register, slip, message):
    code, _, err = register("--points", table(tmp_path, TRUE + np.eye(6, 2, -4) * (slip, 0)))
    assert (code, "points.csv:5" in err, message in err) == (2, True, True)
    assert not (tmp_path / "out").exists()


def test_no_input_is_overwritten(tmp_path, register):
    assert "overwrite" in register("--overlay", tmp_path / "t/0.png")[2]
    assert "overwrite" in register("--out", tmp_path / "rig.yaml")[2]


def test_show_only_draws(tmp_path, register):
    changes = "--set", "registration=null", "--set", f"registration.homography={rigs.ENLARGED}"
    assert register("--show", *changes)[0] == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["r.png"]
