import pytest

import pitviper
from pitviper import PitviperError
from pitviper.recipes import model_file, read_recipe
from tests.test_released import RELEASE

OLD = """
extends: acf
suppression: {overlap: 0.4}
classifier: {doubted: 0.1}
training: {mirror: false}
then: [{feature: hog, classifier: svm, best: 7}]
"""


@pytest.mark.parametrize("fused", [False, True])
def test_old_keys_override_the_new_ones_that_they_extend(tmp_path, fused):
    (tmp_path / "old.yaml").write_text(OLD)
    (tmp_path / "both.yaml").write_text("fuser: late\ndetectors: {training: old.yaml}")
    recipe = read_recipe(tmp_path / ("both.yaml" if fused else "old.yaml"))
    recipe = recipe.detectors["training"] if fused else recipe
    assert (recipe.nms.overlap, recipe.nms.measure) == (0.4, "smaller")
    assert (recipe.stages[0].classifier.outlier_share, recipe.training.flip) == (0.1, False)
    assert recipe.stages[1].gate.top_k == 7


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_override_wins_under_either_name(order):
    keys = ["detectors.thermal.nms.overlap", "detectors.thermal.suppression.overlap"][::order]
    recipe = read_recipe("late-fusion", [f"{keys[0]}=0.1", f"{keys[1]}=0.2"])
    assert recipe.detectors["thermal"].nms.overlap == 0.2


def test_weights_are_held_to_a_parameter_that_has_been_renamed():
    model = RELEASE / "recipes/acf.pitviper"
    assert model_file.read_header(model).recipe["classifier"]["doubted"] == 0.25
    assert pitviper.load(model).stages[0].classifier.outlier_share == 0.25
    with pytest.raises(PitviperError, match=r"outlier_share is 0\.0, and was 0\.25"):
        pitviper.load(model, ["classifier.outlier_share=0"])


def test_a_model_holds_no_sink_and_none_in_it_is_followed(tmp_path):
    sinks = [{"use": "jsonl", "path": "results.jsonl"}]
    detector, path = pitviper.load("fixed-camera", {"sinks": sinks}), tmp_path / "a.pitviper"
    detector.save(path)
    header = model_file.read_header(path)
    assert detector.recipe.sinks and "sinks" not in header.recipe
    header.recipe["sinks"] = sinks
    model_file.write(path, header, detector.arrays())
    assert pitviper.load(path).recipe.sinks == ()
