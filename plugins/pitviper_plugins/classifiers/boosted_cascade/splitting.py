"""The hot loops of boosting."""

import numpy as np
from numpy import float32, uint64

from pitviper import kernel
from pitviper.types import Array, Indices, Matrix

LEVELS = 256


@kernel
def quantise(rows: Matrix, lows: Array, steps: Array, columns: Array) -> None:
    """Fill `columns` (D, N) with each value's level above its feature's lowest."""
    for start in range(0, len(rows), 64):
        for feature in range(rows.shape[1]):
            low, per_step, column = lows[feature], 1 / steps[feature], columns[feature]
            for row in range(start, min(start + 64, len(rows))):
                level = (rows[uint64(row), feature] - low) * per_step
                column[uint64(row)] = np.int32(min(max(level, float32(0)), float32(LEVELS - 1)))


@kernel(fastmath=True)
def best_splits(
    columns: Array, features: Indices, samples: Array, slots: Array, weights: Array, nodes: int
) -> tuple[Array, Array]:
    """For each feature and node, the least cost of a split, and the first level that goes right.

    A sample's slot is twice its node, plus one for a person. The cost is that of real AdaBoost:
    the sum over both sides of the root of the product of the two classes' weights.
    """
    costs = np.empty((len(features), nodes), np.float32)
    levels = np.empty((len(features), nodes), np.intp)
    histogram = np.empty(2 * nodes * LEVELS, np.float32)
    cost = np.empty(LEVELS, np.float32)
    bits = cost.view(np.int32)
    for position in range(len(features)):
        column = columns[features[position]]
        for entry in range(len(histogram)):
            histogram[entry] = 0
        for sample in range(len(samples)):
            bucket = uint64(slots[sample]) * uint64(LEVELS) + column[samples[sample]]
            histogram[bucket] += weights[sample]
        for node in range(nodes):
            others = histogram[2 * node * LEVELS :]
            people = histogram[(2 * node + 1) * LEVELS :]
            all_others = all_people = float32(0)
            for level in range(LEVELS):
                all_others += others[level]
                all_people += people[level]
                others[level], people[level] = all_others, all_people
            # A little of each class on each side keeps a few pure samples from looking perfect.
            prior = (all_others + all_people) * float32(1e-3)
            for level in range(LEVELS):
                left = (others[level] + prior) * (people[level] + prior)
                right = (all_others - others[level] + prior) * (all_people - people[level] + prior)
                cost[level] = np.sqrt(left) + np.sqrt(right)
            # Positive floats sort as their bits do, so one vector minimum finds the level too.
            least = np.int32(2**31 - 1)
            for level in range(LEVELS):
                least = min(least, np.int32(bits[level] & -LEVELS | level))
            first = last = least % LEVELS
            while last < LEVELS - 1 and cost[last + 1] == cost[first]:
                last += 1
            costs[position, node] = cost[first]
            levels[position, node] = (first + last) // 2 + 1
    return costs, levels


@kernel
def descend(columns: Array, features: Indices, levels: Indices, nodes: Array) -> None:
    """Move every sample from its node of one depth to the child that it belongs to."""
    for sample in range(len(nodes)):
        node = nodes[sample]
        nodes[sample] = 2 * node + (columns[uint64(features[node]), sample] >= levels[node])


@kernel
def draw(weights: Array, count: int, phase: float) -> tuple[Array, Array]:
    """About `count` samples that stand for all, and their weights.

    Systematic sampling: a sample heavier than the interval keeps its weight; a lighter one is
    drawn in proportion to its weight, and then weighs the interval.
    """
    interval = weights.sum() / count
    samples, drawn = np.empty(len(weights), np.uint32), np.empty(len(weights), np.float32)
    kept, owed = uint64(0), phase * interval
    for sample in range(len(weights)):
        owed += min(weights[sample], interval)
        samples[kept], drawn[kept] = sample, max(weights[sample] / interval, 1.0)
        due = owed >= interval
        owed -= interval * due
        kept += uint64(due)
    return samples[:kept], drawn[:kept]


@kernel
def reweigh(
    reached: Array, people: int, shrinkage: float, weights: Array, scores: Array, leaves: Array
) -> None:
    """Set a tree's leaves, and add it to the scores and weights. People come first."""
    totals = np.full((2, len(leaves)), 1 / (4 * len(weights)))
    for sample in range(len(weights)):
        totals[uint64(sample < people), reached[sample]] += weights[sample]
    factors, total = np.empty((2, len(leaves))), 0.0
    for leaf in range(len(leaves)):
        leaves[leaf] = shrinkage * min(max(np.log(totals[1, leaf] / totals[0, leaf]) / 2, -4), 4)
        factors[0, leaf], factors[1, leaf] = np.exp(leaves[leaf]), np.exp(-leaves[leaf])
        total += totals[0, leaf] * factors[0, leaf] + totals[1, leaf] * factors[1, leaf]
    per_total = 1 / total
    for sample in range(len(weights)):
        weight = weights[sample] * factors[uint64(sample < people), reached[sample]] * per_total
        weights[sample] = max(weight, 1e-100)
        scores[sample] += leaves[reached[sample]]
