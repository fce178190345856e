"""The particles: how they are scattered, fly and rank.

A particle is x, y and a level of the search space, which is the first response map's grid. It
stands in the Pareto ranking by the best place that it has been to.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64

from pitviper import kernel
from pitviper.types import Array, Indices
from pitviper_plugins.fusers.m2d.response_map import (
    Real,
    ResponseMap,
    centre,
    glance,
    nearest,
    respond,
)

_LEVEL_PIXELS = float32(8)
"""In distances, one level counts as this many pixels."""


class Rules(NamedTuple):
    particles: int
    max_iterations: int
    max_contractions: int
    inertia: float
    cognitive: float
    social: float
    neighbourhood: float
    removed_overlap: float
    climb: bool
    peel: bool
    landing_trees: int
    needs: Array
    """(2, N) the share of its trees that each cascade must pass, as σ_ref goes from -1 (only the
    first works) to 1."""


class Swarm(NamedTuple):
    places: Array
    """(3, N)"""
    speeds: Array
    """(3, N)"""
    bests: Array
    """(5, N) each particle's best place, and the two responses there."""
    radii: Array
    contractions: Array
    leaders: Indices
    """The Pareto set comes first."""
    most_passed: Array
    """M of Equations 8 and 9, for each cascade."""
    removed: Array
    """For each window, whether it has left the search space."""
    row_scores: Array
    rng: Array


@kernel(_nrt=False, forceinline=True)
def _bits(state: Array) -> int:
    """SplitMix64. One call gives a particle all its random numbers."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> uint64(27)) * uint64(0x94D049BB133111EB)
    return z ^ z >> uint64(31)


@kernel(_nrt=False, forceinline=True)
def dominates(a1: Real, a2: Real, b1: Real, b2: Real) -> bool:
    return (a1 >= b1) & (a2 >= b2) & ((a1 > b1) | (a2 > b2))


@kernel(_nrt=False, forceinline=True)
def squared_distance(places: Array, particle: int, bests: Array, leader: Any) -> Real:
    x, y = places[0, particle] - bests[0, leader], places[1, particle] - bests[1, leader]
    scale = (places[2, particle] - bests[2, leader]) * _LEVEL_PIXELS
    return x * x + y * y + scale * scale


@kernel(_nrt=False, forceinline=True)
def window_at(space: ResponseMap, level: int, x: Real, y: Real) -> int:
    row, column = nearest(space, level, x, y)
    return space.layout[level, 2] + row * space.layout[level, 1] + column


@kernel(_nrt=False)
def _land(swarm: Swarm, k: int, space: ResponseMap, responses: ResponseMap, trees: int) -> None:
    """Slide a particle along its row, to the window that a cascade's first trees like best."""
    scale, y = int(swarm.places[2, k]), swarm.places[1, k]
    level = responses.levels[scale]
    if level < 0 or responses.thresholds.shape[1] != 3:
        return
    row, _ = nearest(responses, level, y, y)
    scores, best = swarm.row_scores, float32(-np.inf)
    glance(responses, min(trees, len(responses.trace)), level, row, scores)
    for column in range(responses.layout[level, 1]):
        if scores[column] > best:
            x, _ = centre(responses, level, row, column)
            if not swarm.removed[window_at(space, scale, x, y)]:
                best, swarm.places[0, k] = scores[column], x


