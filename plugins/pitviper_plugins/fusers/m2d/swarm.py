"""Algorithms 1 and 2 of Blondel et al. 2016.

A particle is x, y and a level of the search space, which is the first landscape's grid. It stands
in the Pareto ranking by the best place that it has been to.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from pitviper.kernels import kernel
from pitviper.types import Array, Indices
from pitviper_plugins.fusers.m2d.landscape import (
    LANES,
    Landscape,
    centre,
    glance,
    inspect,
    nearest,
    respond,
)

MOST_LEADERS = 16
"""The Pareto set keeps this many. Only ties, as on a blank frame, make more."""
MOST_PEOPLE = 1000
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
    random: Array


@kernel(_nrt=False, forceinline=True)
def _bits(state: Array) -> int:
    """SplitMix64. One call gives a particle all its random numbers."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> uint64(27)) * uint64(0x94D049BB133111EB)
    return z ^ z >> uint64(31)


@kernel(_nrt=False, forceinline=True)
def dominates(a1: float, a2: float, b1: float, b2: float) -> bool:
    return (a1 >= b1) & (a2 >= b2) & ((a1 > b1) | (a2 > b2))


@kernel(_nrt=False, forceinline=True)
def _distance(places: Array, particle: int, bests: Array, leader: int) -> float:
    """Squared."""
    x, y = places[0, particle] - bests[0, leader], places[1, particle] - bests[1, leader]
    scale = (places[2, particle] - bests[2, leader]) * _LEVEL_PIXELS
    return x * x + y * y + scale * scale


@kernel(_nrt=False, forceinline=True)
def _window(space: Landscape, level: int, x: float, y: float) -> int:
    row, column = nearest(space, level, x, y)
    return space.layout[level, 2] + row * space.layout[level, 1] + column


@kernel(_nrt=False)
def _land(swarm: Swarm, k: int, space: Landscape, land: Landscape, trees: int) -> None:
    """Slide a particle along its row, to the window that a cascade's first trees like best."""
    scale, y = int(swarm.places[2, k]), swarm.places[1, k]
    level = land.levels[scale]
    if level < 0 or land.thresholds.shape[1] != 3:
        return
    row, _ = nearest(land, level, y, y)
    scores, best = swarm.row_scores, float32(-np.inf)
    glance(land, min(trees, len(land.trace)), level, row, scores)
    for column in range(land.layout[level, 1]):
        if scores[column] > best:
            x, _ = centre(land, level, row, column)
            if not swarm.removed[_window(space, scale, x, y)]:
                best, swarm.places[0, k] = scores[column], x


@kernel(_nrt=False)
def _scatter(swarm: Swarm, first: Landscape, second: Landscape, rules: Rules) -> None:
    """Put each particle at rest on a window at random."""
    most, landing_trees = swarm.most_passed, rules.landing_trees
    second_leads = most[1] * len(first.trace) > most[0] * len(second.trace)
    for k in range(len(swarm.radii)):
        window = int((_bits(swarm.random) >> uint64(32)) * uint64(len(first.known)) >> uint64(32))
        level = 0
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
def _fly(swarm: Swarm, leaders: int, limits: Array, rules: Rules) -> None:
    """Equations 3 and 4, towards the nearest leader. A particle bounces off the space's edge."""
    places, speeds, bests = swarm.places, swarm.speeds, swarm.bests
    cognitive, social = float32(rules.cognitive / 1023), float32(rules.social / 1023)
    for k in range(len(swarm.radii)):
        guide, least = k, float32(np.inf)
        for position in range(leaders):
            leader = swarm.leaders[position]
            distance = _distance(places, k, bests, uint64(leader))
            guide, least = leader if distance < least else guide, min(distance, least)
        bits = np.int64(_bits(swarm.random))
        for axis in range(3):
            here = places[axis, k]
            own = cognitive * float32(bits >> 20 * axis & 1023) * (bests[axis, k] - here)
            pull = social * float32(bits >> 20 * axis + 10 & 1023)
            speed = float32(rules.inertia) * speeds[axis, k] + own
            speed += pull * (bests[axis, uint64(guide)] - here)
            places[axis, k] = min(max(here + speed, float32(0)), limits[axis])
            speeds[axis, k] = speed if places[axis, k] == here + speed else -speed / float32(2)


@kernel(_nrt=False)
def _evaluate(swarm: Swarm, first: Landscape, second: Landscape) -> None:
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


@kernel(_nrt=False)
def count_contractions(swarm: Swarm, leaders: int, rules: Rules) -> bool:
    """Lines 2 to 6 of Algorithm 2: whether some leader has contracted the swarm often enough.

    A count of -1 marks a particle that was not a leader in the last iteration.
    """
    ripe, chosen = False, swarm.leaders[:leaders]
    for k in range(len(swarm.radii)):
        if swarm.contractions[k] >= 0 and k not in chosen:
            swarm.radii[k], swarm.contractions[k] = np.inf, -1
    for k in chosen:
        closest = float32(np.inf)
        for other in chosen:
            if other != k:
                closest = min(closest, _distance(swarm.bests, k, swarm.bests, other))
        if swarm.contractions[k] < 0:
            swarm.contractions[k] = 0
        elif closest <= swarm.radii[k]:
            swarm.radii[k] = closest * rules.neighbourhood**2
            swarm.contractions[k] += 1
        ripe |= swarm.contractions[k] >= rules.max_contractions
    return ripe


