"""Any scikit-learn classifier, by name."""

import inspect
from functools import cache
from typing import Any, Self

import numpy as np
from pydantic import JsonValue, model_validator

from pitviper import Classifier, PitviperError, State, logit, stored, suggest
from pitviper.types import Array, Matrix, Scores


class ScikitLearn(Classifier):
    """Any scikit-learn classifier, by name. It is saved with skops, not pickle.

    `{use: sklearn, estimator: RandomForestClassifier, params: {n_estimators: 200}}`.
    A parameter that is itself a classifier is written `{estimator: NAME, params: {...}}`.
    """

    name = "sklearn"

    estimator: str = "LogisticRegression"
    """The name of its class."""
    params: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The arguments of that class."""
    standardize: bool = False
    """First give each feature a mean of 0 and a variance of 1."""

    _fitted: Any = None

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        _build(self.estimator, self.params, seed=0)
        return self

    def fit(self, features: Matrix, is_person: Array, seed: int) -> None:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        estimator = _build(self.estimator, self.params, seed)
        if self.standardize:
            estimator = make_pipeline(StandardScaler(), estimator)
        try:
            self._fitted = estimator.fit(features, is_person.astype(int))
        except ValueError as error:
            raise PitviperError(f"{self.estimator} cannot learn from this: {error}") from error

    def score(self, features: Matrix) -> Scores:
        if not len(features):
            return np.empty(0)
        try:
            if hasattr(self._fitted, "decision_function"):
                return np.asarray(self._fitted.decision_function(features), np.float64)
            if not hasattr(self._fitted, "predict_proba"):
                return 2.0 * self._fitted.predict(features) - 1
            return logit(self._fitted.predict_proba(features)[:, 1], margin=1e-6)
        except ValueError as error:
            raise PitviperError(f"{self.estimator} cannot score this: {error}") from error

    def state(self) -> State:
        from pitviper_plugins.classifiers import _skops

        return {"skops": np.frombuffer(_skops.dump(self._fitted), np.uint8)}

    def restore(self, state: State) -> None:
        from pitviper_plugins.classifiers import _skops

        self._fitted = _skops.load(stored(state, "skops", np.uint8, (None,)).tobytes())


@cache
def _classifiers() -> dict[str, Any]:
    from sklearn.utils import all_estimators

    return dict(all_estimators("classifier"))


def _build(name: str, params: dict[str, Any], seed: int) -> Any:
    if name not in _classifiers():
        hint = suggest(name, _classifiers())
        raise ValueError(f"scikit-learn has no classifier called {name!r}. {hint}")
    accepted = inspect.signature(_classifiers()[name]).parameters
    if unknown := sorted(params.keys() - accepted.keys()):
        raise ValueError(
            " ".join(f"{name} takes no {k!r}. {suggest(k, accepted)}" for k in unknown)
        )
    arguments = {key: _argument(value, seed) for key, value in params.items()}
    if "random_state" in accepted:
        arguments.setdefault("random_state", seed)
    if "leaf_size" in accepted:  # a search tree cannot be checked when a model is opened
        arguments["algorithm"] = "brute"
    try:
        estimator = _classifiers()[name](**arguments)
    except TypeError as error:
        raise ValueError(str(error)) from error
    estimator._validate_params()  # otherwise put off until training
    return estimator


def _argument(value: Any, seed: int) -> Any:
    if isinstance(value, dict) and "estimator" in value:
        params = value.get("params", {})
        if value.keys() - {"estimator", "params"} or not isinstance(params, dict):
            raise ValueError("an inner classifier is written {estimator: NAME, params: {...}}")
        return _build(str(value["estimator"]), params, seed)
    if isinstance(value, dict):  # as in class_weight, whose keys are the classes 0 and 1
        return {int(key) if key.isdigit() else key: item for key, item in value.items()}
    return [_argument(item, seed) for item in value] if isinstance(value, list) else value
