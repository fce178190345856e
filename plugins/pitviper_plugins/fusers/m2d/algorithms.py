"""Algorithms 1 and 2 of Blondel et al. 2016."""

import numpy as np
from numpy import float32, uint64

from pitviper import kernel
from pitviper.types import Array
from pitviper_plugins.fusers.m2d.response_map import (
    ALL_MOVES,
    LANES,
    SHIFTS,
    Real,
    ResponseMap,
    centre,
    inspect,
    nearest,
)
from pitviper_plugins.fusers.m2d.swarm import (
    Rules,
    Swarm,
    evaluate,
    fly,
    pareto,
    scatter,
    squared_distance,
    window_at,
)

MAX_LEADERS = 16
"""The Pareto set keeps this many. Only ties, as on a blank frame, make more."""
MAX_PEOPLE = 1000
_ALIKE_HEIGHTS = 1.5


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
                closest = min(closest, squared_distance(swarm.bests, k, swarm.bests, other))
        if swarm.contractions[k] < 0:
            swarm.contractions[k] = 0
        elif closest <= swarm.radii[k]:
            swarm.radii[k] = closest * rules.neighbourhood**2
            swarm.contractions[k] += 1
        ripe |= swarm.contractions[k] >= rules.max_contractions
    return ripe


@kernel(_nrt=False)
def _remove(space: ResponseMap, box: Array, overlap: Real, removed: Array) -> None:
    """Take out the windows that share more than `overlap` of the smaller box with a person."""
    width, height = box[2] - box[0], box[3] - box[1]
    x, y = box[0] + width / 2, box[1] + height / 2
    for level in range(len(space.layout)):
        left, _, per_pixel, wide, high = space.geometry[level]
        # A doubtful box is no reason to give up on a much smaller or larger person in its place.
        if box[5] < 0 and max(high / height, height / high) > _ALIKE_HEIGHTS:
            continue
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
def sigma_ref(first: Real, second: Real) -> Real:
    """Equation 10, and 0 where it is 0/0. Shares of the trees stand for the paper's counts, so
    that the cascades may differ in length."""
    return (second**2 - first**2) / max(first**2 + second**2, 1e-20)


@kernel(_nrt=False, forceinline=True)
def _needs(rules: Rules, first: Real, second: Real) -> tuple[Real, Real]:
    step = round((sigma_ref(first, second) + 1) / 2 * (rules.needs.shape[1] - 1))
    return rules.needs[0, step], rules.needs[1, step]


@kernel(_nrt=False)
def _accept(
    swarm: Swarm, k: int, first: ResponseMap, second: ResponseMap, rules: Rules, verdicts: Array
) -> bool:
    """Lines 7 to 9 of Algorithm 2."""
    x, y, scale = swarm.bests[0, k], swarm.bests[1, k], int(swarm.bests[2, k])
    window = window_at(first, scale, x, y)
    if swarm.removed[window]:
        return False
    most, trees = swarm.most_passed, (len(first.trace), len(second.trace))
    inspect(first, scale, x, y, ALL_MOVES * rules.climb, verdicts[0])
    one = verdicts[0, 4]
    most[0] = max(most[0], round(one * trees[0]))
    if one < _needs(rules, most[0] / trees[0], 1.0)[0]:
        return False  # whatever the second cascade says
    # If the first has the person, the second only makes up for the bands' misregistration.
    inspect(second, scale, x, y, (SHIFTS if one == 1 else ALL_MOVES) * rules.climb, verdicts[1])
    two = verdicts[1, 4]
    most[1] = max(most[1], round(two * trees[1]))
    least_one, least_two = _needs(rules, most[0] / trees[0], most[1] / trees[1])
    if one < least_one or two < least_two or max(one, two) < 1:
        return False
    _remove(first, verdicts[0 if one >= two else 1], rules.removed_overlap, swarm.removed)
    swarm.removed[window] = True
    return True


@kernel(_nrt=False)
def _next_leaders(swarm: Swarm, leaders: int, space: ResponseMap) -> int:
    """The Pareto set without the last one, and without the particles on people already found."""
    bests = swarm.bests
    for k in range(len(swarm.radii)):
        taken = swarm.removed[window_at(space, int(bests[2, k]), bests[0, k], bests[1, k])]
        if taken or k in swarm.leaders[:leaders]:
            bests[3, k] = bests[4, k] = -1
    return pareto(bests[3], bests[4], swarm.leaders)


@kernel
def search(
    first: ResponseMap, second: ResponseMap, limits: Array, rules: Rules, seed: int, trail: Array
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
        np.empty(MAX_LEADERS, np.intp),
        np.zeros(2, np.intp),
        np.zeros(len(first.known), np.bool_),
        np.empty(max(first.layout[:, 1].max(), second.layout[:, 1].max()) + LANES, float32),
        np.full(1, seed, uint64),
    )
    found = np.empty((MAX_PEOPLE + MAX_LEADERS, 2, 6))
    people = iteration = flown = leaders = 0
    restart = True
    while iteration < rules.max_iterations and people < MAX_PEOPLE:
        if restart:
            scatter(swarm, first, second, rules)
        else:
            fly(swarm, leaders, limits, rules)
        evaluate(swarm, first, second)
        if flown < len(trail):
            for axis in range(3):
                for k in range(count):
                    trail[flown, axis, k] = swarm.places[axis, k]
        iteration, flown = iteration + 1, flown + 1
        leaders = pareto(swarm.bests[3], swarm.bests[4], swarm.leaders)
        # Leaders that are still improving when time runs out are checked too.
        restart = count_contractions(swarm, leaders, rules) or iteration == rules.max_iterations
        checking = restart
        while checking and people < MAX_PEOPLE:
            before = people
            for k in swarm.leaders[:leaders]:
                if _accept(swarm, k, first, second, rules, found[people]):
                    people, iteration = people + 1, 0
            checking = rules.peel and people > before
            if checking:
                leaders = _next_leaders(swarm, leaders, first)
    return found[:people]