@kernel(_nrt=False)
def _remove(space: Landscape, box: Array, overlap: float, removed: Array) -> None:
    """Take out the windows that share more than `overlap` of the smaller box with a person."""
    x, y, width, height = box[0], box[1], box[2], box[3]
    for level in range(len(space.layout)):
        left, _, per_pixel, wide, high = space.geometry[level]
        least = overlap * min(width * height, wide * high)
        top, _ = nearest(space, level, x, float32(y - (height + high) / 2))
        bottom, _ = nearest(space, level, x, float32(y + (height + high) / 2))
        for row in range(top, bottom + 1):
            apart = abs(centre(space, level, row, 0)[1] - y)
            shared_height = min((height + high) / 2 - apart, height, high)
            if shared_height * min(width, wide) > least:
                reach = (width + wide) / 2 - least / shared_height
                begin = max(int(np.ceil((x - reach - left) * per_pixel)), 0)
                end = min(int(np.floor((x + reach - left) * per_pixel)) + 1, space.layout[level, 1])
                start = space.layout[level, 2] + row * space.layout[level, 1]
                removed[start + begin : start + max(end, begin)] = True


@kernel(_nrt=False, forceinline=True)
def sigma_ref(first: int, second: int) -> float:
    """Equation 10, and 0 where it is 0/0."""
    return (second**2 - first**2) / max(first**2 + second**2, 1)


@kernel(_nrt=False)
def _accept(
    swarm: Swarm, k: int, first: Landscape, second: Landscape, rules: Rules, verdicts: Array
) -> bool:
    """Lines 7 to 9 of Algorithm 2."""
    x, y, scale = swarm.bests[0, k], swarm.bests[1, k], int(swarm.bests[2, k])
    window = _window(first, scale, x, y)
    if swarm.removed[window]:
        return False
    inspect(first, scale, x, y, rules.climb, verdicts[0])
    inspect(second, scale, x, y, rules.climb, verdicts[1])
    one, two, most = verdicts[0, 4], verdicts[1, 4], swarm.most_passed
    most[0] = max(most[0], round(one * len(first.trace)))
    most[1] = max(most[1], round(two * len(second.trace)))
    # Shares stand for the paper's counts, so that the cascades may differ in length.
    sigma = sigma_ref(most[0] * len(second.trace), most[1] * len(first.trace))
    step = round((sigma + 1) / 2 * (rules.needs.shape[1] - 1))
    if one < rules.needs[0, step] or two < rules.needs[1, step] or max(one, two) < 1:
        return False
    _remove(first, verdicts[0 if one >= two else 1], rules.removed_overlap, swarm.removed)
    swarm.removed[window] = True
    return True


@kernel(_nrt=False)
def _next_leaders(swarm: Swarm, leaders: int, space: Landscape) -> int:
    """The Pareto set without the last one, and without the particles on people already found."""
    bests = swarm.bests
    for k in range(len(swarm.radii)):
        taken = swarm.removed[_window(space, int(bests[2, k]), bests[0, k], bests[1, k])]
        if taken or k in swarm.leaders[:leaders]:
            bests[3, k] = bests[4, k] = -1
    return pareto(bests[3], bests[4], swarm.leaders)


@kernel
def search(
    first: Landscape, second: Landscape, limits: Array, rules: Rules, seed: int, trail: Array
) -> Array:
    """Algorithm 1. For each person, what `inspect` says of each cascade: (people, 2, 6).

    `limits` are the largest x, y and level. The particles' places in the first iterations go to
    `trail` (iterations, 3, particles).
    """
    count = rules.particles
    swarm = Swarm(
        np.empty((3, count), float32),
        np.empty((3, count), float32),
        np.empty((5, count), float32),
        np.empty(count, float32),
        np.empty(count, np.intp),
        np.empty(MOST_LEADERS, np.intp),
        np.zeros(2, np.intp),
        np.zeros(len(first.known), np.bool_),
        np.empty(max(first.layout[:, 1].max(), second.layout[:, 1].max()) + LANES, float32),
        np.full(1, seed, uint64),
    )
    found = np.empty((MOST_PEOPLE + MOST_LEADERS, 2, 6))
    people = iteration = flown = leaders = 0
    restart = True
    while iteration < rules.max_iterations and people < MOST_PEOPLE:
        if restart:
            _scatter(swarm, first, second, rules)
        else:
            _fly(swarm, leaders, limits, rules)
        _evaluate(swarm, first, second)
        if flown < len(trail):
            for axis in range(3):
                for k in range(count):
                    trail[flown, axis, k] = swarm.places[axis, k]
        iteration, flown = iteration + 1, flown + 1
        leaders = pareto(swarm.bests[3], swarm.bests[4], swarm.leaders)
        restart = count_contractions(swarm, leaders, rules)
        checking = restart
        while checking and people < MOST_PEOPLE:
            before = people
            for k in swarm.leaders[:leaders]:
                if _accept(swarm, k, first, second, rules, found[people]):
                    people, iteration = people + 1, 0
            checking = rules.peel and people > before
            if checking:
                leaders = _next_leaders(swarm, leaders, first)
    return found[:people]
