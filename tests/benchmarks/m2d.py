"""M2D against late fusion on the same cascades.

python tests/benchmarks/m2d.py            times, and miss rates over ten seeds
python tests/benchmarks/m2d.py density    the particle-density sweep of the paper's Fig. 8
python tests/benchmarks/m2d.py scenarios  miss rates with one camera failing
python tests/benchmarks/m2d.py fit        the sigmoids' midpoints, on training pairs
python tests/benchmarks/m2d.py tune       the recipe's settings, on training pairs
"""

import sys
from collections import defaultdict
from dataclasses import replace
from itertools import product
from statistics import mean, median, stdev
from time import process_time

from timing import DATA, report, side_by_side

import pitviper
from pitviper.datasets import paired
from pitviper.detection.single import scan
from pitviper.evaluation import score
from pitviper.evaluation.degrade import degraded
from pitviper.multiband import health
from pitviper_plugins.fusers.m2d import M2d

SETS = ("msrs", "llvip", "flir")
BANDS = ("thermal", "visible")
RECIPE, LATE = pitviper.load("m2d"), pitviper.load("late-fusion")
SETTINGS = {"recipe": RECIPE.fuser, "paper": M2d()}


def pairs(name):
    return paired(pitviper.load_dataset(DATA / name))


def varied(fuser, **changes):
    return M2d(**{**fuser.parameters(), **changes})


def working(sample):
    return health.working(health.Monitor().update_health(sample.frames(BANDS)))


def detect(samples, fusers, detectors=RECIPE.detectors):
    """Each fuser's detections in each sample. The pyramids are worked out once."""
    found = defaultdict(dict)
    for sample in samples:
        scenes = RECIPE.fuser.scenes(detectors, working(sample))
        for key, fuser in fusers.items():
            found[key][sample] = fuser.search(scenes)
    return found


def miss_rate(found, samples=None):
    samples = samples or list(found)
    return score(samples, {sample: found[sample] for sample in samples}).figures["miss_rate"]


def dense_scan(scenes):
    for detector, _, view in scenes:
        detector.finish(scan(detector.stages[0].classifier, view)[1], LATE.fuser.floor)


def times(samples):
    scans = {"dense": dense_scan} | {name: fuser.search for name, fuser in SETTINGS.items()}
    images = [{band: s.frame(band).image for band in BANDS} for s in samples]
    spent = defaultdict(list)
    for sample in samples:
        for name, function in scans.items():
            # Fresh planes for each, so that none finds the cache warmed by another.
            scenes = RECIPE.fuser.scenes(RECIPE.detectors, sample.frames(BANDS))
            before = process_time()
            function(scenes)
            spent[name].append(1000 * (process_time() - before))
    ms = {name: median(values) for name, values in spent.items()}
    print("scan, ms:", {name: round(value, 2) for name, value in ms.items()})
    report("m2d's scan over that of acf + ir-acf", ms["recipe"] / ms["dense"], 0.58)
    print(f"with the paper's settings: {ms['paper'] / ms['dense']:.2f}")
    whole = side_by_side(
        {"m2d": lambda pair: RECIPE.detect(**pair), "late": lambda pair: LATE.detect(**pair)},
        images,
    )
    print(f"whole frame: {whole['m2d']:.1f} ms, {whole['m2d'] / whole['late']:.2f} of late-fusion")


def targets():
    sets = {name: pairs(f"{name}/test") for name in SETS}
    for name, samples in sets.items():
        print(name)
        times(samples)
    sets["pooled"] = [sample for samples in sets.values() for sample in samples]
    fusers = {seed: varied(RECIPE.fuser, seed=seed) for seed in range(10)} | {"paper": M2d()}
    found = detect(sets["pooled"], fusers)
    late = {s: LATE.detect(**s.frames(BANDS), min_score=0) for s in sets["pooled"]}
    for name, samples in sets.items():
        rates = [miss_rate(found[seed], samples) for seed in range(10)]
        peer, paper = miss_rate(late, samples), miss_rate(found["paper"], samples)
        print(
            f"{name}: m2d {mean(rates):.1f} ± {stdev(rates):.1f}, late-fusion {peer:.1f}, "
            f"the paper's settings {paper:.1f}"
        )
        report("  points above late-fusion", mean(rates) - peer, 5)


