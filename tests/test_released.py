"""What 0.1.0 shipped or wrote still runs. Its files in `fixtures/0.1.0` never change."""

import runpy
import shutil
from pathlib import Path

import pytest

import pitviper
from tests import golden

RELEASE = Path(__file__).parent / "fixtures/0.1.0"
MODELS = sorted(RELEASE.glob("recipes/*.pitviper"))
RECIPES = sorted(RELEASE.glob("recipes/*.yaml"))


def assert_as_released(detector, name):
    known = golden.known_detections(name, RELEASE / "golden")
    golden.assert_same(golden.detections(detector), known)


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_a_model_file_finds_what_it_found(model, tmp_path):
    detector = pitviper.load(model)
    assert_as_released(detector, f"{model.stem}.pitviper")
    detector.save(tmp_path / "again.pitviper")
    again = pitviper.load(tmp_path / "again.pitviper")
    assert again.recipe.data() | {"model": None} == detector.recipe.data() | {"model": None}


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
def test_a_recipe_finds_what_it_found(recipe, tmp_path):
    """The recipes that it names are those of the release too, and not today's built-in ones."""
    shutil.copytree(RELEASE / "recipes", tmp_path, dirs_exist_ok=True)
    for path in RECIPES:
        lines = path.read_text().splitlines()
        for other in (other.stem for other in RECIPES):
            for key in ("extends", "{thermal", ", visible"):
                lines = [line.replace(f"{key}: {other}", f"{key}: {other}.yaml") for line in lines]
        (tmp_path / path.name).write_text("\n".join(lines))
    assert_as_released(pitviper.load(tmp_path / recipe.name), recipe.stem)


@pytest.mark.parametrize("package", sorted(RELEASE.glob("plugins/*")), ids=lambda path: path.name)
def test_a_scaffolded_plugin_passes_its_tests(package, cli, monkeypatch):
    monkeypatch.syspath_prepend(package)
    module = f"pitviper_released_{package.name}"
    test = runpy.run_path(str(package / f"test_{module}.py"))["test_conforms"]
    checks = test.pytestmark[0].args[1]
    assert len(checks) > 5
    for check in checks:
        test(check)
    assert f"released-{package.name}" in cli("plugins", "--plugin", package / f"{module}.py")[1]


def test_scaffolded_plugins_make_a_detector_together(tmp_path):
    from pitviper.testing import scene

    member = (
        "{candidate: released-candidate, feature: released-feature, "
        "classifier: released-classifier, training: {negatives: 80}}"
    )
    (tmp_path / "all.yaml").write_text(
        f"detectors: {{a: {member}, b: {member}}}\nfuser: released-fuser\n"
        "sensors: {thermal: released-sensor}"
    )
    plugins = list(RELEASE.glob("plugins/*/pitviper_*.py"))
    detector = pitviper.train(tmp_path / "all.yaml", scene.samples(), plugins=plugins)
    assert len(detector.detect(scene.image("thermal", 3))) == 2
    assert len(list(pitviper.stream(detector))) == 30
