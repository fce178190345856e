"""Miss rates of the two-camera recipes on the test sets' pairs, and with one camera failing."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from timing import DATA, report

import pitviper
from pitviper.datasets import paired
from pitviper.evaluation import score
from pitviper.evaluation.degrade import degraded
from pitviper.evaluation.evaluating import pooled
from pitviper.evaluation.resampling import interval
from pitviper.streams.samples import detect_samples

SETS = ("msrs/test", "llvip/test", "flir/test")
RECIPES = ("thermal", "visible", "dual", "ir-acf", "acf", "late-fusion")
FAULTS = ("dark", "saturated", "noise", "missing", "frozen")
PARTIAL_FAULTS = ("visible=shift:8", "thermal=noise:40", "thermal=saturated:0.5")

read_once = cache(pitviper.read_image)
PAIRS = [
    replace(sample, images={band: partial(read_once, p) for band, p in sample.images.items()})
    for sample in paired(pooled({name: pitviper.load_dataset(DATA / name) for name in SETS}))
]
GROUPS = {name: [s for s in PAIRS if s.name.startswith(name)] for name in SETS}
GROUPS |= {
    f"msrs, {light}": [s for s in GROUPS["msrs/test"] if s.name.endswith(f"{letter}.jpg")]
    for light, letter in (("day", "D"), ("night", "N"))
}
GROUPS["pooled"] = PAIRS


@cache
def detections(recipe, *faults):
    found = detect_samples(pitviper.load(recipe), degraded(PAIRS, faults))
    return dict(zip(PAIRS, (people for _, people in found), strict=True))


def scored(recipe, group="pooled", *faults):
    found = detections(recipe, *faults)
    return score(GROUPS[group], {sample: found[sample] for sample in GROUPS[group]})


def miss_rate(*arguments):
    return scored(*arguments).figures["miss_rate"]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def with_interval(evaluation):
    low, high = evaluation.intervals["miss_rate"]
    return f"{evaluation.figures['miss_rate']:.1f} ({low:.0f}–{high:.0f})"


row("Pairs", "Frames", "People", *(f"`{recipe}`" for recipe in RECIPES))
row(*["---"] * (3 + len(RECIPES)))
for group, samples in GROUPS.items():
    results = [scored(recipe, group) for recipe in RECIPES]
    row(group, len(samples), results[0].figures["people"], *map(with_interval, results))

print()
row("`--degrade`", "`dual`", "Other band alone", "Frames reported as such")
row(*["---"] * 4)
gaps = []
for band, other in (("thermal", "visible"), ("visible", "thermal")):
    for fault in FAULTS:
        text = f"{band}={fault}"
        named = sum(people.bands[band] == fault for people in detections("dual", text).values())
        failing, alone = miss_rate("dual", "pooled", text), miss_rate(other)
        row(f"`{text}`", f"{failing:.1f}", f"{alone:.1f}", f"{named} of {len(PAIRS)}")
        gaps.append(failing - alone)
for text in PARTIAL_FAULTS:
    alone = miss_rate("visible" if text.startswith("thermal") else "thermal")
    row(f"`{text}`", f"{miss_rate('dual', 'pooled', text):.1f}", f"{alone:.1f}", "")

print()
for name in SETS:
    better = min(miss_rate(band, name) for band in ("thermal", "visible"))
    report(f"dual less the better band, {name}", miss_rate("dual", name) - better, 0)
report("dual over thermal, pooled", miss_rate("dual") / miss_rate("thermal"), 0.8)
ratios = np.divide(*(scored(recipe).resampled["miss_rate"] for recipe in ("dual", "thermal")))
print("  its 95% interval: {:.2f} to {:.2f}".format(*interval(ratios)))
report("dual less the surviving band, worst fault", max(gaps), 2)