def density():
    densities, seeds = (12, 24, 48, 96, 192), {"recipe": range(5), "paper": range(1)}
    fusers = {
        (name, value, seed): varied(SETTINGS[name], density=value, seed=seed)
        for name in SETTINGS
        for value, seed in product(densities, seeds[name])
    }
    found = detect(pairs("msrs/test"), fusers)
    for name, value in product(SETTINGS, densities):
        rate = mean(miss_rate(found[name, value, seed]) for seed in seeds[name])
        print(f"{name} settings, {value} particles per million pixels: {rate:.1f}")


def scenarios():
    samples = pairs("msrs/test")
    fusers = {seed: varied(RECIPE.fuser, seed=seed) for seed in range(5)} | {"paper": M2d()}
    for band, fault in product(BANDS, ("saturated", "noise", "missing")):
        found = detect(degraded(samples, [f"{band}={fault}"]), fusers)
        rates = [miss_rate(found[seed]) for seed in range(5)]
        print(
            f"{band} {fault}: m2d {mean(rates):.1f} ± {stdev(rates):.1f}, "
            f"the paper's settings {miss_rate(found['paper']):.1f}"
        )


def folds():
    """Cascades that learned from one half of the training frames, and the other half's pairs."""
    halves = [], []
    for name in SETS:
        samples = pitviper.load_dataset(DATA / name / "train")
        for position, sample in enumerate(samples):
            halves[position // min(50, len(samples) // 4) % 2].append((name, sample))
    photographs = [replace(s, exhaustive=False) for s in pitviper.load_dataset(DATA / "pennfudan")]
    for seen, unseen in (halves, halves[::-1]):
        detectors = {
            "thermal": pitviper.train("ir-acf", [s for name, s in seen if name == "msrs"]),
            "visible": pitviper.train("acf", [s for _, s in seen], photographs),
        }
        yield detectors, paired([s for _, s in unseen])


def rank(choices):
    """Print each change to the recipe with its points above late fusion, the least first."""
    seeds, found, late = range(4), defaultdict(dict), {}
    fusers = {
        (index, seed): varied(RECIPE.fuser, **changes, seed=seed)
        for (index, changes), seed in product(enumerate(choices), seeds)
    }
    for detectors, samples in folds():
        for key, people in detect(samples, fusers, detectors).items():
            found[key] |= people
        late |= {s: LATE.fuser.fuse(detectors, working(s)) for s in samples}
    sets = [[s for s in late if DATA / name in s.images["thermal"].parents] for name in SETS]
    gaps = [
        [
            mean(miss_rate(found[index, k], part) for k in seeds) - miss_rate(late, part)
            for part in sets
        ]
        for index in range(len(choices))
    ]
    for gap, changes in sorted(zip(gaps, choices, strict=True), key=lambda row: max(row[0])):
        print(changes, *(f"{name} {points:+.1f}" for name, points in zip(SETS, gap, strict=True)))


def fit():
    midpoints = product((-0.9, 0.0, 0.5, 0.9), repeat=2)
    rank([{"midpoints": pair} for pair in midpoints])


def tune():
    sigmoids = [((1, 1), 100), (M2d().midpoints, M2d().steepness)]
    names = "density", "horizon", "finalists", "midpoints", "steepness"
    grid = product((48, 64), (128, 256, 512), (1, 4), sigmoids)
    rank([dict(zip(names, (*sizes, *sigmoid), strict=True)) for *sizes, sigmoid in grid])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, density, scenarios, fit, tune)}
    parts[[*sys.argv, "targets"][1]]()