@kernel(_nrt=False)
def scatter(swarm: Swarm, first: ResponseMap, second: ResponseMap, rules: Rules) -> None:
    """Put each particle at rest on a window at random."""
    most, landing_trees = swarm.most_passed, rules.landing_trees
    second_leads = most[1] * len(first.trace) > most[0] * len(second.trace)
    level, share = 0, len(first.known) / len(swarm.radii)
    for k in range(len(swarm.radii)):
        # Each particle has its own share of the windows, so that they spread evenly.
        window = int((k + (_bits(swarm.rng) >> uint64(48)) / 2**16) * share)
        while level + 1 < len(first.layout) and first.layout[level + 1, 2] <= window:
            level += 1
        row, column = divmod(window - first.layout[level, 2], first.layout[level, 1])
        swarm.places[0, k], swarm.places[1, k] = centre(first, level, row, column)
        swarm.places[2, k] = level
        # Three in four land by the cascade that has passed more trees.
        if landing_trees and (k % 4 > 0) == second_leads and second.levels[level] >= 0:
            _land(swarm, k, first, second, landing_trees)
        elif landing_trees:
            _land(swarm, k, first, first, landing_trees)
        for axis in range(3):
            swarm.speeds[axis, k], swarm.bests[axis, k] = 0, swarm.places[axis, k]
        swarm.bests[3, k] = swarm.bests[4, k] = 0
        swarm.radii[k], swarm.contractions[k] = np.inf, -1


@kernel(_nrt=False)
def fly(swarm: Swarm, leaders: int, limits: Array, rules: Rules) -> None:
    """Equations 3 and 4, towards the nearest leader. A particle bounces off the space's edge."""
    places, speeds, bests = swarm.places, swarm.speeds, swarm.bests
    cognitive, social = float32(rules.cognitive / 1023), float32(rules.social / 1023)
    for k in range(len(swarm.radii)):
        guide, least = k, float32(np.inf)
        for position in range(leaders):
            leader = swarm.leaders[position]
            distance = squared_distance(places, k, bests, uint64(leader))
            guide, least = leader if distance < least else guide, min(distance, least)
        bits = np.int64(_bits(swarm.rng))
        for axis in range(3):
            here = places[axis, k]
            own = cognitive * float32(bits >> 20 * axis & 1023) * (bests[axis, k] - here)
            pull = social * float32(bits >> 20 * axis + 10 & 1023)
            speed = float32(rules.inertia) * speeds[axis, k] + own
            speed += pull * (bests[axis, uint64(guide)] - here)
            places[axis, k] = min(max(here + speed, float32(0)), limits[axis])
            speeds[axis, k] = speed if places[axis, k] == here + speed else -speed / float32(2)


@kernel(_nrt=False)
def evaluate(swarm: Swarm, first: ResponseMap, second: ResponseMap) -> None:
    """Line 8 of Algorithm 1."""
    places, bests = swarm.places, swarm.bests
    for k in range(len(swarm.radii)):
        level = int(places[2, k] + float32(0.5))
        row, column = nearest(first, level, places[0, k], places[1, k])
        if swarm.removed[first.layout[level, 2] + row * first.layout[level, 1] + column]:
            continue
        x, y = centre(first, level, row, column)
        one, two, other = respond(first, level, row, column), float32(0), second.levels[level]
        if other >= 0:
            row, column = nearest(second, other, x, y)
            two = respond(second, other, row, column)
        swarm.most_passed[0] = max(swarm.most_passed[0], int(one))
        swarm.most_passed[1] = max(swarm.most_passed[1], int(two))
        if dominates(one, two, bests[3, k], bests[4, k]):
            bests[0, k], bests[1, k], bests[2, k], bests[3, k], bests[4, k] = x, y, level, one, two


@kernel(_nrt=False)
def pareto(ones: Array, twos: Array, leaders: Indices) -> int:
    """Write the particles that none dominates to `leaders`, best by `ones` first; count them."""
    count, beaten = 0, float32(-1)
    while count < len(leaders):
        # The next on the front is the best by `ones` of those that are better by `twos`.
        one = two = float32(-1)
        for k in range(len(ones)):
            one = max(one, ones[k] if twos[k] > beaten else float32(-1))
        if one < 0:
            break
        for k in range(len(ones)):
            two = max(two, twos[k] if ones[k] == one else float32(-1))
        for k in range(len(ones)):
            if ones[k] == one and twos[k] == two and count < len(leaders):
                leaders[count] = k
                count += 1
        beaten = two
    return count
