"""scikit-learn estimators as bytes that are safe to open."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import skops.io

from pitviper import PitviperError
from pitviper.types import Array

_MAX_BYTES = 2**30
_TREE = "sklearn.tree._tree.Tree"
_HISTOGRAM_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
# Beyond what skops trusts: plain holders of numbers, and the trees that `_check` looks through.
_TRUSTED = (
    _TREE,
    _HISTOGRAM_TREE,
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.model_selection._classification_threshold._CurveScorer",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
)


def dump(estimator: Any) -> bytes:
    content = skops.io.dumps(estimator)
    _refuse_untrusted(content)  # now, and not when the model is first needed
    return content


def load(content: bytes) -> Any:
    try:
        if sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MAX_BYTES:
            raise PitviperError(f"the estimator is over the limit of {_MAX_BYTES:,} bytes")
        _refuse_untrusted(content)
        estimator = skops.io.loads(content, trusted=list(_TRUSTED))
        for part in _parts(estimator, set()):
            _check(part, estimator.n_features_in_)
    except PitviperError:
        raise
    except Exception as error:  # skops lets through whatever a damaged archive causes
        raise PitviperError(f"skops cannot read the estimator: {error!r}") from error
    return estimator


def _refuse_untrusted(content: bytes) -> None:
    if others := set(skops.io.get_untrusted_types(data=content)) - set(_TRUSTED):
        raise PitviperError(f"the estimator holds {', '.join(sorted(others))}, which is not safe")


def _parts(thing: Any, seen: set[int]) -> Iterator[Any]:
    if id(thing) in seen:
        return
    seen.add(id(thing))
    yield thing
    if isinstance(thing, np.ndarray):
        inner = list(thing.flat) if thing.dtype == object else []
    elif isinstance(thing, list | tuple):
        inner = list(thing)
    else:
        inner = list(
            (thing if isinstance(thing, dict) else getattr(thing, "__dict__", {})).values()
        )
    for part in inner:
        yield from _parts(part, seen)


def _check(part: Any, features: int) -> None:
    """scikit-learn's compiled code follows these indices without looking."""
    kind = f"{type(part).__module__}.{type(part).__name__}"
    if kind == _TREE:
        sound = part.node_count == part.capacity and _leads_to_leaves(
            part.children_left == -1,
            part.children_left,
            part.children_right,
            part.feature,
            features,
        )
    elif kind == _HISTOGRAM_TREE:
        nodes = part.nodes
        sound = not nodes["is_categorical"].any() and _leads_to_leaves(
            nodes["is_leaf"] > 0, nodes["left"], nodes["right"], nodes["feature_idx"], features
        )
    elif hasattr(part, "_dual_coef_"):
        vectors = len(part.support_)
        sound = (
            part.support_vectors_.shape == (vectors, features)
            and part._dual_coef_.shape == (1, vectors)
            and part._n_support.shape == (2,)
            and part._n_support.min() >= 0
            and part._intercept_.shape == (1,)
            and part.kernel != "precomputed"
        )
    else:
        return
    if not sound:
        raise PitviperError(f"the estimator's {type(part).__name__} is inconsistent")


def _leads_to_leaves(leaf: Array, left: Array, right: Array, feature: Array, features: int) -> bool:
    splits = np.flatnonzero(~leaf)
    children = np.array([left[splits], right[splits]])
    onward = ((children > splits) & (children < len(leaf))).all()
    return bool(len(leaf) and onward and np.isin(feature[splits], range(features)).all())
