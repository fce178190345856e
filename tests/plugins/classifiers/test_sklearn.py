import numpy as np
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import pitviper
from pitviper import PitviperError
from pitviper.testing import check_plugin, scene
from pitviper_plugins.classifiers.sklearn import ScikitLearn
from tests import toys

ROWS = np.random.default_rng(0).random((60, 5), np.float32)
LABELS = ROWS[:, 0] > 0.5
TREE = {"estimator": "DecisionTreeClassifier", "params": {"max_depth": 2}}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        ("HistGradientBoostingClassifier", {"max_iter": 3}),
        ("GradientBoostingClassifier", {"n_estimators": 3}),
        ("AdaBoostClassifier", {"estimator": TREE, "n_estimators": 3}),
        ("VotingClassifier", {"estimators": [["a", TREE], ["b", {"estimator": "GaussianNB"}]]}),
        ("KNeighborsClassifier", {}),
        ("MLPClassifier", {"hidden_layer_sizes": [8], "max_iter": 60, "learning_rate_init": 0.05}),
        ("SVC", {"class_weight": {"0": 1, "1": 2}}),
    ],
)
def test_classifiers_of_every_family_conform(estimator, params):
    check_plugin(ScikitLearn(estimator=estimator, params=params, standardize=True))


def test_a_forest_from_a_recipe_scores_as_scikit_learn_does(tmp_path):
    stage = "{use: sklearn, estimator: RandomForestClassifier, params: {n_estimators: 5}}"
    toys.train(tmp_path, toys.RECIPE.replace("toy-means", stage)).save(tmp_path / "m.pitviper")
    detector = pitviper.load(tmp_path / "m.pitviper", plugins=[toys.FILE])
    assert len(detector.detect(scene.image("thermal", 1))) == 2
    ours = detector.stages[0].classifier
    ours.fit(ROWS, LABELS, 7)
    theirs = RandomForestClassifier(5, random_state=7).fit(ROWS, LABELS).predict_proba(ROWS)[:, 1]
    assert np.allclose(1 / (1 + np.exp(-ours.score(ROWS))), theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"estimator": "RandomForest"}, "Did you mean 'RandomForestClassifier'"),
        ({"estimator": "os.system"}, "no classifier called"),
        ({"estimator": "SVC", "params": {"kernal": "rbf"}}, "Did you mean 'kernel'"),
        ({"estimator": "SVC", "params": {"C": -1}}, "'C' parameter"),
    ],
)
def test_mistakes_are_found_before_training(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ScikitLearn(**settings)


def restore(estimator):
    ScikitLearn().restore({"skops": np.frombuffer(skops.io.dumps(estimator), np.uint8)})


def test_a_stored_function_is_refused():
    with pytest.raises(PitviperError, match=r"print.*not safe"):
        restore(make_pipeline(FunctionTransformer(print)))


@pytest.mark.parametrize("array", ["children_left", "feature"])
def test_a_tree_that_points_outside_itself_is_refused(array):
    forest = RandomForestClassifier(2, random_state=0).fit(ROWS, LABELS)
    restore(forest)
    getattr(forest.estimators_[1].tree_, array)[0] = 10**6
    with pytest.raises(PitviperError, match="inconsistent"):
        restore(forest)
