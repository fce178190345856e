"""Real AdaBoost over small trees, with a rejection trace."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from pitviper import progress, thread_count
from pitviper.types import Array, Indices, Matrix
from pitviper_plugins.classifiers.boosted_cascade import splitting
from pitviper_plugins.classifiers.boosted_cascade.forest import Forest

if TYPE_CHECKING:
    from pitviper_plugins.classifiers.boosted_cascade import BoostedCascade

_MIN_FEATURES = 16
_TRACE_SAMPLES = 4000


def boost(
    people: Matrix, others: Sequence[Matrix], trees: int, settings: "BoostedCascade", seed: int
) -> Forest:
    """Grow a cascade. The background may come in parts, which are never copied into one."""
    columns, lows, steps = _quantised([people, *others])
    width, count = columns.shape
    is_person = np.arange(count) < len(people)
    weights = np.where(is_person, 0.5 / len(people), 0.5 / (count - len(people)))
    scores = np.zeros(count, np.float32)
    nodes = 2**settings.depth - 1
    features, levels = np.empty((2, trees, nodes), np.intp)
    leaves, trace = np.empty((trees, nodes + 1), np.float32), np.empty(trees, np.float32)
    tried = min(max(round(width * settings.feature_share), _MIN_FEATURES), width)
    rng = np.random.default_rng([seed, trees])
    with ThreadPoolExecutor(max(thread_count() - 1, 1)) as pool:
        for tree in progress(range(trees), f"Growing {trees} trees"):
            samples, drawn = splitting.draw(weights, settings.samples_per_tree, rng.random())
            reached = np.zeros(count, np.uint8)
            for depth in range(settings.depth):
                layer = slice(2**depth - 1, 2 ** (depth + 1) - 1)
                slots = 2 * reached[samples] + is_person[samples]
                choice = rng.choice(width, tried, replace=False)
                split = _split(pool, columns, choice, samples, slots, drawn, 2**depth)
                features[tree, layer], levels[tree, layer] = split
                splitting.descend(columns, *split, reached)
            splitting.reweigh(
                reached, len(people), settings.shrinkage, weights, scores, leaves[tree]
            )
            trace[tree] = _rejection(scores[: len(people)], scores[len(people) :], settings)
    thresholds = lows[features] + levels * steps[features]
    return Forest(width, features.astype(np.int32), thresholds.astype(np.float32), leaves, trace)


def _quantised(parts: Sequence[Matrix]) -> tuple[Array, Array, Array]:
    """(D, N) levels, and each feature's lowest edge and step."""
    lows = np.min([part.min(axis=0) for part in parts], axis=0)
    highs = np.max([part.max(axis=0) for part in parts], axis=0)
    steps = np.where(highs > lows, (highs - lows) / (splitting.LEVELS - 1), 1).astype(np.float32)
    lows = lows - steps / 2
    columns = np.empty((len(lows), sum(map(len, parts))), np.uint8)
    start = 0
    for part in parts:
        splitting.quantise(part, lows, steps, columns[:, start : start + len(part)])
        start += len(part)
    return columns, lows, steps


def _split(
    pool: Executor, columns: Array, features: Indices, *layer: Any
) -> tuple[Indices, Indices]:
    """Each node's best feature and level. How the features are shared out changes nothing."""
    mine, *theirs = np.array_split(features, min(thread_count(), -(-len(features) // 16)))
    pending = [pool.submit(splitting.best_splits, columns, share, *layer) for share in theirs]
    results = [splitting.best_splits(columns, mine, *layer), *(job.result() for job in pending)]
    costs, levels = (np.concatenate(parts) for parts in zip(*results, strict=True))
    best = costs.argmin(axis=0)
    return features[best], levels[best, np.arange(len(best))]


def _rejection(people: Array, others: Array, settings: "BoostedCascade") -> float:
    """The running score below which a window is dropped.

    Early on it is what nearly all people reach. Later, people whom training has not seen score
    far below those that it has, so it is what the harder background reaches.
    """
    return min(
        _quantile(people, settings.max_miss_rate), _quantile(others, settings.max_rejection_rate)
    )


def _quantile(scores: Array, share: float) -> float:
    some = scores[:: len(scores) // _TRACE_SAMPLES + 1]
    rank = int(share * (len(some) - 1))
    return float(np.partition(some, rank)[rank])
